package input

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/yamlcodec"
)

// A reader turns one format's text, which is valid UTF-8, into a document.
type reader struct {
	id         string
	aliases    []string // the IDs under which the format is written
	extensions []string
	parse      func(text []byte, opts Options) (tape.Value, error)
	resembles  func(text []byte) bool // whether to try it on unnamed text that is not JSON
}

// readers has one entry for each format.
var readers = []reader{
	{id: "json", aliases: []string{"json-compact"}, extensions: []string{".json", ".jsonc", ".geojson", ".har"}, parse: parseJSON},
	{id: "jsonl", aliases: []string{"ndjson"}, extensions: []string{".jsonl", ".ndjson"}, parse: parseJSONLines},
	{id: "toon", aliases: []string{"toon-tab", "toon-pipe"}, extensions: []string{".toon"}, parse: parseTOON, resembles: resemblesTOON},
	{
		id: "dense", aliases: []string{"dense-no-refs", "dense-no-templates", "dense-basic"}, extensions: []string{".dense"},
		parse: parseDense,
	},
	{id: "yaml", aliases: []string{"yml"}, extensions: []string{".yaml", ".yml"}, parse: parseYAML, resembles: resemblesYAML},
	{id: "csv", extensions: []string{".csv"}, parse: parseCSV, resembles: resemblesTable},
	{id: "tsv", extensions: []string{".tsv", ".tab"}, parse: parseTSV},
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
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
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
	text, language := unfence(useLineFeeds(text))
	doc := Document{Name: f.Name, Format: cmp.Or(f.Format(), FormatOf("."+language)), Text: text}
	if doc.Format == "" {
		doc.Format, doc.Root, err = parseByContent(text, f.opts)
		return doc, f.Explain(err)
	}
	r, err := readerFor(doc.Format)
	if err == nil {
		doc.Root, err = r.parse(text, f.opts)
	}
	if err != nil && f.opts.Format == "" {
		err = suspectName(err, text, f.opts)
	}
	return doc, f.Explain(err)
}

// Format returns the format that the options or the extension name, or "" if
// the content will have to decide.
func (f *File) Format() string {
	if r, err := readerFor(f.opts.Format); err == nil {
		return r.id
	}
	return cmp.Or(f.opts.Format, FormatOf(f.Name))
}

func endsLinesInCR(text []byte) bool {
	return bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0
}

// useLineFeeds converts a text whose lines all end in CR, as Excel for Mac saves them.
func useLineFeeds(text []byte) []byte {
	if !endsLinesInCR(text) {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

func parseYAML(text []byte, opts Options) (tape.Value, error) {
	return yamlcodec.Decode(text, yamlcodec.Options{Limits: opts.Limits, Lenient: opts.Lenient, Positions: opts.Positions})
}
