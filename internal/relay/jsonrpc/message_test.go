package jsonrpc

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

func TestLongLinesShareNoMemory(t *testing.T) {
	want := []string{strings.Repeat("a", 3*partBytes) + "\n", strings.Repeat("b", (spareParts+2)*partBytes) + "\n", strings.Repeat("c", partBytes)}
	lines := NewLineReader(strings.NewReader(strings.Join(want, "")), 1<<30)
	var got [3]rawjson.Value
	for i := range got {
		got[i], _, _ = lines.Next()
	}
	for i := range got {
		if string(got[i]) != want[i] {
			t.Errorf("line %d has %d bytes, and starts %.10q", i+1, len(got[i]), got[i])
		}
	}
}

func TestLinesOverTheLimitComeInParts(t *testing.T) {
	text := "a\r\n" + strings.Repeat("x", 300_000) + "\nb\nc"
	var all, wholes []byte
	for lines := NewLineReader(iotest.HalfReader(strings.NewReader(text)), 100_000); ; {
		line, whole, err := lines.Next()
		if all = append(all, line...); whole {
			wholes = append(wholes, line...)
		}
		if err != nil {
			break
		}
	}
	if string(all) != text || string(wholes) != "a\r\nb\nc" {
		t.Errorf("%d bytes, of which whole: %.40q", len(all), wholes)
	}
}
