package token_test

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/sample"
	"github.com/tokpare/tokpare/token/o200k"
)

// Directory peers compares every token with another implementation's.
func TestStreamsCountAsWholeTexts(t *testing.T) {
	for _, e := range []*token.Encoding{o200k.Encoding(), cl100k.Encoding()} {
		for _, text := range sample.Texts(500) {
			tokens := slices.Collect(e.Tokens([]byte(text)))
			streamed, err := (*engine.Engine)(e).CountInParts(strings.NewReader(text), 1)
			if n := e.CountString(text); n != len(tokens) || streamed != n || err != nil {
				t.Fatalf("%s: %+.200q has %d tokens, but counts %d, and %d, %v as a stream", e.Name(), text, len(tokens), n, streamed, err)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	e, texts := o200k.Encoding(), sample.Texts(500)
	want := make([]int, len(texts))
	for i, text := range texts {
		want[i] = e.CountString(text)
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for i, text := range texts {
				if got := e.CountString(text); got != want[i] {
					t.Errorf("%q counts %d, want %d", text, got, want[i])
				}
			}
		})
	}
	group.Wait()
}

func TestCountReaderReportsFailure(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("half a text"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if n, err := o200k.Encoding().CountReader(broken); n != 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %d, %v; want 0 and the reader's error", n, err)
	}
}

// heapWatcher notes the most memory that is live while it is being read.
type heapWatcher struct {
	io.Reader
	reads int
	peak  uint64
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (w *heapWatcher) Read(p []byte) (int, error) {
	if w.reads++; w.reads%30 == 0 {
		w.peak = max(w.peak, liveHeap())
	}
	return w.Reader.Read(p)
}

func TestCountReaderMemoryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector makes pools drop their memory at random")
	}
	for _, unit := range []string{`{"id":1,"name":"Ada"},`, "0123456789", "数据格式。"} {
		text := strings.Repeat(unit, 4<<20/len(unit))
		before, r := liveHeap(), &heapWatcher{Reader: strings.NewReader(text)}
		got, err := o200k.Encoding().CountReader(r)
		if want := o200k.Encoding().CountString(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", unit, got, err, want)
		}
		if r.peak == 0 || r.peak > before+2<<20 {
			t.Errorf("%q: the heap went from %d to %d bytes on a stream of 4 MiB", unit, before, r.peak)
		}
	}
}
