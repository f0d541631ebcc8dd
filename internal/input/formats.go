package input

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/tape"
)

// A reader turns one format's text, which is valid UTF-8, into a document.
type reader struct {
	id         string
	aliases    []string // the IDs under which the format is written
	extensions []string
	parse      func(text []byte, opts Options) (tape.Value, error)
}

// readers has one entry for each format.
var readers = []reader{
	{id: "json", aliases: []string{"json-compact"}, extensions: []string{".json", ".jsonc", ".geojson", ".har"}, parse: parseJSON},
	{id: "jsonl", aliases: []string{"ndjson"}, extensions: []string{".jsonl", ".ndjson"}, parse: parseJSONLines},
}

// Formats returns the IDs of the formats that can be read.
func Formats() []string {
	ids := make([]string, len(readers))
	for i, r := range readers {
		ids[i] = r.id
	}
	return ids
}

// CheckFormat reports whether [Options.Format] may be set to id.
func CheckFormat(id string) error {
	_, err := readerFor(id)
	return err
}

func readerFor(id string) (reader, error) {
	for _, r := range readers {
		if r.id == strings.ToLower(id) || slices.Contains(r.aliases, strings.ToLower(id)) {
			return r, nil
		}
	}
	return reader{}, fmt.Errorf("cannot read the format %q; choose from %s", id, strings.Join(Formats(), ", "))
}

// FormatOf returns the format that a file's extension names, or "".
func FormatOf(path string) string {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	for _, r := range readers {
		if slices.Contains(r.extensions, extension) {
			return r.id
		}
	}
	return ""
}

// Parse reads all of f as one document.
func (f *File) Parse() (Document, error) {
	text, err := f.ReadAll()
	if err != nil {
		return Document{}, err
	}
	id := f.opts.Format
	if id == "" {
		id = FormatOf(f.Name)
	}
	if id == "" {
		id = "json"
	}
	r, err := readerFor(id)
	if err != nil {
		return Document{}, f.Explain(err)
	}
	root, err := r.parse(text, f.opts)
	return Document{f.Name, r.id, text, root}, f.Explain(err)
}
