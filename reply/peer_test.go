//go:build peers

package reply_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/dev/testschema"
	"github.com/tokpare/tokpare/reply"
)

// chat asks llama.cpp for one reply, and reports whether it ended by itself.
func chat(t *testing.T, url, message string, request map[string]any) (text string, finished bool) {
	t.Helper()
	request["messages"] = []map[string]string{{"role": "user", "content": message}}
	body, err := json.Marshal(request)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Post(url+"/v1/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct {
		Error   json.RawMessage
		Choices []struct {
			Message struct{ Content string }
			Reason  string `json:"finish_reason"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Choices) != 1 {
		t.Fatalf("%s: %s %v", response.Status, answer.Error, err)
	}
	return answer.Choices[0].Message.Content, answer.Choices[0].Reason == "stop"
}

// withCanary makes a grammar start with a word that no model would write
// unasked. The server ignores a whole grammar if any part of it is invalid.
func withCanary(grammar string) string {
	return `root ::= "` + canary + `" rest-of-root` + "\nrest-of-" + grammar
}

const canary = "Qz7"

func TestPeerLlamaSamplesAreValid(t *testing.T) {
	url := testenv.Llama(t)
	draw := func(t *testing.T, grammar string, seed, length int) (string, bool) {
		// Favour the characters that end a value, so that more samples finish.
		bias := [][2]float64{{'\n', 2.5}, {',', 2.5}, {'"', 2}, {':', 2}, {']', 2.5}, {'@', 1}, {'.', 1}}
		return chat(t, url, "Go.", map[string]any{
			"grammar": grammar, "seed": seed, "max_tokens": length, "temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0, "logit_bias": bias,
		})
	}
	if text, _ := draw(t, withCanary("root ::= undefined"), 0, 8); strings.HasPrefix(text, canary) {
		t.Fatal("the canary does not detect an invalid grammar")
	}
	total := 0
	for _, m := range models(t) {
		t.Run(m.Name, func(t *testing.T) {
			grammar := m.grammar(t, reply.GrammarOptions{MaxRows: 3, MaxDepth: 3})
			for _, g := range []string{grammar, m.grammar(t, reply.GrammarOptions{}), m.grammar(t, reply.GrammarOptions{FreeCounts: true})} {
				if text, _ := draw(t, withCanary(g), 0, 8); !strings.HasPrefix(text, canary) {
					t.Fatalf("the grammar is not in force: got %q", text)
				}
			}
			finished := 0
			for seed := range 20 {
				if seed == 18 { // Counts of two digits, whose samples are long.
					grammar = m.grammar(t, reply.GrammarOptions{MaxRows: 12, MaxDepth: 2})
				}
				text, ended := draw(t, grammar, seed, 1000)
				if !ended {
					continue
				}
				if err := m.CheckStrictly(text); err != nil {
					t.Errorf("%v:\n%s", err, text)
				}
				finished++
			}
			if total += finished; finished < 10 {
				t.Errorf("only %d samples finished", finished)
			}
		})
	}
	t.Logf("%d finished samples from %d schemas", total, len(models(t)))
}

type peerCase struct {
	Lark    string        `json:"lark,omitempty"`
	Schema  *reply.Schema `json:"schema,omitempty"`
	Texts   []string      `json:"texts"`
	Samples int           `json:"samples"`
}

type peerAnswer struct {
	Accepted []bool
	Samples  []string
}

func askPython(t *testing.T, cases []peerCase) (answers []peerAnswer) {
	t.Helper()
	request, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	python := exec.CommandContext(t.Context(), testenv.Peer(t, "llguidance", "python", "bin", "python"), "testdata/peer.py")
	python.Stdin, python.Stderr = bytes.NewReader(request), &stderr
	out, err := python.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	if err := json.Unmarshal(out, &answers); err != nil || len(answers) != len(cases) {
		t.Fatalf("got %d answers, %v", len(answers), err)
	}
	return answers
}

func TestPeerLlguidanceAgreesBothWays(t *testing.T) {
	all := models(t)
	var cases []peerCase
	for _, m := range all {
		var texts []string
		for _, v := range m.Instances(t, 40) {
			texts = append(texts, testschema.Encode(v))
		}
		cases = append(cases,
			peerCase{Lark: m.grammar(t, reply.GrammarOptions{Syntax: reply.Lark}), Texts: texts},
			peerCase{Lark: m.grammar(t, reply.GrammarOptions{Syntax: reply.Lark, FreeCounts: true}), Texts: texts},
			peerCase{Lark: m.grammar(t, reply.GrammarOptions{Syntax: reply.Lark, MaxRows: 3, MaxDepth: 3}), Texts: []string{}, Samples: 20})
	}
	samples := 0
	for i, answer := range askPython(t, cases) {
		m := all[i/3]
		for j, text := range cases[i].Texts {
			if !answer.Accepted[j] {
				t.Errorf("%s: llguidance refuses:\n%s", m.Name, text)
				break
			}
		}
		for _, text := range answer.Samples {
			if err := m.CheckStrictly(text); err != nil {
				t.Errorf("%s: %v:\n%s", m.Name, err, text)
			}
		}
		if samples += len(answer.Samples); len(answer.Samples) < cases[i].Samples/2 {
			t.Errorf("%s: only %d samples finished", m.Name, len(answer.Samples))
		}
	}
	t.Logf("%d finished samples", samples)
}

func TestPeerValidatorAgrees(t *testing.T) {
	inexact := regexp.MustCompile(`\d[eE][+-]?\d{3}|\d{16}[.eE]`) // The peer reads these as floats.
	all := models(t)
	var cases []peerCase
	for _, m := range all {
		c := peerCase{Schema: m.Schema}
		for seed, v := range m.Instances(t, 300) {
			text := testgen.New(uint64(seed)).Mutate([]byte(v.String()))
			if _, err := tape.ParseJSON(text, tape.ParseOptions{}); err == nil && !inexact.Match(text) {
				c.Texts = append(c.Texts, string(text))
			}
		}
		cases = append(cases, c)
	}
	for i, answer := range askPython(t, cases) {
		for j, text := range cases[i].Texts {
			// The peer takes formats as annotations.
			if err := all[i].Validate([]byte(text)); (err == nil) != answer.Accepted[j] && (err == nil || !strings.Contains(err.Error(), "format")) {
				t.Errorf("%s: for %s we say %v, and the peer %v", all[i].Name, text, err, answer.Accepted[j])
			}
		}
	}
}
