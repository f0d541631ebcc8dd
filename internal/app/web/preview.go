package web

import (
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/token"
)

// A preview ends at whichever comes first. Each token is an element on the
// page, and two panes are drawn again after every pause in typing.
const (
	previewTokens = 3000
	previewBytes  = 64 << 10
)

// A preview is the start of an encoding, cut into tokens.
type preview struct {
	// Pieces are one token each, except that tokens which share a character
	// are joined, so that each piece can be read.
	Pieces []string    `json:"pieces,omitempty"`
	Joined map[int]int `json:"joined,omitempty"` // how many tokens such a piece is, by its index
	Tokens int         `json:"tokens"`           // in all the pieces
}

// previewOf needs a format that can hold v.
func previewOf(v tape.Value, f *format.Format, encoding *token.Encoding) preview {
	var text head
	out := tape.Output{W: &text}
	if f.Write(&out, v, format.Options{}) != nil || out.Flush() != nil {
		return preview{}
	}
	return previewOfText(text, encoding)
}

func previewOfText(text head, encoding *token.Encoding) preview {
	// Near a cut, tokens are not those of the whole text.
	const margin = 1 << 10
	p := preview{Joined: make(map[int]int)}
	var piece []byte
	size, tokens := 0, 0
	for t := range encoding.Tokens(text) {
		size += len(t)
		if p.Tokens >= previewTokens || len(text) == previewBytes && size > previewBytes-margin {
			break
		}
		if piece, tokens = append(piece, t...), tokens+1; !utf8.Valid(piece) {
			continue
		}
		if tokens > 1 {
			p.Joined[len(p.Pieces)] = tokens
		}
		p.Pieces, p.Tokens = append(p.Pieces, string(piece)), p.Tokens+tokens
		piece, tokens = piece[:0], 0
	}
	return p
}

// head keeps the first previewBytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), previewBytes-len(*h))]...)
	return len(p), nil
}
