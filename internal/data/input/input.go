// Package input reads files as people save them. It is the one layer through
// which every command reads its user's files.
//
// It has two levels. [NewFile] gives a [File]: a stream of UTF-8, whatever
// compression, byte-order mark or encoding the bytes had. [File.Parse] reads
// that text as a document, in the format that the user, the file's extension
// or its content names. [Load] and [Parse] are the short ways.
//
// Untidiness with one meaning is accepted. Where a file could mean two things,
// the [Error] names the place, the cause and the flag that settles it.
package input

import (
	"bytes"
	"errors"
	"os"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/settings"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Options adjusts reading. The zero value detects everything and is strict.
type Options struct {
	tape.Limits
	Format    string // one of [Formats]; by default the extension decides, then the content
	Encoding  string // of text without a byte-order mark; by default UTF-8 or UTF-16
	Lenient   bool   // a repeated key takes its last value, and TOON is read in non-strict mode
	Positions bool   // record each value's line and column, in YAML and TOON
	Indent    int    // spaces per level in TOON; by default, as in its first indented line
	CSV       CSVOptions

	Progress func(done, total int64) // told of the bytes read so far; total is 0 if unknown
	Warn     func(message string)    // told of what was left out, such as a title above a table
	Names    remedy.Names            // of the settings that a warning advises

	name string // of the file, for warnings
}

func (o Options) warn(doubt error) {
	if o.Warn != nil {
		o.Warn(o.Names.Word(&Error{o.name, doubt}).Error())
	}
}

// Document is a parsed file.
type Document struct {
	Name   string // for messages: the path, or "stdin"
	Format string // one of [Formats]
	Text   []byte // as UTF-8; Root may point into it
	Root   tape.Value
}

// Load reads the document at a path.
func Load(path string, opts Options) (Document, error) { return readFile(path, opts, (*File).Parse) }

// LoadSettings reads a file of settings, such as a policy.
func LoadSettings(path string) (*settings.File, error) {
	text, err := readFile(path, Options{}, (*File).ReadAll)
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok {
		at.Err = errors.New(at.Err.Error()) // or the message would offer remedies that apply to data files only
	}
	if err != nil {
		return nil, err
	}
	text, _ = unfence(useLineFeeds(text))
	return settings.Parse(path, text)
}

func readFile[T any](path string, opts Options, as func(*File) (T, error)) (none T, err error) {
	if path == "" || path == "-" {
		return none, &Error{"stdin", errors.New("standard input cannot be used here; name a file")}
	}
	source, err := os.Open(path)
	if err != nil {
		return none, fileError(path, err)
	}
	defer source.Close()
	f, err := NewFile(path, source, opts)
	if err != nil {
		return none, err
	}
	return as(f)
}

// Parse reads a document from the bytes of a file with the given name.
func Parse(name string, data []byte, opts Options) (Document, error) {
	f, err := NewFile(name, bytes.NewReader(data), opts)
	if err != nil {
		return Document{}, err
	}
	return f.Parse()
}
