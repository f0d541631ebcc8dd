package pager

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// Lines pages a text at the ends of its lines, and cuts one only if it is over the
// budget alone. The first page has the head, the first error lines and the tail,
// and later ones have what it lacked.
type Lines struct {
	text   []byte
	starts []int32 // of each line, and the end of the last
	alarms []int   // the lines that tell of an error
}

// NewLines prepares a text of up to 2 GiB.
func NewLines(text []byte) *Lines {
	l := &Lines{text: text, starts: make([]int32, 1, bytes.Count(text, []byte("\n"))+2)}
	for line := range bytes.Lines(text) {
		l.starts = append(l.starts, l.starts[len(l.starts)-1]+int32(len(line)))
	}
	l.findAlarms()
	return l
}

func (l *Lines) count() int { return len(l.starts) - 1 }

func (l *Lines) slice(from, to int) []byte { return l.text[l.starts[from]:l.starts[to]] }

// findAlarms looks for the words with which programs report a failure, not for
// those that prose and code use of one.
func (l *Lines) findAlarms() {
	const longest = 400
	words := []string{
		"ERROR", "FATAL", "FAIL", "CRITICAL", "PANIC", "ERR!", "Traceback", "Exception:", "Exception in", "Error:",
		"error:", "error[", "[error]", "=error", `:"error"`, "fatal:", "panic:",
	}
	for _, word := range words {
		for at := 0; ; {
			n := bytes.Index(l.text[at:], []byte(word))
			if n < 0 {
				break
			}
			line := sort.Search(l.count(), func(i int) bool { return int(l.starts[i+1]) > at+n })
			if at = int(l.starts[line+1]); len(l.slice(line, line+1)) <= longest {
				l.alarms = append(l.alarms, line)
			}
		}
	}
	slices.Sort(l.alarms)
	l.alarms = slices.Compact(l.alarms)
}

func (l *Lines) alarmsIn(from, to int) []int {
	start, _ := slices.BinarySearch(l.alarms, from)
	end, _ := slices.BinarySearch(l.alarms, max(from, to))
	return l.alarms[start:end]
}

// Cut returns the page that a request asks for.
func (l *Lines) Cut(r Request) Page {
	at := &r.From
	if at.Offset = min(at.Offset, l.count()); at.Tail > l.count() || at.Tail <= at.Offset {
		at.Tail = 0
	}
	if r.Limit > 0 {
		at.Tail, at.Alarms = 0, 0 // whoever asks for a range wants all of it
	}
	available := l.end(*at) - at.Offset
	if r.Limit > 0 {
		available = min(available, r.Limit)
	}
	if available == 0 {
		return l.run(*at, 0)
	}
	if at.Byte == 0 || at.Byte >= len(l.slice(at.Offset, at.Offset+1)) {
		at.Byte = 0
		if n := l.most(r, available, func(n int) Page { return l.run(*at, n) }); n > 0 {
			return l.run(*at, n)
		}
	}
	return l.insideLine(r)
}

// end returns the line at which paging stops.
func (l *Lines) end(at Cursor) int {
	if at.Tail > 0 {
		return at.Tail
	}
	return l.count()
}

func (l *Lines) most(r Request, limit int, page func(n int) Page) int {
	return r.most(limit, func(n int) int {
		if !MightFit(len(l.slice(r.From.Offset, r.From.Offset+n)), r.Budget) {
			return tooDear
		}
		return r.Price(page(n))
	})
}

// run returns n lines, less the error lines that the first page had.
func (l *Lines) run(at Cursor, n int) Page {
	from, to := at.Offset, at.Offset+n
	var text []byte
	for _, shown := range l.alarmsIn(from, min(to, at.Alarms)) {
		text = fmt.Appendf(append(text, l.slice(from, shown)...), "[line %d: shown before]\n", shown+1)
		from = shown + 1
	}
	page := l.page(append(text, l.slice(from, to)...), at, to)
	if n < l.count() {
		page.Summary = span("lines", at.Offset, to, l.count())
	}
	return page
}

