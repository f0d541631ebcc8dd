package huggingface

import (
	"bytes"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// addedTokens finds added tokens in text: the leftmost, and of those the longest.
type addedTokens struct {
	first  [256]*trieNode
	counts bool // whether any of them is not special

	starts      *vector.Set // their first bytes, if ASCII
	otherStarts []byte
}

type trieNode struct {
	next    map[byte]*trieNode
	ends    bool // a token ends here
	special bool
}

func (a *addedTokens) add(content string, special bool) {
	if a.first[content[0]] == nil {
		a.first[content[0]] = new(trieNode)
		a.starts = vector.NewSet(func(c byte) bool { return a.first[c] != nil })
		if content[0] >= utf8.RuneSelf {
			a.otherStarts = append(a.otherStarts, content[0])
		}
	}
	node := a.first[content[0]]
	for _, b := range []byte(content[1:]) {
		if node.next == nil {
			node.next = make(map[byte]*trieNode)
		}
		if node.next[b] == nil {
			node.next[b] = new(trieNode)
		}
		node = node.next[b]
	}
	node.ends, node.special = true, special
	a.counts = a.counts || !special
}

// cut returns the text around the first added token that is not special. If
// there is none, all of it is before. A special token is passed over whole, so
// it hides any other that starts inside it.
func (a *addedTokens) cut(text []byte) (before, token, after []byte) {
	for i := 0; a.counts && i < len(text); i++ {
		if a.first[text[i]] == nil {
			i += a.skip(text[i:]) - 1
			continue
		}
		switch length, special := a.longest(text[i:]); {
		case special:
			i += length - 1
		case length > 0:
			return text[:i], text[i : i+length : i+length], text[i+length:]
		}
	}
	return text, nil, nil
}

// skip returns the length of some text before the first byte that may start a token.
func (a *addedTokens) skip(text []byte) int {
	const most = 1024 // since one search may go far past what the next finds
	n := a.starts.Index(text[:min(len(text), most)])
	for _, c := range a.otherStarts {
		if i := bytes.IndexByte(text[:n], c); i >= 0 {
			n = i
		}
	}
	return n
}

func (a *addedTokens) longest(text []byte) (length int, special bool) {
	node := a.first[text[0]]
	for i := 1; node != nil; i++ {
		if node.ends {
			length, special = i, node.special
		}
		if i == len(text) {
			break
		}
		node = node.next[text[i]]
	}
	return length, special
}
