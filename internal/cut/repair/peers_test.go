//go:build peers

package repair

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// Each peer reads a list of replies, and writes a list of JSON texts, with "" for a refusal.
const (
	pythonPeer = `
import json, sys, json_repair
def mend(reply):
    try:
        value = json_repair.loads(reply)
    except Exception:
        return ""
    return "" if value == "" else json.dumps(value)
json.dump([mend(reply) for reply in json.load(sys.stdin)], sys.stdout)`
	nodePeer = `
import { jsonrepair } from "jsonrepair";
import { readFileSync } from "node:fs";
const mend = (reply) => { try { return jsonrepair(reply) } catch { return "" } };
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(mend)));`
)

// TestPeerMenders measures the table in docs/cut/repair.md. The peers read no
// TOON, so they are judged on the JSON replies. They are given no schema, but
// a value of theirs that breaks it counts as a refusal.
func TestPeerMenders(t *testing.T) {
	var samples []sample
	var replies []string
	var ours tally
	for seed := range uint64(*replyCount) {
		if s := newSample(seed); s.notation == "json" {
			result, _ := parseSample(t, s)
			ours.add(s, result.Value)
			samples, replies = append(samples, s), append(replies, s.text)
		}
	}
	t.Logf("tokpare: %v", &ours)
	input, err := json.Marshal(replies)
	if err != nil {
		t.Fatal(err)
	}
	for name, peer := range map[string]*exec.Cmd{
		"json_repair": exec.CommandContext(t.Context(), testenv.Peer(t, "repair", "venv", "bin", "python"), "-c", pythonPeer),
		"jsonrepair":  exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", nodePeer),
	} {
		peer.Dir, peer.Stdin = testenv.Peer(t, "repair"), bytes.NewReader(input)
		var texts []string
		if output, err := peer.Output(); err != nil || json.Unmarshal(output, &texts) != nil || len(texts) != len(samples) {
			t.Fatalf("%s gave %d values for %d replies: %v", name, len(texts), len(samples), err)
		}
		var theirs tally
		for i, s := range samples {
			v, err := tape.ParseJSON([]byte(texts[i]), tape.ParseOptions{LastKeyWins: true})
			if wanted := schemaOf(t, s); err != nil || wanted != nil && wanted.Validate(v) != nil {
				v = tape.Value{}
			}
			theirs.add(s, v)
		}
		if t.Logf("%s: %v", name, &theirs); theirs.recovered == 0 || theirs.recovered > ours.recovered {
			t.Errorf("%s recovered %d, and we %d", name, theirs.recovered, ours.recovered)
		}
	}
}
