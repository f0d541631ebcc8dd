package input

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

const replacementCharacter = "\uFFFD"

// strictDecoder fails where a decoder would put U+FFFD for bytes that mean nothing.
type strictDecoder struct {
	transform.Transformer
	encoding    string
	replacement []byte // U+FFFD in that encoding
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	made := bytes.Count(dst[:written], []byte(replacementCharacter))
	if made > 0 && (len(d.replacement) == 0 || made > bytes.Count(src[:read], d.replacement)) {
		written = bytes.Index(dst, []byte(replacementCharacter))
		err = remedy.Errorf("the bytes here are not valid %s; the file is damaged, or %s should name another", d.encoding, remedy.Encoding)
	}
	return written, read, err
}

// utf8Checker copies valid UTF-8.
type utf8Checker struct{ transform.NopResetter }

func (utf8Checker) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	n, err := tape.CheckUTF8(src)
	if err == nil {
		n = len(src)
	} else if !atEOF && !utf8.FullRune(src[n:]) {
		err = transform.ErrShortSrc
	}
	if n > len(dst) {
		return 0, 0, transform.ErrShortDst
	}
	return copy(dst, src[:n]), n, err
}

// located applies a transformer whose output is UTF-8, and gives its faults a
// line and a column.
func located(r io.Reader, t transform.Transformer) io.Reader {
	return transform.NewReader(r, &locator{t, tape.SyntaxError{Line: 1, Column: 1}})
}

type locator struct {
	transform.Transformer
	at tape.SyntaxError
}

func (l *locator) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = l.Transformer.Transform(dst, src, atEOF)
	if step := tape.ErrorAt(dst, written, nil); step.Line > 1 {
		l.at.Line, l.at.Column = l.at.Line+step.Line-1, step.Column
	} else {
		l.at.Column += step.Column - 1
	}
	if err == nil || errors.Is(err, transform.ErrShortSrc) || errors.Is(err, transform.ErrShortDst) {
		return written, read, err
	}
	l.at.Err = err
	return written, read, &l.at
}
