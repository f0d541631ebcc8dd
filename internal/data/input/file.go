package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zstd"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// File is a user's file as a stream of UTF-8 without a byte-order mark.
// Reading it takes constant memory, and has no size limit.
type File struct {
	Name string // for messages: the path, or "stdin"

	opts   Options
	source *meter
	text   io.Reader
	plain  bool // the text is the source's own bytes, so its size is known
	packed bool // the source is compressed, and none of its text has been read
}

// NewFile reads r as a file with the given name.
func NewFile(name string, r io.Reader, opts Options) (*File, error) {
	opts.name = name
	f := &File{Name: name, opts: opts, source: &meter{r: r, total: sizeOf(r), report: opts.Progress}}
	if _, seeks := r.(io.Seeker); !seeks || f.source.total == 0 {
		f.source.replay = new(replay)
	}
	if err := f.openText(); err != nil {
		return nil, f.Explain(err)
	}
	return f, nil
}

func (f *File) openText() error {
	stored := bufio.NewReader(f.source)
	unpacked, err := unpack(stored)
	if err == nil {
		f.text, err = decode(unpacked, f.opts.Encoding)
	}
	f.plain, f.packed = f.text == io.Reader(stored), unpacked != stored
	return err
}

// Read implements io.Reader. It does not check that the text is valid UTF-8,
// since a reader of logs may want to skip one bad line.
func (f *File) Read(p []byte) (int, error) {
	f.packed, f.source.replay = false, nil
	n, err := f.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = f.Explain(err)
	}
	return n, err
}

// Checked returns the same stream, but failing where it is not valid UTF-8.
// [File.Explain] adds the file's name to that error.
func (f *File) Checked() io.Reader { return located(f, utf8Checker{}) }

// Explain turns an error met in reading f into an [*Error].
func (f *File) Explain(err error) error { return fileError(f.Name, err) }

// ReadAll returns all of the text, within the size limit, as valid UTF-8.
func (f *File) ReadAll() ([]byte, error) {
	text, err := f.readAll()
	if err != nil {
		return nil, f.Explain(err)
	}
	if offset, cause := tape.CheckUTF8(text); cause != nil {
		return nil, f.Explain(tape.ErrorAt(text, offset, cause))
	}
	return text, nil
}

func (f *File) readAll() ([]byte, error) {
	switch {
	case f.packed:
		return f.readPacked()
	case f.plain:
		return f.opts.ReadAll(nil, sized{f, f.source.total})
	}
	return f.opts.ReadAll(nil, f)
}

// sized lets [tape.Limits.ReadAll] allocate once, and refuse before reading.
type sized struct {
	io.Reader
	size int64
}

func (s sized) Len() int { return int(s.size) }

func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case *bytes.Reader:
		return int64(r.Len())
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

// meter reports progress through the bytes as they are stored.
type meter struct {
	r           io.Reader
	done, total int64
	report      func(done, total int64)
	err         error   // kept, since a terminal reports its end only once
	replay      *replay // while a source that cannot seek may have to be read again
}

func (m *meter) Read(p []byte) (int, error) {
	const step = 4 << 20
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.r.Read(p[:min(len(p), step)])
	if m.replay != nil {
		m.replay.keep(p[:n])
	}
	m.done, m.err = m.done+int64(n), err
	if m.report != nil {
		m.report(m.done, m.total)
	}
	return n, err
}

// foreignFiles are what people take for text files, by their first bytes.
var foreignFiles = []struct{ magic, advice string }{
	{"PK\x03\x04", "a ZIP archive or an Excel workbook; unpack it, or save the sheet as CSV"},
	{"\xD0\xCF\x11\xE0", "an Excel 97-2003 workbook or another Office file; save the sheet as CSV"},
	{"\xFD7zXZ", "compressed with xz; pipe it through xz -dc"},
	{"BZh91AY&SY", "compressed with bzip2; pipe it through bzip2 -dc"},
	{"PAR1\x15", "a Parquet file; export it as JSON Lines or CSV"},
	{"SQLite format 3\x00", "a SQLite database; export a table with sqlite3 -json"},
}

// packings are the kinds of compression that are undone, by their first bytes.
var packings = []struct {
	name, magic string
	open        func(io.Reader) (io.Reader, error)
}{
	{"gzip", "\x1F\x8B", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"Zstandard", "\x28\xB5\x2F\xFD", func(r io.Reader) (io.Reader, error) {
		// With no goroutines it needs no closing. The window is the most that zstd -d takes.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	}},
}

// unpack undoes compression, and refuses files that are not text.
func unpack(r *bufio.Reader) (*bufio.Reader, error) {
	head, err := peek(r)
	for _, packing := range packings {
		if err == nil && bytes.HasPrefix(head, []byte(packing.magic)) {
			u := unpacker{name: packing.name}
			if u.r, err = packing.open(r); err != nil {
				return nil, u.damaged(err)
			}
			r = bufio.NewReader(u)
			head, err = peek(r)
		}
	}
	for _, kind := range foreignFiles {
		if bytes.HasPrefix(head, []byte(kind.magic)) {
			return nil, errors.New("this is not text: it is " + kind.advice)
		}
	}
	return r, err
}

// peek returns the first bytes, enough to know any mark by.
func peek(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(16)
	if err == io.EOF {
		err = nil
	}
	return head, err
}

type unpacker struct {
	name string
	r    io.Reader
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = u.damaged(err)
	}
	return n, err
}

func (u unpacker) damaged(err error) error {
	return fmt.Errorf("the %s data is damaged or cut short (%w)", u.name, err)
}
