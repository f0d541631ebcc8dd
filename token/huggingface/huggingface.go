// Package huggingface counts with the tokenizer.json of an open model.
//
// It reads byte-level BPE (Llama 3, Qwen, DeepSeek, SmolLM, GPT-2) and BPE with
// byte fallback (Gemma, Llama 2). Counts equal those of Hugging Face's
// tokenizers library with add_special_tokens off and encode_special_tokens on:
// text that looks like a special token is ordinary text, while an added token
// that is not special, such as Qwen's <think>, is one token. Padding and
// truncation are not applied.
//
// A file that asks for anything that cannot be counted exactly is refused.
package huggingface

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/internal/engine"
)

// Load reads a tokenizer.json, given its path or that of its directory.
// The encoding's name is the path as given. Errors are those of [Parse].
func Load(path string) (*token.Encoding, error) {
	file := path
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		file = filepath.Join(path, "tokenizer.json")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parseFile(path, file, data)
}

// Parse makes an encoding with the given name from the content of a
// tokenizer.json, which it does not keep. An error starts with NAME:LINE:COLUMN
// where it has a place. If the file is sound but cannot be counted exactly, the
// error names the feature and wraps [errors.ErrUnsupported].
func Parse(name string, data []byte) (*token.Encoding, error) {
	return parseFile(name, name, data)
}

func parseFile(name, file string, data []byte) (*token.Encoding, error) {
	e, err := parse(name, data)
	if err != nil {
		return nil, &fileError{file, err}
	}
	return (*token.Encoding)(e), nil
}

func parse(name string, data []byte) (*engine.Engine, error) {
	root, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	model := root.Get("model")
	if err := checkModel(model); err != nil {
		return nil, err
	}
	rules, err := readRules(root)
	if err != nil {
		return nil, err
	}
	preparer, err := newPreparer(root.Get("added_tokens"), rules)
	if err != nil {
		return nil, err
	}
	splitter, vocabulary, err := readModel(model, rules)
	if err != nil {
		return nil, err
	}
	return engine.New(name, preparer, splitter, vocabulary), nil
}

func parseJSON(data []byte) (tape.Value, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return tape.Value{}, errors.New("the file is empty, so download it again")
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		return tape.Value{}, errors.New(`this is a Git LFS pointer; run "git lfs pull" to get the tokenizer itself`)
	case !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return tape.Value{}, errors.New("not a JSON object; use the model's tokenizer.json, not its tokenizer.model, merges or weights")
	}
	root, err := tape.ParseJSON(data, tape.ParseOptions{})
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok {
		at.Err = errors.New(at.Err.Error() + "; the file is damaged or cut short, so download it again")
	}
	return root, err
}

// isSet reports whether a member is present and not null.
func isSet(v tape.Value) bool { return v.Exists() && !v.Is(tape.Null) }

// flag returns a boolean member of an object, or its default.
func flag(object tape.Value, key string, otherwise bool) bool {
	if v := object.Get(key); v.Is(tape.Bool) {
		return string(v.Text()) == "true"
	}
	return otherwise
}
