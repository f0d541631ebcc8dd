//go:build peers && unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// TestPeerLibraries runs each library's own tests on the installed package.
func TestPeerLibraries(t *testing.T) {
	t.Parallel()
	p := installed(t)
	scripts, _ := filepath.Glob(filepath.Join(p.dir, "test", "*.test.mjs"))
	for program, args := range map[string][]string{
		"python": {"-W", "error::ResourceWarning", "-m", "unittest", "discover", "--start-directory", "tests"},
		"node":   append([]string{"--test"}, scripts...),
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			t.Log(p.output(t, program, args...))
		})
	}
}

// These print each payload shaped, as tokpare shape would be asked to, and then a zero byte.
var shapeEach = map[string][]string{
	"python": {"-c", `
import pathlib, sys, tokpare
shaper = tokpare.Shaper(sys.argv[1] or None, recall=sys.argv[2])
for path in sys.argv[3:]:
    sys.stdout.buffer.write(shaper.text("fetch", pathlib.Path(path).read_bytes().decode()).encode() + b"\0")`},
	"node": {"--input-type=module", "--eval", `
import { readFileSync } from "node:fs";
import { Shaper } from "tokpare";
const [policy, recall, ...paths] = process.argv.slice(1);
const shaper = new Shaper({ policy: policy || undefined, recall });
for (const path of paths) process.stdout.write(await shaper.text("fetch", readFileSync(path, "utf8")) + "\0");`},
}

func TestPeerLibrariesGiveTheCommandsBytes(t *testing.T) {
	t.Parallel()
	p, capped := installed(t), filepath.Join(t.TempDir(), "capped.yaml")
	if err := os.WriteFile(capped, []byte("version: 1\ndefault: {format: dense, max_tokens: 500}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "payloads"), "*.json"))
	for policy, recall := range map[string]string{"": "tool", capped: "shell"} {
		var want []string
		for _, path := range paths {
			want = append(want, p.output(t, "tokpare", "shape", "--tool", "fetch", "--policy", policy, path))
		}
		if hasHandles := strings.Contains(strings.Join(want, ""), "tokpare more"); hasHandles != (policy != "") {
			t.Errorf("under the policy %q, handles: %t", policy, hasHandles)
		}
		for program, args := range shapeEach {
			got := strings.Split(p.output(t, program, slices.Concat(args, []string{policy, recall}, paths)...), "\x00")
			for i, path := range paths {
				if i >= len(got) || got[i] != want[i] {
					t.Errorf("%s differs on %s under the policy %q", program, filepath.Base(path), policy)
				}
			}
		}
	}
}

// BenchmarkLibraryRatio reports a call's median and best time, on a value and on its text, beside that of
// starting "tokpare shape" for it. The small value is three records, and the large one a real
// payload's records, repeated to 1 MB.
func BenchmarkLibraryRatio(b *testing.B) {
	p := installed(b)
	records := rawjson.Value(testenv.ReadShared(b, "data", "published", "github-repos.json")).Get("repositories").Elements()
	for i, record := range records {
		var compact bytes.Buffer
		_ = json.Compact(&compact, record)
		records[i] = compact.Bytes()
	}
	var large []rawjson.Value
	for size := 0; size < 1e6; size += len(large[len(large)-1]) + 1 {
		large = append(large, records[len(large)%len(records)].With([]byte(strconv.Itoa(len(large))), "id"))
	}
	for _, size := range []struct {
		name    string
		records []rawjson.Value
	}{{"small", records[:3]}, {"1MB", large}} {
		path := filepath.Join(b.TempDir(), "value.json")
		if err := os.WriteFile(path, rawjson.Array(size.records), 0o644); err != nil {
			b.Fatal(err)
		}
		for program, script := range map[string]string{"python": "tests/bench.py", "node": "test/bench.mjs"} {
			b.Run(program+"/"+size.name, func(b *testing.B) {
				var ms map[string]float64
				if err := json.Unmarshal([]byte(p.output(b, program, script, path)), &ms); err != nil {
					b.Fatal(err)
				}
				for name, time := range ms {
					b.ReportMetric(time, name+"-ms")
				}
				b.ReportMetric(ms["command"]/ms["text"], "x-faster")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
