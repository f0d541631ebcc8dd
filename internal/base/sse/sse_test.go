package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestReaderKeepsEveryByte(t *testing.T) {
	long := "data: " + strings.Repeat("x", 100_000) + "\n\n"
	whole := []string{": keep-alive\n", "id: 1\r\ndata: a\r\n\r\n", "data: b\n: inside\n\n"}
	stream := whole[0] + whole[1] + long + whole[2] + "data: cut sh"
	var all strings.Builder
	var got []string
	for r := NewReader(strings.NewReader(stream), 100); ; {
		event, isWhole, err := r.Next()
		all.Write(event)
		if isWhole {
			got = append(got, string(event))
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, whole) || all.String() != stream {
		t.Errorf("read %d of %d bytes, and these whole events: %.40q", all.Len(), len(stream), got)
	}
}

func TestField(t *testing.T) {
	event := Event("\ufeffid:7\r\ndata: a\r\n: data\r\ndata:  b\r\n\r\n")
	for name, want := range map[string]string{"id": "7", "data": "a\n b", "retry": ""} {
		if got := event.Field(name); string(got) != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestWithDataKeepsTheOtherLines(t *testing.T) {
	got := Event("id: 7\ndata: a\nretry: 5\ndata: b\n\n").WithData([]byte("x\ny"))
	if want := "id: 7\ndata: x\ndata: y\nretry: 5\n\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
