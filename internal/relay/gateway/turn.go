package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
)

// A turn is one request, while it is being rewritten.
type turn struct {
	*Gateway
	route
	request
	client string
	start  time.Time

	edits   edits
	removed int             // tokens
	held    map[string]held // by handle, from the results so far
	repeats map[digest]int

	fileReaders []string // the tools whose descriptions say so
}

// A rewrite is what became of a result or of a request's tools, as it is remembered.
type rewrite struct {
	placed  []placement // nil if nothing changed
	tools   []byte      // likewise
	removed int
	held    []held

	fileReaders []string
}

// rewrite returns the body to forward, or nil for the original.
func (t *turn) rewrite(ctx context.Context, body []byte) (forward []byte) {
	err := func() (err error) {
		defer engine.Recover(&err)
		root := outline(body)
		t.request.model = cmp.Or(root.str("model"), t.route.model)
		t.read(root, &t.request)
		t.shapeTools(ctx)
		t.held, t.repeats = make(map[string]held), make(map[digest]int)
		t.edits = slices.Grow(t.edits, len(t.results))
		for _, r := range t.results {
			t.shapeResult(ctx, r)
		}
		forward = t.edits.apply(body)
		return nil
	}()
	if err != nil {
		t.warnf("a request went through unshaped: %v", err)
		t.removed = 0
	}
	return forward
}

// remembered returns the rewrite of something that was seen before, or else makes it.
// What is only being counted is not kept, so that it is recorded when it is sent.
func (t *turn) remembered(key digest, create func() *rewrite) *rewrite {
	r, known := t.memo.Get(key)
	if !known {
		if r = create(); !t.counts {
			t.memo.Put(key, r, r.weight())
		}
	}
	t.removed += r.removed
	return r
}

func (r *rewrite) weight() int {
	const overhead, perBlock = 320, 32
	weight := overhead + cap(r.tools)
	for _, p := range r.placed {
		weight += perBlock + cap(p.text)
	}
	for _, h := range r.held {
		weight += cap(h.entry)
	}
	return weight
}

// A digest stands for some texts. It must be one that nobody can forge, since
// clients that share a gateway share its memory of results.
type digest [sha256.Size]byte

func digestOf(parts ...[]byte) (d digest) {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.AppendUvarint(d[:0], uint64(len(part))))
		h.Write(part)
	}
	h.Sum(d[:0])
	return d
}

// id returns the digest as it is stored. That of nothing is empty.
func (d digest) id() string {
	if d == (digest{}) {
		return ""
	}
	return hex.EncodeToString(d[:len(d)/2])
}
