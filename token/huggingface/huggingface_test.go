package huggingface_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/huggingface"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/sample"
)

// byteLevel lacks most bytes, which the library then drops. No merge makes "cab".
const byteLevel = `{
 "normalizer": {"type": "NFC"},
 "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
 "added_tokens": [{"content": "<b>", "special": false}, {"content": "<a>", "special": true}],
 "model": {"type": "BPE",
  "vocab": {"a":0, "b":1, "c":2, "Ġ":3, "ab":4, "bc":5, "Ġa":6, "cab":7, "<":8, ">":9, "Ã":10, "¡":11, "Ã¡":12},
  "merges": ["b c", ["a", "b"], "Ġ a", "Ã ¡"]}}`

func byteFallback() string {
	var vocab strings.Builder
	for b := range 256 {
		fmt.Fprintf(&vocab, `"<0x%02X>":%d,`, b, 10+b)
	}
	return `{"normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
	 "model": {"type": "BPE", "byte_fallback": true,
	  "vocab": {` + vocab.String() + `"▁":0, "a":1, "中":2, "▁a":3, "▁a▁":4, "中中":5}, "merges": ["▁ a", "▁a ▁", "中 中"]}}`
}

func addedToken(id int, content string, special, normalized bool) string {
	return fmt.Sprintf(`{"id":%d,"content":"%s","special":%t,"normalized":%t,"single_word":false,"lstrip":false,"rstrip":false}`,
		id, content, special, normalized)
}

// withMembers returns a file with some of its top-level members replaced.
func withMembers(t *testing.T, file, members string) []byte {
	t.Helper()
	var merged map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal([]byte(file), &merged), json.Unmarshal([]byte(members), &merged)); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(merged)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func withModelOption(file, option string) []byte {
	return []byte(strings.Replace(file, `"type": "BPE"`, option, 1))
}

// checkFormsAgree compares Count with Tokens, and with CountReader cutting the text everywhere.
func checkFormsAgree(t *testing.T, e *token.Encoding, text string) {
	t.Helper()
	want := e.CountString(text)
	streamed, err := (*engine.Engine)(e).CountInParts(strings.NewReader(text), 1)
	if tokens := len(slices.Collect(e.Tokens([]byte(text)))); streamed != want || tokens != want || err != nil {
		t.Fatalf("%+q counts %d, but has %d tokens and streams as %d, %v", text, want, tokens, streamed, err)
	}
}

