package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func TestLongGzipIsMeasuredBeforeItIsHeld(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs megabytes of input")
	}
	const mebibyte = 1 << 20
	part := bytes.Repeat([]byte("0123456789abcde\n"), mebibyte/16)
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	if _, err := packer.Write(part); errors.Join(err, packer.Close()) != nil {
		t.Fatal("could not pack")
	}
	for name, source := range map[string]func([]byte) io.Reader{
		"file": func(data []byte) io.Reader { return bytes.NewReader(data) },
		"pipe": func(data []byte) io.Reader { return bytes.NewBuffer(data) },
	} {
		readAll := func(parts, limit int) ([]byte, error) {
			f, err := NewFile("a.gz", source(bytes.Repeat(member.Bytes(), parts)), Options{Limits: tape.Limits{MaxBytes: limit * mebibyte}})
			if err != nil {
				t.Fatal(err)
			}
			return f.ReadAll()
		}
		if text, err := readAll(20, 20); err != nil || !bytes.Equal(text, bytes.Repeat(part, 20)) {
			t.Errorf("%s: at the limit, read %d bytes: %v", name, len(text), err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll(201, 200)
		runtime.ReadMemStats(&after)
		if taken := (after.TotalAlloc - before.TotalAlloc) / mebibyte; !errors.Is(err, tape.ErrSize) || taken > 50 {
			t.Errorf("%s: past the limit, took %d MiB: %v", name, taken, err)
		}
	}
}
