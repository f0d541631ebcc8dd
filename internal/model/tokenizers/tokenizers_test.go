package tokenizers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
)

func TestOfModel(t *testing.T) {
	for model, want := range map[string]string{
		"gpt-5-mini": "o200k_base", "openai/GPT-4o": "o200k_base", "gpt-4.1": "o200k_base", "ft:gpt-4o:acme": "o200k_base",
		"gpt-4-turbo": "cl100k_base", "gpt-40": "", "o1x": "", "claude-haiku-4-5": "", "": "",
	} {
		if got := OfModel(model); got != want {
			t.Errorf("%q: got %q, want %q", model, got, want)
		}
	}
}

func TestIsOwn(t *testing.T) {
	for _, c := range []struct {
		model, tokenizer string
		want             bool
	}{
		{"gpt-5", "o200k", true},
		{"gpt-5", "cl100k_base", false},
		{"gpt-5", "tokenizer.json", false},
		{"qwen3", "tokenizer.json", true},
		{"qwen3", "llamacpp:qwen3", true},
		{"qwen3", Default, false},
	} {
		if got := IsOwn(llm.Model{Name: c.model}, c.tokenizer); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestLoad(t *testing.T) {
	if encoding, err := Load("CL100K", nil); err != nil || encoding.Name() != "cl100k_base" {
		t.Errorf("a short name did not give its tokenizer: %v", err)
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "tokenizer.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, says := range map[string]string{
		"gpt-4": "gpt-4 is a model; its tokenizer is cl100k_base",
		"p50k":  `unknown tokenizer "p50k"`,
		dir:     file + ":",
	} {
		if _, err := Load(name, os.ReadFile); err == nil || !strings.HasPrefix(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", name, err, says)
		}
	}
}
