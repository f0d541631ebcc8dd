package input

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// checkSound fails unless what was read is strict JSON: valid numbers, valid
// UTF-8 and no repeated key.
func checkSound(t *testing.T, data []byte, opts Options) {
	t.Helper()
	opts.Limits = tape.Limits{MaxBytes: 1 << 20, MaxExpansion: 1}
	doc, err := Parse("a", data, opts)
	if err != nil {
		if !strings.HasPrefix(err.Error(), "a:") {
			t.Fatalf("the error names no file: %v", err)
		}
		return
	}
	if _, err := tape.ParseJSON([]byte(doc.Root.String()), tape.ParseOptions{}); err != nil {
		t.Fatalf("read as %s: %s: %v", doc.Format, doc.Root, err)
	}
}

var csvSeeds = []string{
	"a,b\n1,\"x\"\"y\"\n", "sep=;\r\nTitle;\r\n;\r\na;b\r\n1.234,5;−1,5E+03\r\n\r\nnote",
	",a,a\n0,TRUE,n/a\n1,,1'234.5", "a\tb\n\"x\t1\u00a0234\n",
}

func FuzzCSV(f *testing.F) {
	for _, seed := range csvSeeds {
		f.Add([]byte(seed), false, int8(0), byte(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, lenient bool, header int8, decimal byte) {
		table := CSVOptions{HeaderLine: max(int(header%4), NoHeader), Decimal: "\x00.,"[decimal%3]}
		checkSound(t, data, Options{Format: "csv", Lenient: lenient, CSV: table})
	})
}

// Where encoding/csv accepts a text, our scanner finds the same cells.
func FuzzCSVScanner(f *testing.F) {
	for _, seed := range csvSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		peer := csv.NewReader(strings.NewReader(text))
		peer.FieldsPerRecord = -1
		records, err := peer.ReadAll()
		if err != nil || strings.Contains(text, "\r") {
			return
		}
		scanner := newCSVScanner([]byte(text), 0, ',')
		var row csvRow
		for _, record := range records {
			for text[scanner.offset] == '\n' {
				scanner.offset++
			}
			if err := scanner.line(&row); err != nil || len(row.cells) != len(record) {
				t.Fatalf("%d cells, %v; want %q", len(row.cells), err, record)
			}
			for i, cell := range row.cells {
				if !cell.quoted {
					record[i] = strings.Trim(record[i], " \t")
				}
				if string(cell.text) != record[i] {
					t.Fatalf("cell %q, want %q", cell.text, record[i])
				}
			}
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte("a: &x {b: [1, +.5e3, 0x1F, no]}\nc:\n  <<: [*x]\n  b: !!int '2'\n---\n- |\n  d\n"), false)
	f.Fuzz(func(t *testing.T, data []byte, lenient bool) {
		checkSound(t, data, Options{Format: "yaml", Lenient: lenient, Positions: true})
	})
}

func FuzzDetection(f *testing.F) {
	for _, seed := range append([]string{"```json\n{} []\n```", "a[2]: 1,2\rb: 3", "\xFF\xFE-\x00 \x00a\x00", "\x1F\x8B\x08"}, csvSeeds...) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkSound(t, data, Options{}) })
}
