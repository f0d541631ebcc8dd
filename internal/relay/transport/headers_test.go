package transport

import (
	"bytes"
	"strings"
	"testing"
)

func TestALongLineIsWrittenWithoutACopy(t *testing.T) {
	long := `"` + strings.Repeat("a", 1<<20) + `"`
	var out bytes.Buffer
	for _, message := range []string{"{}", " " + long + "\n", "[\r" + long + "]", "[\n" + long + "]"} {
		out.Reset()
		if err := writeLine(&out, []byte(message)); err != nil || !bytes.Equal(out.Bytes(), asLine([]byte(message))) {
			t.Errorf("%.9q became %.9q, %v", message, out.Bytes(), err)
		}
	}
	var first firstWrite
	if message := []byte(long); writeLine(&first, message) != nil || &first[0] != &message[0] {
		t.Error("the message was copied")
	}
}

type firstWrite []byte

func (w *firstWrite) Write(p []byte) (int, error) {
	if *w == nil {
		*w = p
	}
	return len(p), nil
}
