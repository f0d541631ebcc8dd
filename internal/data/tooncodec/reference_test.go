//go:build peers

package tooncodec_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"reflect"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

var referenceCases = flag.Int("reference-cases", 20000, "documents in each comparison with the reference library")

type request struct {
	Encoding bool           `json:"encoding"`
	Text     string         `json:"text"`
	Options  map[string]any `json:"options"`
}

type answer struct{ Text, Error string }

func askReference(t *testing.T, requests []request) (answers []answer) {
	input, err := json.Marshal(requests)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.Command("node", "testdata/reference.mjs", testenv.Peer(t, "toon/node_modules/@toon-format/toon/dist/index.mjs"))
	node.Stdin, node.Stderr = bytes.NewReader(input), os.Stderr
	output, err := node.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil || len(answers) != len(requests) {
		t.Fatalf("%d answers to %d requests: %v", len(answers), len(requests), err)
	}
	return answers
}

func TestPeerSpecificationFixtures(t *testing.T) {
	runFixtures(t, testenv.Peer(t, "toon/node_modules/@toon-format/spec/tests/fixtures"), nil)
}

func TestPeerEncodesAsTheReferenceDoes(t *testing.T) {
	g := testgen.New(1)
	g.JavaScript = true
	var documents [][]byte
	for _, payload := range testenv.Payloads(t) {
		documents = append(documents, payload.JSON)
	}
	for range *referenceCases {
		documents = append(documents, g.Document())
	}
	var requests []request
	var ours []string
	for _, document := range documents {
		opts := anyEncodeOptions(g)
		requests = append(requests, request{true, string(document), map[string]any{"indentSize": opts.Indent, "delimiter": string(opts.Delimiter)}})
		ours = append(ours, string(encode(parseJSON(t, document), opts)))
	}
	for i, want := range askReference(t, requests) {
		if ours[i] != want.Text {
			t.Fatalf("%s\ngot  %q\nwant %q %s", documents[i], ours[i], want.Text, want.Error)
		}
	}
}

func TestPeerDecodesMutationsAsTheReferenceDoes(t *testing.T) {
	g := testgen.New(2)
	g.JavaScript = true
	var requests []request
	for range *referenceCases {
		opts := anyEncodeOptions(g)
		text := string(g.Mutate(encode(parseJSON(t, g.Document()), opts)))
		for _, strict := range []bool{true, false} {
			requests = append(requests, request{false, text, map[string]any{"indentSize": opts.Indent, "strict": strict}})
		}
	}
	accepted, differences := 0, 0
	for i, want := range askReference(t, requests) {
		r := requests[i]
		got, err := decode(t, []byte(r.Text), tooncodec.DecodeOptions{Indent: r.Options["indentSize"].(int), Lenient: r.Options["strict"] == false})
		if err == nil {
			accepted++
		}
		if (err != nil) != (want.Error != "") || got != want.Text && !sameInJavaScript(got, want.Text) {
			t.Errorf("%q %v\ngot  %s %v\nwant %s %s", r.Text, r.Options, got, err, want.Text, want.Error)
			if differences++; differences == 10 {
				t.FailNow()
			}
		}
	}
	if accepted < len(requests)/10 || accepted > len(requests)*9/10 {
		t.Errorf("%d of %d mutations were accepted, so one outcome is barely tested", accepted, len(requests))
	}
}

// sameInJavaScript allows for the reference rounding numbers and hoisting
// integer keys, both of which a mutation can bring in.
func sameInJavaScript(ours, theirs string) bool {
	var a, b any
	if json.Unmarshal([]byte(ours), &a) != nil {
		return json.Valid([]byte(ours)) // a number beyond a float's range
	}
	return json.Unmarshal([]byte(theirs), &b) == nil && reflect.DeepEqual(a, b)
}