func (l *Lines) page(text []byte, at Cursor, to int) Page {
	page := Page{Pieces: []Piece{{Text: text}}, Total: l.count(), Offset: at.Offset, Kept: to - at.Offset}
	if to < l.end(at) {
		if page.Next = (&Cursor{Offset: to, Tail: at.Tail}); at.Alarms > to {
			page.Next.Alarms = at.Alarms
		}
	}
	return page
}

func (l *Lines) insideLine(r Request) Page {
	at := r.From
	rest := l.slice(at.Offset, at.Offset+1)[at.Byte:]
	page := func(bytes int) Page {
		page, part := l.page(rest[:bytes], at, at.Offset+1), "the rest"
		if page.Kept = 0; bytes < len(rest) {
			page.Next, part = new(at), "part"
			page.Next.Byte += bytes
		}
		page.Summary = fmt.Sprintf("%s of line %d of %d", part, at.Offset+1, l.count())
		return page
	}
	if bytes := r.prefix(rest, func(bytes int) int { return r.Price(page(bytes)) }); bytes > 0 {
		return page(bytes)
	}
	return page(leastStep(rest))
}

// Overview returns a first page for a text that is over the budget. About a fifth
// of the room goes to the tail, and up to a third to error lines.
func (l *Lines) Overview(r Request) Page {
	if l.count() < 3 || !MightFit(len(l.slice(0, 1)), r.Budget) {
		return l.Cut(r)
	}
	price := func(head int, at Cursor) int { return r.Price(l.overview(head, at)) }
	least := price(1, Cursor{})
	// The first error line and the last line get in if they can, whatever their share.
	grow := func(limit, share int, at Cursor, with func(n int) Cursor) int {
		within := Request{Budget: max(1, min(r.Budget, price(1, at)+(r.Budget-least)/share))}
		cost := func(n int) int {
			if at := with(n); at.Tail > 0 && !MightFit(len(l.slice(at.Tail, l.count())), r.Budget) {
				return tooDear
			}
			return price(1, with(n))
		}
		n := within.most(limit, cost)
		if n == 0 && limit > 0 && cost(1) <= r.Budget {
			return 1
		}
		return n
	}
	var at Cursor
	tail := func(n int) Cursor { return Cursor{Tail: l.count() - n} }
	if n := grow(l.count()-2, 5, at, tail); n > 0 {
		at = tail(n)
	}
	later := l.alarmsIn(1, l.end(at))
	alarms := func(n int) Cursor { return Cursor{Tail: at.Tail, Alarms: later[n-1] + 1} }
	if n := grow(len(later), 3, at, alarms); n > 0 {
		at = alarms(n)
	}
	head := l.most(r, l.end(at)-1, func(n int) Page { return l.overview(n, at) })
	if head == 0 {
		return l.Cut(r)
	}
	return l.overview(head, at)
}

func (l *Lines) overview(head int, at Cursor) Page {
	text, next := slices.Clone(l.slice(0, head)), head
	add := func(from, to int) {
		if from > next {
			text = fmt.Appendf(text, "[… line %d]\n", from+1)
		}
		text, next = append(text, l.slice(from, to)...), to
	}
	shown := []string{fmt.Sprintf("lines 1-%d", head)}
	alarms := l.alarmsIn(head, at.Alarms)
	for _, line := range alarms {
		add(line, line+1)
	}
	if at.Tail > 0 {
		add(at.Tail, l.count())
		shown = append(shown, fmt.Sprintf("%d-%d", at.Tail+1, l.count()))
	}
	page := l.page(text, at, head)
	page.Kept += len(alarms) + l.count() - l.end(at)
	page.Summary = fmt.Sprintf("%s of %d", strings.Join(shown, ", "), l.count())
	if all := len(l.alarmsIn(head, l.end(at))); all > len(alarms) {
		page.Summary += fmt.Sprintf(", without %d error lines", all-len(alarms))
	}
	return page
}
