//go:build peers

package format_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// checkPeerReads gives a peer an array of [our text, the same as JSON] pairs. The
// peer prints a line for each pair that it does not read as one value, then "done".
func checkPeerReads(t *testing.T, id string, peer *exec.Cmd) {
	t.Helper()
	docs := documents(t, true)
	for _, payload := range testenv.Payloads(t) {
		docs = append(docs, testgen.Parse(t, string(payload.JSON)))
	}
	var pairs [][2]string
	for i, v := range docs {
		// The TRON library assigns members, so this key sets a prototype instead.
		if _, has := v.Doc().Lookup("__proto__"); has && id == "tron" {
			continue
		}
		text, err := write(t, id, v, format.Options{Indent: 2 + i%3})
		if err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, [2]string{text, string(tape.AppendJSON(nil, v))})
	}
	in, err := json.Marshal(pairs)
	if err != nil {
		t.Fatal(err)
	}
	peer.Stdin, peer.Stderr = bytes.NewReader(in), os.Stderr
	if out, err := peer.Output(); err != nil || string(out) != "done\n" {
		t.Errorf("%v\n%.3000s", err, out)
	}
}

func node(t *testing.T, peer, module string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("node", "--input-type=module", "-e", `
		import { parse } from "`+module+`";
		import { readFileSync } from "node:fs";
		for (const [text, json] of JSON.parse(readFileSync(0, "utf8"))) {
			let got;
			try { got = JSON.stringify(parse(text)); } catch (e) { got = e.message; }
			if (got !== JSON.stringify(JSON.parse(json))) console.log(JSON.stringify(text), "read as", got);
		}
		console.log("done");`)
	cmd.Dir = testenv.Peer(t, peer)
	return cmd
}

func TestPeerReadsTRON(t *testing.T) {
	checkPeerReads(t, "tron", node(t, "toon", "@tron-format/tron"))
}

func TestPeerReadsYAML12(t *testing.T) {
	checkPeerReads(t, "yaml", node(t, "yaml", "yaml"))
}

func TestPeerReadsYAML11(t *testing.T) {
	checkPeerReads(t, "yaml", exec.Command(testenv.Peer(t, "yaml", "venv", "bin", "python"), "-c", `
import json, sys, yaml
for text, want in json.load(sys.stdin.buffer):
    got = yaml.safe_load(text)
    if repr(got) != repr(json.loads(want)):
        print(ascii(text), "read as", ascii(got))
print("done")`))
}
