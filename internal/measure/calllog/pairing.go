package calllog

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A request is a call whose result comes in a later record.
type request struct {
	server, tool string
	kind         string
	time         time.Time
	answered     bool // now, or when an earlier copy of the history was read
	shown        bool // its result has come
	covered      bool // a stand-in has been counted for its result

	file           string
	line, sequence int
}

// request notes that the agent called a tool.
func (r *Reader) request(id, server, name string, arguments tape.Value) {
	server, tool := splitName(server, name)
	req := &request{server: server, tool: tool, kind: kindOf(tool, arguments), time: r.time, file: r.name, line: r.scanner.line, sequence: r.sequence}
	r.sequence++
	if earlier, ok := r.requests.get(id); ok && earlier.tool == tool {
		req.answered = earlier.answered // a history that is repeated may stop short of the result
	}
	r.requests.put(id, req)
	r.said(id, arguments)
}

// kindOf takes arguments as an object, or as JSON in a string.
func kindOf(tool string, arguments tape.Value) string {
	return harm.Kind(harm.Call{Tool: tool, Arguments: textOf(arguments)})
}

// answer completes the entry for a result from its request, and adds it. An
// entry that names its own tool needs no request.
func (r *Reader) answer(id string, e Entry) {
	if req, ok := r.requests.get(id); ok {
		if req.answered, req.shown = true, true; req.covered {
			return
		}
		e.Server, e.Tool, e.Kind, e.Time = req.server, req.tool, req.kind, req.time
		if !req.time.IsZero() && r.time.After(req.time) {
			e.Latency = r.time.Sub(req.time)
		}
	}
	if standIn, ok := r.standIns.take(id); ok {
		e = standIn.improvedBy(e)
	}
	if e.Tool == "" {
		r.skip(orphaned)
		return
	}
	e.id, e.BuiltIn = id, e.BuiltIn || r.agent != "" && e.Server == ""
	r.add(r.inContext(e))
}

// inContext fills in what the records around an entry have said.
func (r *Reader) inContext(e Entry) Entry {
	e.Client, e.Session = cmp.Or(e.Client, r.agent), cmp.Or(e.Session, r.conversation())
	if e.Time.IsZero() {
		e.Time = r.time
	}
	return e
}

// splitName undoes the name mcp__server__tool, under which agents offer a
// server's tool to the model.
func splitName(server, name string) (string, string) {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		if prefix, tool, ok := strings.Cut(rest, "__"); ok && tool != "" {
			return cmp.Or(server, prefix), tool
		}
	}
	return server, name
}

// conversation identifies the one being read: by default, the file.
func (r *Reader) conversation() uint64 {
	if r.session == 0 {
		r.session = r.hash(r.name)
	}
	return r.session
}

// hash is the same in every run, since a store keeps sessions by it.
func (r *Reader) hash(text string) uint64 {
	digest := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(digest[:])
}

// standIns are calls for which a log has two records, and the lesser has come:
// a span without content, or the event that Codex writes before the output.
type standIns struct {
	byID  map[string]Entry
	order []string
	bytes int
}

const (
	maxStandIns     = 10_000
	maxStandInBytes = 32 << 20
)

func (r *Reader) holdStandIn(e Entry) {
	s := &r.standIns
	if _, ok := s.byID[e.id]; ok {
		return
	}
	if s.byID == nil {
		s.byID = make(map[string]Entry)
	}
	s.byID[e.id], s.order, s.bytes = r.inContext(e), append(s.order, e.id), s.bytes+len(e.result)
	r.releaseStandIns(maxStandIns)
}

func (s *standIns) take(id string) (Entry, bool) {
	e, ok := s.byID[id]
	delete(s.byID, id)
	s.bytes -= len(e.result)
	return e, ok
}

// releaseStandIns counts the oldest as they are, until few enough are left.
func (r *Reader) releaseStandIns(keep int) {
	for s := &r.standIns; len(s.order) > keep || s.bytes > maxStandInBytes; s.order = s.order[1:] {
		if e, ok := s.take(s.order[0]); ok {
			if req, ok := r.requests.get(e.id); ok {
				req.answered, req.covered = true, true
			}
			r.add(e)
		}
	}
}

// improvedBy returns a stand-in with the result that the model was shown. If it
// has structured data and that is what was shown, its own result says more.
func (e Entry) improvedBy(shown Entry) Entry {
	if structured := parse(e.result).Get("structuredContent"); !isJSONOf(shown.text, structured) {
		e.text, e.result, e.AsShown = shown.text, shown.result, shown.AsShown && e.result == nil
	}
	e.Failed = e.Failed || shown.Failed
	return e
}

// sequel holds each result back until it is known what the agent wrote next.
type sequel struct {
	emit  func(Entry)
	held  []Entry
	bytes int
	heard recent[uint64, struct{}]
}

const (
	maxHeld      = 64
	maxHeldBytes = 16 << 20
	maxLater     = 8        // texts and calls
	maxTextBytes = 16 << 10 // of each
)

func (s *sequel) hold(e Entry) {
	if e.Session == 0 {
		s.emit(e)
		return
	}
	s.held, s.bytes = append(s.held, e), s.bytes+e.Size()
	s.release(maxHeld)
}

func (s *sequel) release(keep int) {
	for len(s.held) > keep || s.bytes > maxHeldBytes {
		e := s.held[0]
		s.held[0], s.held, s.bytes = Entry{}, s.held[1:], s.bytes-e.Size()
		s.emit(e)
	}
}

// said notes a text of the agent's, or the arguments of the call with an ID.
// What a repeated history says again is not news.
func (r *Reader) said(id string, v tape.Value) {
	if !v.Exists() || v.Is(tape.Null) {
		return
	}
	text := textOf(v)
	text = text[:min(len(text), maxTextBytes)]
	s, session := &r.sequel, r.conversation()
	key := session + 3*r.hash(id) + 5*maphash.Bytes(r.seed, text)
	if _, ok := s.heard.get(key); ok {
		return
	}
	s.heard.put(key, struct{}{})
	for i := range s.held {
		if e := &s.held[i]; e.Session == session && len(e.Later) < maxLater {
			e.Later = append(e.Later, text)
		}
	}
}

// recent is a map that forgets all but its latest entries. The zero value is ready.
type recent[K comparable, V any] struct {
	young, old map[K]V
}

const generationSize = 1 << 15

func (r *recent[K, V]) get(key K) (V, bool) {
	if v, ok := r.young[key]; ok {
		return v, true
	}
	v, ok := r.old[key]
	return v, ok
}

func (r *recent[K, V]) put(key K, v V) {
	if r.young == nil || len(r.young) >= generationSize {
		r.young, r.old = make(map[K]V), r.young
	}
	delete(r.old, key)
	r.young[key] = v
}

func (r *recent[K, V]) all() []V {
	return slices.AppendSeq(slices.Collect(maps.Values(r.old)), maps.Values(r.young))
}
