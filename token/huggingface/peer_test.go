//go:build peers

package huggingface_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/huggingface"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/sample"
)

var families = []string{"llama3", "qwen3", "deepseek3", "gemma3", "smollm2", "gpt2", "llama2", "gpt-oss"}

// The library's version.
const current = "1.0.0"

type peerReply struct {
	Counts []int
}

func askPeer(t testing.TB, path string, texts []string) (reply peerReply) {
	t.Helper()
	request, err := json.Marshal(map[string]any{"path": path, "texts": texts})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "python3", filepath.Join("testdata", "peer.py"))
	cmd.Env = append(os.Environ(), "PYTHONPATH="+testenv.Peer(t, "tokenizers", current))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out, &reply); err != nil || len(reply.Counts) != len(texts) {
		t.Fatalf("the peer gave %d counts for %d texts: %v", len(reply.Counts), len(texts), err)
	}
	return reply
}

func vocabulary(t testing.TB, family string) string {
	t.Helper()
	return testenv.Peer(t, "tokenizers", family+".json")
}

func load(t testing.TB, path string) *token.Encoding {
	t.Helper()
	e, err := huggingface.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func payloads(t testing.TB) (texts []string) {
	t.Helper()
	for _, payload := range testenv.Payloads(t) {
		texts = append(texts, string(payload.JSON))
	}
	return texts
}

// everyCharacter puts each code point of the planes in use where its class decides the count.
func everyCharacter() (texts []string) {
	for block := rune(0); block < 0x34000; block += 32 {
		var text strings.Builder
		for r := block; r < block+32; r++ {
			fmt.Fprintf(&text, "%c's %[1]c.a\n", r)
		}
		texts = append(texts, text.String())
	}
	return texts
}

func checkAgainstPeer(t *testing.T, path string, texts []string) {
	t.Helper()
	e, failures := load(t, path), 0
	for i, want := range askPeer(t, path, texts).Counts {
		if got := e.CountString(texts[i]); got != want {
			t.Errorf("%+.300q counts %d, want %d", texts[i], got, want)
			if failures++; failures == 5 {
				return
			}
		}
	}
	for _, text := range sample.Texts(2000) {
		checkFormsAgree(t, e, text)
	}
}

func TestPeerFamilies(t *testing.T) {
	texts := sample.Texts(20_000)
	texts = append(texts, strings.Join(texts[:5000], ""))
	for _, unit := range []string{"a", " ", "=", "ab", "中", "中文数据", "\u1112\u1161\u11ab", "\x00a"} { // pieces of several windows
		texts = append(texts, strings.Repeat(unit, 10_001))
	}
	texts = append(append(texts, payloads(t)...), everyCharacter()...)
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			checkAgainstPeer(t, vocabulary(t, family), texts)
		})
	}
}

// TestPeerVariants covers the rules that no installed file uses, by putting them into one.
func TestPeerVariants(t *testing.T) {
	metaspace := func(scheme string) string {
		return `{"normalizer":null,"pre_tokenizer":{"type":"Metaspace","replacement":"▁","split":false,"prepend_scheme":"` + scheme + `"},` +
			`"added_tokens":[` + addedToken(32000, "<think>", false, false) + `]}`
	}
	splitBy := func(expr, behavior string, invert bool) string {
		return fmt.Sprintf(`{"pre_tokenizer":{"type":"Sequence","pretokenizers":[{"type":"Split","pattern":{"Regex":%q},"behavior":%q,"invert":%t},`+
			`{"type":"ByteLevel","add_prefix_space":false,"trim_offsets":false,"use_regex":false}]}}`, expr, behavior, invert)
	}
	const upper, lower, blanks = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`, `|\s*[\r\n]+|\s+(?!\S)|\s+`
	for name, variant := range map[string]struct{ family, members string }{
		"metaspace first":  {"llama2", metaspace("first")},
		"metaspace always": {"llama2", metaspace("always")},
		"metaspace never":  {"llama2", metaspace("never")},
		"prepend":          {"llama2", `{"added_tokens":[` + addedToken(32000, "<think>", false, false) + `]}`},
		"prefix space": {"gpt2", `{"pre_tokenizer":{"type":"ByteLevel","add_prefix_space":true,"trim_offsets":true},` +
			`"added_tokens":[` + addedToken(50257, "<think>", false, true) + `]}`},
		"overlapping added tokens": {"gpt2", `{"normalizer":{"type":"NFC"},"added_tokens":[` + strings.Join([]string{
			addedToken(50256, "<|endoftext|>", true, false), addedToken(50257, "ftext", false, false), addedToken(50258, "<|endo", false, true),
			addedToken(50259, `e\u0301`, false, true), addedToken(50260, "<think>", false, true), addedToken(50261, "nk>", false, false),
		}, ",") + `]}`},
		"qwen3.5": {"gpt2", splitBy(`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*`+blanks, "Isolated", false)},
		"tekken": {"gpt2", splitBy(`[^\r\n\p{L}\p{N}]?`+upper+`*`+lower+`+|[^\r\n\p{L}\p{N}]?`+upper+`+`+lower+`*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*`+blanks,
			"Removed", true)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			original, err := os.ReadFile(vocabulary(t, variant.family))
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(t.TempDir(), "tokenizer.json")
			if err := os.WriteFile(path, withMembers(t, string(original), variant.members), 0o600); err != nil {
				t.Fatal(err)
			}
			checkAgainstPeer(t, path, sample.Texts(10_000))
		})
	}
}

// BenchmarkRatioTokenizers counts the payloads on one thread, first with empty caches and then with warm ones.
func BenchmarkRatioTokenizers(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	texts := testgen.Real(b)
	for _, family := range families[:4] {
		b.Run(family, func(b *testing.B) {
			path := vocabulary(b, family)
			started := time.Now()
			e := load(b, path)
			b.Logf("loaded in %v", time.Since(started))
			rival := testgen.StartRival(b, testenv.Peer(b, "tokenizers", current), "tokenizers", path, texts)
			rival.RatioCounting(b, func() func([]byte) int { return (*engine.Engine)(e).Fresh().Count })
		})
	}
}
