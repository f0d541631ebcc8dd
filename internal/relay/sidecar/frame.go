package sidecar

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
)

// maxFrameBytes bounds the parts of a frame together. The libraries check it too.
const maxFrameBytes = 1 << 30

// A frame is a request or its reply. On the wire it is five little-endian uint32s,
// which are the ID and each part's length, and then the parts. Only the head is
// parsed here, so data is never escaped or copied on its way.
type frame struct {
	id        uint32
	head      []byte // a JSON object
	arguments []byte // JSON: a call's arguments, or a reply's schema
	body      []byte
	held      []byte // the entry for the handle that the head names
}

func (f *frame) parts() [4]*[]byte { return [4]*[]byte{&f.head, &f.arguments, &f.body, &f.held} }

// readFrame returns [io.EOF] only between frames.
func readFrame(r io.Reader) (f frame, err error) {
	var prefix [5]uint32
	if err := binary.Read(r, binary.LittleEndian, prefix[:]); err != nil {
		return f, err
	}
	var size uint64
	for _, length := range prefix[1:] {
		size += uint64(length)
	}
	if size > maxFrameBytes {
		return f, fmt.Errorf("a request of %d bytes is over the limit of %d", size, maxFrameBytes)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return f, fmt.Errorf("a request was cut short: %v", err)
	}
	f.id = prefix[0]
	for i, part := range f.parts() {
		if length := prefix[i+1]; length > 0 {
			*part, data = data[:length:length], data[length:]
		}
	}
	return f, nil
}

func (f *frame) write(w *bufio.Writer) error {
	prefix := binary.LittleEndian.AppendUint32(w.AvailableBuffer(), f.id)
	for _, part := range f.parts() {
		prefix = binary.LittleEndian.AppendUint32(prefix, uint32(len(*part)))
	}
	_, _ = w.Write(prefix) // Flush reports the first error
	for _, part := range f.parts() {
		_, _ = w.Write(*part)
	}
	return w.Flush()
}
