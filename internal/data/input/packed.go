package input

import (
	"bytes"
	"io"
)

// unpackedOnTrust is how much of a compressed file's text is held before its size is known.
const unpackedOnTrust = 16 << 20

// readPacked returns all the text of a compressed file. A small one can unpack to
// any size, so a long text is measured first, and unpacked again only if it fits.
func (f *File) readPacked() ([]byte, error) {
	head, err := f.opts.ReadAll(nil, io.LimitReader(f.text, unpackedOnTrust))
	if err != nil || len(head) < unpackedOnTrust {
		return head, err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(f.text, int64(f.opts.Bytes()-len(head))+1))
	if err != nil {
		return nil, err
	}
	if rest > int64(f.opts.Bytes()-unpackedOnTrust) {
		return nil, f.opts.SizeError()
	}
	if err := f.source.rewind(); err != nil {
		return nil, err
	}
	if err := f.openText(); err != nil {
		return nil, err
	}
	return f.opts.ReadAll(nil, sized{f.text, unpackedOnTrust + rest})
}

// A replay keeps what has been read from a source that cannot seek.
type replay []io.Reader

func (r *replay) keep(part []byte) { *r = append(*r, bytes.NewReader(bytes.Clone(part))) }

// rewind starts the source again, once it has been read to its end.
func (m *meter) rewind() (err error) {
	if m.replay != nil {
		m.r, m.replay = io.MultiReader(*m.replay...), nil
	} else {
		_, err = m.r.(io.Seeker).Seek(-m.done, io.SeekCurrent)
	}
	m.done, m.err = 0, nil
	return err
}
