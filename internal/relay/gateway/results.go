package gateway

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// readsText is the profile of every client here: what is in a request is what the model gets.
const readsText = "text"

func (t *turn) shapeResult(ctx context.Context, r result) {
	if r.call == nil {
		t.warnf("a result whose call is not in the request, as after previous_response_id, goes through as it is: it could be a file's text")
		return
	} else if r.call.exact || !slices.ContainsFunc(r.blocks, block.isText) {
		return
	}
	var asked held
	if r.call.name == engine.PagingTool {
		if asked = t.held[handleIn(r.call.arguments())]; asked.entry == nil {
			return // somebody else has answered
		}
		if r.isError.isTrue() { // the client does not know the tool
			t.edits.replace(r.isError, []byte("false"))
		} else if r.blocks[0].key == "error" {
			r.blocks[0].key = "output"
		}
	}
	key := t.keyOf(r)
	shaped := t.remembered(key, func() *rewrite { return t.shapeAnew(ctx, key, r, asked) })
	t.edits.write(r.blocks, shaped.placed)
	for _, h := range shaped.held {
		t.held[h.handle] = h
	}
}

// keyOf identifies a result in every request that has it.
func (t *turn) keyOf(r result) digest {
	c := r.call
	const usual = 8 // so that the list needs no memory of its own
	parts := append(make([][]byte, 0, usual), []byte(c.id), []byte(c.namespace), []byte(c.name), c.input.Value, []byte{bit(c.freeForm), bit(r.failed)})
	for _, b := range r.blocks {
		parts = append(parts, b.text.Value)
	}
	key := digestOf(parts...)
	const unique = 16 // characters; shorter IDs are counters, which each conversation starts anew
	if len(c.id) >= unique {
		return key
	}
	t.repeats[key]++
	return digestOf(key[:], t.session[:], strconv.AppendInt(nil, int64(t.repeats[key]), 10))
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// shapeAnew shapes a result, or answers the paging tool, and has that measured.
func (t *turn) shapeAnew(ctx context.Context, key digest, r result, asked held) *rewrite {
	c := shape.Call{ID: r.call.id, Arguments: r.call.arguments(), Client: readsText, Recall: t.config.Recall.forShaper()}
	c.Server, c.Tool = t.identify(r.call.namespace, r.call.name)
	original, h := r.asMCP(), &holdings{asked: asked}
	ctx = h.in(context.WithoutCancel(ctx)) // what a client that hangs up leaves half done would be remembered
	var o shape.Outcome
	if asked.entry != nil {
		c.Server = asked.server
		_, answer := t.resultShaper.Intercept(ctx, c)
		o = *answer
	} else if c.Tool == engine.PagingTool || isShaped(original) {
		return new(rewrite) // and whoever shaped it has recorded it
	} else {
		o = t.resultShaper.Result(ctx, c, original)
	}
	if t.report(o); !t.counts {
		t.collector.AddCall(meter.Observation{Outcome: o, ID: key.id(), Session: t.session.id(), ClientName: t.client, Start: t.start})
	}
	if !o.Changed() {
		return new(rewrite)
	}
	t.doubt(c, r.call.name)
	for i := range h.added {
		h.added[i].server = c.Server
	}
	return &rewrite{placed: place(r.blocks, textsOf(o.Output)), held: h.added, removed: t.tokensIn(original) - t.tokensIn(o.Output)}
}

func (t *turn) tokensIn(result rawjson.Value) (tokens int) {
	if len(t.config.Recorders) == 0 {
		return 0
	}
	for _, text := range textsOf(result) {
		tokens += t.config.Tokenizer.Count(unquote(text))
	}
	return tokens
}

func unquote(text rawjson.Value) []byte {
	if text == nil {
		return nil
	}
	if plain, _, err := tape.AppendUnquoted(nil, text, 0); err == nil {
		return plain
	}
	return []byte(text.Str()) // which takes half of a surrogate pair
}

// doubt speaks up if only its description shows that a tool reads files. That may
// not decide, since the next request may describe the tool otherwise, or not at all.
func (t *turn) doubt(c shape.Call, name string) {
	rule := (*policy.File)(t.config.Policy).Rule(c.Server, c.Tool)
	if slices.Contains(t.fileReaders, name) && !rule.Named && rule.Verbatim == "" && harm.Kind(harm.Call{Tool: c.Tool, Arguments: c.Arguments}) == "" {
		t.warnf("%s is described as reading files, but its results are respelled; if the model edits them, give it verbatim: true in a policy", c.Tool)
	}
}

// isShaped reports whether a proxy, a hook or a library has been here first.
func isShaped(result rawjson.Value) bool {
	if bytes.Contains(result, []byte(densecodec.LegendOpening)) {
		return true
	}
	return slices.ContainsFunc(textsOf(result), func(quoted rawjson.Value) bool {
		text := bytes.TrimSpace(unquote(quoted))
		return notice().Match(text[bytes.LastIndexByte(text, '\n')+1:])
	})
}

var notice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[((records|lines) \d[-\d, ]* of \d|none of \d|(part|the rest) of line \d|[\d,]+ fields? omitted).*\]$`)
})
