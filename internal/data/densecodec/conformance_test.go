package densecodec_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A conformanceCase is a text and either its JSON or its fault. docs/cut/dense-spec.md describes the files.
type conformanceCase struct {
	Name, Dense, JSON string
	Line, Column      int
	Message           string
}

func loadCases(tb testing.TB, names ...string) (all []conformanceCase) {
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join("..", "..", "..", "dense", "testdata", "v1", name+".json"))
		var cases []conformanceCase
		if err := errors.Join(err, json.Unmarshal(data, &cases)); err != nil {
			tb.Fatal(err)
		}
		all = append(all, cases...)
	}
	return all
}

func TestConformingTexts(t *testing.T) {
	for _, c := range loadCases(t, "decode") {
		t.Run(c.Name, func(t *testing.T) {
			want := parseJSON(t, []byte(c.JSON))
			decodesTo(t, []byte(c.Dense), want)
			decodesTo(t, []byte(strings.ReplaceAll(c.Dense+"\n", "\n", "\r\n")), want)
			roundTrip(t, want, densecodec.EncodeOptions{})
		})
	}
}

func TestFaultyTexts(t *testing.T) {
	for _, c := range loadCases(t, "errors") {
		_, err := densecodec.Parse([]byte(c.Dense), densecodec.DecodeOptions{})
		syntax, ok := errors.AsType[*tape.SyntaxError](err)
		if !ok || syntax.Line != c.Line || syntax.Column != c.Column || !strings.Contains(err.Error(), c.Message) {
			t.Errorf("%s: got %v, want line %d, column %d: %s", c.Name, err, c.Line, c.Column, c.Message)
		}
	}
}

func TestTheSpecificationsExample(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "cut", "dense-spec.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(page), "```")
	decodesTo(t, []byte(strings.TrimPrefix(blocks[1], "text")), parseJSON(t, []byte(strings.TrimPrefix(blocks[3], "json"))))
}
