// Package format writes a document in every notation that tokpare measures.
//
// A notation is one entry in the registry below; commands, reports and
// experiments range over [All] and assume nothing about what is in it.
// Reading is the job of package input.
package format

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// Baseline is the ID of the format against which every saving is quoted.
const Baseline = "json-compact"

// Format is one notation. It is safe to share between goroutines.
type Format struct {
	ID     string
	Primer string // one line that tells a model how to read it
	Fence  string // the language of a Markdown code fence
	// Caveat says why the format is measured but never advised, as a phrase
	// that follows its ID. It is empty for a lossless format that we read back.
	Caveat string
	// Advantage says why the format can beat compact JSON, as a clause that
	// follows "because". A verdict quotes it.
	Advantage string

	write func(out *tape.Output, v tape.Value, opts Options) error
}

// Options adjusts a format's layout. The zero value is what compare measures.
type Options struct {
	Indent   int           // spaces per level in formats that indent; 0 means 2
	Formulas *FormulaGuard // if set, CSV is made safe to open in a spreadsheet
}

// UnfitError says why a format cannot hold a document.
type UnfitError struct {
	Format string
	Reason string
}

func (e *UnfitError) Error() string {
	return e.Format + " cannot hold this data: " + e.Reason
}

const (
	toonPrimer    = "TOON: indented key: value lines; name[N]{a,b}: opens a table of N rows with those columns"
	toonAdvantage = "it needs few quotes and brackets, and writes a table's keys once"
)

var compact = &Format{ID: Baseline, Fence: "json", write: writeCompactJSON, Primer: "JSON."}

var registry = []*Format{
	{ID: "json", Fence: "json", write: writeJSON, Primer: "JSON."},
	compact,
	{ID: "toon", Fence: "toon", write: toonWriter(','), Advantage: toonAdvantage, Primer: toonPrimer + "."},
	{
		ID: "toon-tab", Fence: "toon", write: toonWriter('\t'), Advantage: toonAdvantage,
		Primer: toonPrimer + ", separated by tabs.",
	},
	{
		ID: "toon-pipe", Fence: "toon", write: toonWriter('|'), Advantage: toonAdvantage,
		Primer: toonPrimer + ", separated by |.",
	},
	{
		ID: "toon-flat", Fence: "toon", write: writeFlatTOON, Caveat: "loses nesting",
		Primer: toonPrimer + "; the key a.b is field b of object a.",
	},
	dense("dense", densecodec.EncodeOptions{}),
	{
		ID: "tron", Fence: "tron", write: writeTRON, Caveat: "is not read back",
		Primer: `TRON: JSON in which, after "class A: x,y", A(1,2) stands for {"x":1,"y":2}.`,
	},
	{ID: "yaml", Fence: "yaml", write: writeYAML, Advantage: "it needs few quotes and brackets", Primer: "YAML."},
	{
		ID: "xml", Fence: "xml", write: writeXML, Caveat: "loses types",
		Primer: "XML: one element per field; an element that repeats is a list.",
	},
	{
		ID: "csv", Fence: "csv", write: writeCSV, Caveat: "loses types",
		Primer: "CSV: a header row, then one row per record.",
	},
}

// variants can be chosen by ID, but are measured only on request.
var variants = []*Format{
	dense("dense-no-refs", densecodec.EncodeOptions{NoReferences: true}),
	dense("dense-no-templates", densecodec.EncodeOptions{NoTemplates: true}),
	dense("dense-basic", densecodec.EncodeOptions{NoReferences: true, NoTemplates: true}),
}

func dense(id string, opts densecodec.EncodeOptions) *Format {
	return &Format{
		ID: id, Fence: "dense", Primer: "dense: JSON, or a shorter form of it that its first line explains.",
		Advantage: "it writes keys, and values that repeat, only once",
		write: func(out *tape.Output, v tape.Value, _ Options) error {
			densecodec.Encode(out, v, opts)
			return nil
		},
	}
}

// All returns every format but the variants of dense, in the order of the
// documentation. Callers must not modify it.
func All() []*Format { return registry }

// Advisable returns the formats that a verdict, a report or a policy that asks
// for the smallest chooses from: the lossless ones, compact JSON first. Indented
// JSON is lossless too, but it is never the cheapest.
var Advisable = sync.OnceValue(func() []*Format {
	formats := []*Format{compact}
	for _, f := range registry {
		if f.Lossless() && !f.IsJSON() {
			formats = append(formats, f)
		}
	}
	return formats
})

// Compact returns the [Baseline] format.
func Compact() *Format { return compact }

// IDs returns every ID that [Lookup] knows.
func IDs() []string {
	var ids []string
	for _, f := range slices.Concat(registry, variants) {
		ids = append(ids, f.ID)
	}
	return ids
}

// Lookup returns the format with an ID. Its error lists the IDs that exist.
func Lookup(id string) (*Format, error) {
	for _, f := range slices.Concat(registry, variants) {
		if f.ID == id {
			return f, nil
		}
	}
	return nil, fmt.Errorf("unknown format %q; use one of %s", id, strings.Join(IDs(), ", "))
}

// Lossless reports whether the format keeps all of the data and is read back,
// which is what a verdict or a recommendation requires.
func (f *Format) Lossless() bool { return f.Caveat == "" }

// IsJSON reports whether the format is JSON, however it is laid out.
func (f *Format) IsJSON() bool { return f.Fence == compact.Fence }

// Write adds v to out with no final newline, and leaves flushing to the caller.
// Its only error is an *[UnfitError], which comes before anything is written.
func (f *Format) Write(out *tape.Output, v tape.Value, opts Options) error {
	if opts.Indent <= 0 {
		opts.Indent = 2
	}
	if err := f.write(out, v, opts); err != nil {
		return &UnfitError{Format: f.ID, Reason: err.Error()}
	}
	return nil
}

// Append is [Format.Write] into a slice, with the default options.
func (f *Format) Append(dst []byte, v tape.Value) ([]byte, error) {
	out := tape.Output{Buf: dst}
	err := f.Write(&out, v, Options{})
	return out.Buf, err
}

func writeJSON(out *tape.Output, v tape.Value, opts Options) error {
	w := tape.JSONWriter{Output: *out, Indent: opts.Indent}
	tape.Emit(&w, v)
	*out = w.Output
	return nil
}

func writeCompactJSON(out *tape.Output, v tape.Value, _ Options) error {
	if out.W != nil {
		return writeJSON(out, v, Options{}) // slower, but it spills as it goes
	}
	out.Buf = tape.AppendJSON(out.Buf, v)
	return nil
}

func toonWriter(delimiter byte) func(*tape.Output, tape.Value, Options) error {
	return func(out *tape.Output, v tape.Value, opts Options) error {
		tooncodec.Encode(out, v, tooncodec.EncodeOptions{Indent: opts.Indent, Delimiter: delimiter})
		return nil
	}
}

// place names a value in a reason.
func place(v tape.Value) string {
	if path := v.Path(); path != "" {
		return path
	}
	return "the document"
}
