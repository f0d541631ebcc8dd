package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

func runConvert(t *testing.T, stdin io.Reader, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, messages bytes.Buffer
	status = Run(t.Context(), append([]string{"convert"}, args...), Streams{stdin, &out, &messages})
	return status, out.String(), messages.String()
}

func TestConvertCodecCases(t *testing.T) {
	var cases []struct {
		ID, Kind, Input, Want string
		Args                  []string
	}
	if err := json.Unmarshal(testenv.ReadShared(t, "data", "cases.json"), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if strings.HasPrefix(c.Kind, "repair") {
			continue
		}
		t.Run(c.ID, func(t *testing.T) {
			status, stdout, stderr := runConvert(t, strings.NewReader(c.Input), c.Args...)
			if c.Kind == "decode-error" {
				if status != statusFailed || stdout != "" || !strings.HasPrefix(stderr, "tokpare: stdin:"+c.Want+":") {
					t.Errorf("status %d, %q, %q; want an error on line %s", status, stdout, stderr, c.Want)
				}
				return
			}
			want := bytes.NewBufferString(c.Want)
			if c.Kind == "decode" {
				want.Reset()
				if err := json.Indent(want, []byte(c.Want), "", "  "); err != nil {
					t.Fatal(err)
				}
			}
			if status != statusDone || stdout != want.String()+"\n" || stderr != "" {
				t.Errorf("status %d, %q, %q; want %q", status, stdout, stderr, want)
			}
		})
	}
}

func TestConvertStreamsTOON(t *testing.T) {
	rows := strings.NewReader("[99999]{a}:\n" + strings.Repeat("  x\n", 50_000))
	cut := iotest.ErrReader(errors.New("the line went dead"))
	status, stdout, stderr := runConvert(t, io.MultiReader(rows, cut), "-d", "--max-size", "100kB")
	if status != statusFailed || len(stdout) < 500_000 || stderr != "tokpare: stdin: the line went dead\n" {
		t.Errorf("status %d after %d bytes: %s", status, len(stdout), stderr)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int{
		"4096": 4096, "500MB": 500e6, "1.5 GiB": 3 << 29, "2k": 2000, "9GB": 1<<31 - 1,
		"": 0, "0": 0, "-1": 0, "MB": 0, "1TB": 0, "1ik": 0, "NaN": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("parseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}
