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

func allocatedBy(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// All that is allocated counts here, garbage included.
func TestLongRunsTakeLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs megabytes of input")
	}
	e := o200k.Encoding()
	e.CountString("中文中文 makes the caches")
	for _, unit := range []string{"a", "A", " ", "\n", "=", "中", "\xff"} {
		text := strings.Repeat(unit, 3<<20/len(unit))
		var whole, streamed int
		if got := allocatedBy(func() { whole = e.CountString(text) }); got > 4*uint64(len(text)) {
			t.Errorf("a run of %q took %d times its size", unit, got/uint64(len(text)))
		}
		decoded := uint64(len(strings.ToValidUTF8(unit, "\ufffd")) * len(text) / len(unit))
		if got := allocatedBy(func() { streamed, _ = e.CountReader(strings.NewReader(text)) }); got > 4*decoded {
			t.Errorf("a stream of %q took %d times its size", unit, got/decoded)
		}
		if whole != streamed || whole == 0 {
			t.Errorf("a run of %q counts %d, and %d as a stream", unit, whole, streamed)
		}
	}
}

func TestAllCoresCountAsOne(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, unit := range []string{strings.Join(sample.Texts(300), ""), "1,", "数据格式。"} {
		text := strings.Repeat(unit, 1600<<10/len(unit))
		runtime.GOMAXPROCS(1)
		want := o200k.Encoding().CountString(text)
		runtime.GOMAXPROCS(3)
		if got := o200k.Encoding().CountString(text); got != want {
			t.Errorf("%.20q counts %d on three cores, and %d on one", unit, got, want)
		}
	}
}