func TestTokens(t *testing.T) {
	prepend := `{"normalizer":{"type":"Sequence","normalizers":[{"type":"Prepend","prepend":"▁"},{"type":"Replace","pattern":{"String":" "},"content":"▁"}]}}`
	for _, c := range []struct {
		name       string
		file       []byte
		text, want string
	}{
		{"merges by rank", []byte(byteLevel), "abc a", "a|bc| a"},
		{"byte-order mark", []byte("\ufeff" + byteLevel), "ab", "ab"},
		{"merges alone", []byte(byteLevel), "cab", "c|ab"},
		{"ignore_merges", withModelOption(byteLevel, `"ignore_merges": true`), "cab", "cab"},
		{"repeated merge", []byte(strings.Replace(byteLevel, `"Ġ a"`, `"b c"`, 1)), "abc", "ab|c"},
		{"dropped byte", []byte(byteLevel), "axb", "axb"},
		{"NFC", []byte(byteLevel), "a\u0301", "á"},
		{"added and special", []byte(byteLevel), "<b><a>", "<b>|<|a|>"},
		{"characters", []byte(byteFallback()), " a 中中中", " a |中中|中"},
		{"literal space mark", []byte(byteFallback()), "▁a ", "▁a "},
		{"byte fallback", []byte(byteFallback()), "é", "\xc3|\xa9"},
		{"prepended space", withMembers(t, byteFallback(), prepend), "aa", " a|a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e, err := huggingface.Parse("test", c.file)
			if err != nil {
				t.Fatal(err)
			}
			if got := bytes.Join(slices.Collect(e.Tokens([]byte(c.text))), []byte("|")); string(got) != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, text := range sample.Texts(testgen.Cases(200)) {
				checkFormsAgree(t, e, c.text+text+c.text)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	edit := func(old, with string) []byte { return []byte(strings.Replace(byteLevel, old, with, 1)) }
	preTokenizer := func(step string) []byte { return withMembers(t, byteLevel, `{"pre_tokenizer":`+step+`}`) }
	for _, c := range []struct {
		file        []byte
		want        string
		unsupported bool
	}{
		{nil, "the file is empty", false},
		{[]byte("\n\x0e\n\x05<unk>"), "not its tokenizer.model", false},
		{[]byte("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull", false},
		{[]byte(byteLevel[:100]), "my.json:3:", false},
		{[]byte(`{"tokenizer_class":"Qwen2Tokenizer"}`), "not its tokenizer_config.json", false},
		{[]byte(`{"model":{"type":"BPE"}}`), `needs an object "vocab"`, false},
		{edit(`"b":1`, `"b":-1`), "my.json:6:24: model.vocab.b: the ID is not a whole number", false},
		{edit(`"b c"`, `"b z"`), `model.merges[0]: the vocabulary lacks "b", "z"`, false},
		{edit(`"b c"`, `7`), "model.merges[0]: it is not a pair", false},
		{edit(`"content": "<b>"`, `"id": 1`), `added_tokens[0]: it has no "content"`, false},
		{edit(`"BPE"`, `"Unigram"`), "the model type Unigram", true},
		{edit(`"NFC"`, `"NFKC"`), "my.json:2:16: normalizer: the normalizer NFKC", true},
		{edit(`"special": false`, `"lstrip": true`), `lstrip on the added token "<b>"`, true},
		{withModelOption(byteLevel, `"dropout": 0.1`), "dropout", true},
		{withModelOption(byteLevel, `"end_of_word_suffix": "</w>"`), `end_of_word_suffix "</w>"`, true},
		{withModelOption(byteLevel, `"unk_token": "a"`), "lacks the byte 0x00", true},
		{withModelOption(byteFallback(), `"ignore_merges": true`), "byte_fallback with ignore_merges", true},
		{preTokenizer(`null`), "neither a ByteLevel pre-tokenizer nor byte_fallback", true},
		{preTokenizer(`{"type":"Whitespace"}`), "the pre-tokenizer Whitespace", true},
		{preTokenizer(`{"type":"Split","pattern":{"Regex":"\\w+"},"behavior":"Isolated"}`), "splitting by `\\w+`", true},
		{preTokenizer(`{"type":"Split","pattern":{"Regex":"\\p{N}"},"behavior":"Removed","invert":true}`), `"behavior":"Removed"`, true},
	} {
		_, err := huggingface.Parse("my.json", c.file)
		if err == nil || !strings.HasPrefix(err.Error(), "my.json:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
		if errors.Is(err, errors.ErrUnsupported) != c.unsupported {
			t.Errorf("%v: want unsupported to be %t", err, c.unsupported)
		}
	}
}

func TestLoadFindsTheFileInADirectory(t *testing.T) {
	dir := t.TempDir()
	if _, err := huggingface.Load(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty directory gives %v", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "tokenizer.json"), []byte(byteLevel), 0o600); err != nil {
		t.Fatal(err)
	}
	if e, err := huggingface.Load(dir); err != nil || e.Name() != dir || e.CountString("abc") != 2 {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(byteLevel, "abc a<b>a\u0301")
	f.Add(byteFallback(), " a 中中\xff")
	f.Fuzz(func(t *testing.T, file, text string) {
		if e, err := huggingface.Parse("fuzz", []byte(file)); err == nil {
			checkFormsAgree(t, e, text)
		}
	})
}
