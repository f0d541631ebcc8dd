package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func TestLongPackedLineIsMeasuredBeforeItIsGivenOut(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs megabytes of input")
	}
	const mebibyte = 1 << 20
	pack := func(text string, times int) []byte {
		var member bytes.Buffer
		packer := gzip.NewWriter(&member)
		if _, err := io.WriteString(packer, text); errors.Join(err, packer.Close()) != nil {
			t.Fatal("could not pack")
		}
		return bytes.Repeat(member.Bytes(), times)
	}
	read := func(parts ...[]byte) (string, error) {
		f, err := NewFile("a.toon.gz", bytes.NewBuffer(slices.Concat(parts...)), Options{Limits: tape.Limits{MaxBytes: 30 * mebibyte}})
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(f.ByLines())
		return string(text), err
	}
	part := strings.Repeat("0123456789abcdef", mebibyte/16)
	long := strings.Repeat(part, 18)
	if text, err := read(pack(part, 18), pack("\nb\n", 1), pack(part, 18)); err != nil || text != long+"\nb\n"+long {
		t.Errorf("within the limit, read %d bytes: %v", len(text), err)
	}
	text, err := read(pack("a\nb\n", 1), pack(part, 40))
	if !errors.Is(err, tape.ErrSize) || !strings.HasPrefix(err.Error(), "line 3,") || len(text) > 18*mebibyte {
		t.Errorf("past the limit, read %d bytes: %v", len(text), err)
	}
}
