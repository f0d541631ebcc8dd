//go:build peers

package cli

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

var megabytes = flag.Int("megabytes", 5, "the size of the large files in BenchmarkRatioConvert")

// commandLines returns the commands that should be interchangeable.
func commandLines(tb testing.TB) (ours, reference []string) {
	tb.Helper()
	return []string{testenv.Binary(tb), "convert"},
		[]string{"node", testenv.Peer(tb, "toon", "node_modules", "@toon-format", "cli", "bin", "toon.mjs")}
}

func commandIn(tb testing.TB, dir string, line []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(tb.Context(), line[0], append(append([]string{}, line[1:]...), args...)...)
	cmd.Dir = dir
	return cmd
}

func writeInto(tb testing.TB, dir, name string, data []byte) {
	tb.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
		tb.Fatal(err)
	}
}

// A script sees whether the command failed, its stdout and the file it wrote.
func TestPeerConvertIsADropIn(t *testing.T) {
	const (
		json = `{"a":{"b":[1,2.50]},"rows":[{"x":"p,q","y":null},{"x":"r|s","y":true}],"e":[],"é":"\n"}`
		toon = "a:\n  b[2]: 1,2.50\nrows[2|]{x|y}:\n  p,q|null\n  r|true\ne: []\no:\n"
	)
	files := map[string]string{
		"a.json": json, "a.txt": json, "json.toon": json, "a.toon": toon, "toon.json": toon,
		"wide.toon": strings.ReplaceAll(toon, "  ", "    "), "miscounted.toon": "a[1]: 1,2",
		"repos.json": string(testenv.ReadShared(t, "data", "published", "github-repos.json")),
		"pods.json":  string(testenv.ReadShared(t, "data", "payloads", "k8s-pods.json")),
	}
	ours, reference := commandLines(t)
	for _, c := range []struct{ args, stdin string }{
		{args: "a.json"}, {args: "a.txt"}, {args: "a.toon"}, {args: "repos.json"}, {args: "pods.json"},
		{args: "-e json.toon"}, {args: "toon.json -d"}, {args: "--encode --decode a.json"},
		{stdin: json}, {args: "-", stdin: json}, {args: "--decode", stdin: toon},
		{stdin: "{}"}, {stdin: `"a"`}, {stdin: ""}, {args: "-d", stdin: ""}, {stdin: "{"}, {stdin: "some words"},
		{args: "a.json -o out"}, {args: "a.toon --output=out"}, {args: "a.json -o out --stats"},
		{args: "a.json --stats --verbose"}, {args: "a.toon --stats"},
		{args: "a.json --delimiter |"}, {args: "a.json --delimiter=\t"}, {args: "a.json --delimiter ,"},
		{args: "a.json --delimiter ;"}, {args: "a.toon --delimiter |"},
		{args: "a.json --indent 4"}, {args: "a.json --indent=0"}, {args: "a.json --indent -1"},
		{args: "a.json --indent= --delimiter= --output="},
		{args: "wide.toon --indent 4"}, {args: "wide.toon"}, {args: "miscounted.toon --indent 0 --no-strict"},
		{args: "miscounted.toon"}, {args: "miscounted.toon --strict"}, {args: "miscounted.toon --no-strict"},
		{args: "miscounted.toon --strict=false"}, {args: "miscounted.toon --no-strict --strict"},
		{args: "absent.json"}, {args: "a.json a.toon"}, {args: "a.json --nonesuch"},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			observe := func(line []string) string {
				dir := t.TempDir()
				for name, text := range files {
					writeInto(t, dir, name, []byte(text))
				}
				cmd := commandIn(t, dir, line, strings.FieldsFunc(c.args, func(r rune) bool { return r == ' ' })...)
				cmd.Stdin = strings.NewReader(c.stdin)
				stdout, err := cmd.Output()
				if err != nil {
					return "failure"
				}
				written, _ := os.ReadFile(filepath.Join(dir, "out")) // most write none
				return "stdout:\n" + string(stdout) + "file:\n" + string(written)
			}
			if got, want := observe(ours), observe(reference); got != want {
				t.Errorf("with %q on stdin, got %.500s\nwant %.500s", c.stdin, got, want)
			}
		})
	}
}

// BenchmarkRatioConvert times whole processes that convert a table from a file
// to stdout, and reports the peak memory of each.
func BenchmarkRatioConvert(b *testing.B) {
	const jsonRow, toonRow = 133, 67 // bytes, roughly
	ours, reference := commandLines(b)
	for _, c := range []struct {
		name, file string
		rows       int
	}{
		{"encode-1KB", "a.json", 1000 / jsonRow},
		{"decode-1KB", "a.toon", 1000 / toonRow},
		{"encode-large", "a.json", *megabytes * 1e6 / jsonRow},
		{"decode-large", "a.toon", *megabytes * 1e6 / toonRow},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			writeInto(b, dir, "a.json", testgen.Flat(c.rows))
			if out, err := commandIn(b, dir, ours, "a.json", "-o", "a.toon").CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
			info, err := os.Stat(filepath.Join(dir, c.file))
			if err != nil {
				b.Fatal(err)
			}
			forgetPeakMemory()
			var ourPeak, referencePeak float64
			testgen.Ratio(b, int(info.Size()),
				func() { ourPeak = max(ourPeak, peakMemory(b, commandIn(b, dir, ours, c.file))) },
				testgen.Peer{Name: "reference", Run: func() {
					referencePeak = max(referencePeak, peakMemory(b, commandIn(b, dir, reference, c.file)))
				}})
			b.ReportMetric(float64(info.Size())/1e6, "input-MB")
			b.ReportMetric(ourPeak, "peak-MB")
			b.ReportMetric(referencePeak, "reference-peak-MB")
		})
	}
}

// peakMemory runs a command, and returns its peak resident size in MB on Linux.
func peakMemory(b *testing.B, cmd *exec.Cmd) float64 {
	b.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v: %s", cmd, err, &stderr)
	}
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// forgetPeakMemory keeps the making of the input out of the measurement: Linux
// starts a child's peak at its parent's. What the parent still holds is a floor.
func forgetPeakMemory() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600) // other systems need nothing
}
