package peers

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	pkoukk "github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/sample"
	"github.com/tokpare/tokpare/token/o200k"
	"github.com/tokpare/tokpare/token/peers/internal/tiktoken"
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
		"\xff\xfe a\xe4\xb8", "\xed\xa0\x80", ".\n/\n/a", "   1", strings.Repeat(" ", 300),
	} {
		f.Add(seed)
	}
	all := builtIns()
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range all {
			e.check(t, text[:min(len(text), 300)]) // several blocks; the oracle is slow on more
		}
	})
}

// The oracle takes quadratic time on these. A run is periodic, so a short one foretells a long one.
func TestMegabyteRuns(t *testing.T) {
	skipIfShort(t)
	forEachBuiltIn(t, func(t *testing.T, e builtIn) {
		e.check(t, strings.Repeat("a", 5000))
		e.check(t, strings.Repeat("数据ab", 1200))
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
		got, err := os.ReadFile(filepath.Join("..", strings.TrimSuffix(e.Name(), "_base"), e.Name()+".bin"))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("the table is out of date (%v); run go generate ./token/...", err)
		}
	})
}
