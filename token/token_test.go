package token_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	pkoukk "github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/sample"
	"github.com/tokpare/tokpare/token/internal/tiktoken"
	"github.com/tokpare/tokpare/token/o200k"
)

// A builtIn is one of our encodings beside the oracle's.
type builtIn struct {
	*token.Encoding
	oracle *pkoukk.Tiktoken
}

var builtIns = sync.OnceValue(func() (all []builtIn) {
	pkoukk.SetBpeLoader(loader.NewOfflineLoader())
	for _, e := range []*token.Encoding{o200k.Encoding(), cl100k.Encoding()} {
		oracle, err := pkoukk.GetEncoding(e.Name())
		if err != nil {
			panic(err)
		}
		all = append(all, builtIn{e, oracle})
	}
	return all
})

// check compares each token with the oracle's, and each way of counting with their number.
func (e builtIn) check(t *testing.T, text string) {
	t.Helper()
	var got, want []string
	for _, id := range e.oracle.EncodeOrdinary(text) {
		want = append(want, e.oracle.Decode([]int{id}))
	}
	for token := range e.Tokens([]byte(text)) {
		got = append(got, string(token))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: tokens of %+.200q\n got %+.40q\nwant %+.40q", e.Name(), text, got[:min(len(got), 99)], want[:min(len(want), 99)])
	}
	streamed, err := (*engine.Engine)(e.Encoding).CountInParts(strings.NewReader(text), 1)
	if n := e.CountString(text); n != len(want) || streamed != n || err != nil {
		t.Fatalf("%s: %+.200q counts %d, and %d, %v as a stream; want %d", e.Name(), text, n, streamed, err, len(want))
	}
}

func forEachBuiltIn(t *testing.T, test func(*testing.T, builtIn)) {
	t.Helper()
	for _, e := range builtIns() {
		t.Run(e.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, e)
		})
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs megabytes of input")
	}
}

func TestAgreesOnPayloads(t *testing.T) {
	payloads := testenv.SamplePayloads(t)
	forEachBuiltIn(t, func(t *testing.T, e builtIn) {
		for _, payload := range payloads {
			e.check(t, string(payload.JSON))
		}
	})
}

func TestAgreesOnManyScripts(t *testing.T) {
	texts := sample.Texts(testgen.Cases(4000))
	forEachBuiltIn(t, func(t *testing.T, e builtIn) {
		for _, text := range texts {
			e.check(t, text)
			e.check(t, text[len(text)/2:]) // often inside a character
		}
		e.check(t, strings.Join(texts[:len(texts)/4], ""))
	})
}

func FuzzAgrees(f *testing.F) {
	for _, seed := range []string{
		"", "a\n \nb", "a\x7fb", "<|endoftext|>", "I'LL we'Re it'ſ", "\u0301A", "\u0301\u0301A!\u0301", "中ABC 中ABCd",
		"\xff\xfe a\xe4\xb8", "\xed\xa0\x80", ".\n/\n/a", "   1", strings.Repeat(" ", 300), strings.Repeat("a", 5000),
	} {
		f.Add(seed)
	}
	all := builtIns()
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range all {
			e.check(t, text)
		}
	})
}

// The oracle takes quadratic time on these. A run is periodic, so a short one foretells a long one.
func TestMegabyteRuns(t *testing.T) {
	skipIfShort(t)
	forEachBuiltIn(t, func(t *testing.T, e builtIn) {
		for _, unit := range []string{"a", " "} {
			want := len(e.oracle.EncodeOrdinary(strings.Repeat(unit, 1<<10))) << 10
			if got := e.CountString(strings.Repeat(unit, 1<<20)); got != want {
				t.Errorf("1 MiB of %q has %d tokens, want %d", unit, got, want)
			}
		}
	})
}

func TestTablesMatchGenerator(t *testing.T) {
	skipIfShort(t)
	forEachBuiltIn(t, func(t *testing.T, e builtIn) {
		want, err := tiktoken.Table(e.Name())
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(filepath.Join(strings.TrimSuffix(e.Name(), "_base"), e.Name()+".bin"))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("the table is out of date (%v); run go generate ./token/...", err)
		}
	})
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
	skipIfShort(t) // the race detector also makes pools drop their memory at random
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
