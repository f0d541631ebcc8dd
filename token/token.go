// Package token counts the tokens in a text, exactly and offline.
//
// An [Encoding] comes from one of the packages below this one, so that a
// program links only the vocabularies that it imports:
//
//	n := o200k.Encoding().CountString("Hello, world!")
//
// Every encoding counts a text as data inside a prompt. No start or end token
// is added, and text that looks like a special token, such as <|endoftext|>,
// is ordinary text. Each byte that is not valid UTF-8 counts as U+FFFD, which
// is what a model receives once the text has been through JSON.
package token

import (
	"io"
	"iter"
	"unsafe"

	"github.com/tokpare/tokpare/token/internal/engine"
)

// An Encoding is one model family's way of cutting text into tokens.
// It is safe for concurrent use, and goroutines do not wait for one another.
// The zero value is not usable.
type Encoding engine.Engine

func (e *Encoding) engine() *engine.Engine { return (*engine.Engine)(e) }

// Name returns the encoding's name, such as "o200k_base".
func (e *Encoding) Name() string { return e.engine().Name() }

// Count returns the number of tokens in text.
func (e *Encoding) Count(text []byte) int { return e.engine().Count(text) }

// CountString returns the number of tokens in text, without copying it.
func (e *Encoding) CountString(text string) int {
	return e.Count(unsafe.Slice(unsafe.StringData(text), len(text))) // Count only reads.
}

// CountReader returns what Count would for all that r yields, or zero and the
// error with which r failed. Its memory grows with the longest word or run of
// blanks or punctuation, not with the length of the text.
func (e *Encoding) CountReader(r io.Reader) (int, error) { return e.engine().CountReader(r) }

// Tokens yields the text of each token in order. A token may begin or end in
// the middle of a character. The slices may share memory with text.
//
// Joined, the tokens spell text as the model reads it: with invalid UTF-8
// replaced, and normalised if the encoding does that.
func (e *Encoding) Tokens(text []byte) iter.Seq[[]byte] { return e.engine().Tokens(text) }
