// Package tokenizers turns a tokenizer's name into a tokenizer, and knows which
// one each model uses.
package tokenizers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/huggingface"
	"github.com/tokpare/tokpare/token/o200k"
)

// Default is the tokenizer that counts when none is named.
const Default = "o200k_base"

// Load returns the offline tokenizer that a name means: a built-in one, or the
// path of a tokenizer.json or of its directory. It calls read for the file.
func Load(name string, read func(path string) ([]byte, error)) (*token.Encoding, error) {
	switch builtIn(name) {
	case "o200k_base":
		return o200k.Encoding(), nil
	case "cl100k_base":
		return cl100k.Encoding(), nil
	}
	file := name
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		file = filepath.Join(name, "tokenizer.json")
	} else if err != nil && !strings.EqualFold(filepath.Ext(name), ".json") {
		return nil, UnknownError{name}
	}
	text, err := read(file)
	if err != nil {
		return nil, err
	}
	encoding, err := huggingface.Parse(name, text)
	if err != nil {
		// The fault is in the file, where name may be its directory.
		return nil, &input.Error{Name: file, Err: errors.Unwrap(err)}
	}
	return encoding, nil
}

// An UnknownError is a name that is neither built in nor a file's.
type UnknownError struct{ Name string }

func (e UnknownError) Error() string {
	if own := OfModel(e.Name); own != "" {
		return fmt.Sprintf("%s is a model; its tokenizer is %s", e.Name, own)
	}
	return fmt.Sprintf("unknown tokenizer %q; use o200k_base or cl100k_base, or the path of a tokenizer.json", e.Name)
}

// IsRemote reports whether a name is PROVIDER:MODEL, which only that provider
// can count with.
func IsRemote(name string) bool {
	_, err := llm.ParseModel(name)
	return err == nil
}

// builtIn returns the full name of the built-in tokenizer that name means, or "".
func builtIn(name string) string {
	if short := strings.TrimSuffix(strings.ToLower(name), "_base"); short == "o200k" || short == "cl100k" {
		return short + "_base"
	}
	return ""
}
