package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// TestReportedFaults runs inputs that are modelled on public reports of other tools' faults.
func TestReportedFaults(t *testing.T) {
	var cases []struct {
		Kind, Stdin string
		Args        []string
		Files       map[string]string
		Expect      struct {
			JSON          json.RawMessage
			Stdout, Fails string
		}
	}
	if err := json.Unmarshal(testenv.ReadShared(t, "data", "faults.json"), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Kind, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for name, content := range c.Files {
				if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var stdout, stderr bytes.Buffer
			status := Run(t.Context(), c.Args, Streams{strings.NewReader(c.Stdin), &stdout, &stderr})
			var right bool
			switch {
			case c.Expect.Fails != "":
				right = status == 1 && stdout.Len() == 0 && regexp.MustCompile(c.Expect.Fails).Match(stderr.Bytes())
			case c.Expect.JSON != nil:
				right = status == 0 && tape.Equal(testgen.Parse(t, stdout.String()), testgen.Parse(t, string(c.Expect.JSON)))
			default:
				right = status == 0 && regexp.MustCompile(c.Expect.Stdout).Match(stdout.Bytes())
			}
			if !right {
				t.Errorf("status %d; want %s%s%s\n%s%s", status, c.Expect.JSON, c.Expect.Stdout, c.Expect.Fails, &stdout, &stderr)
			}
		})
	}
}
