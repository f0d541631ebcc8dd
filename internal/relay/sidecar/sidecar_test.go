package sidecar

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/token/o200k"
)

const settings, capped = `{"protocol":1,"policyName":"p.yaml"}`, "version: 1\ndefault: {max_tokens: 200}"

func serveAll(t *testing.T, in io.Reader) (map[uint32]answer, error) {
	var out bytes.Buffer
	err := Serve(t.Context(), in, &out, func(Settings) (Resources, error) {
		return Resources{Meter: meter.Config{Tokenizer: o200k.Encoding()}}, nil
	})
	answers := make(map[uint32]answer)
	for out.Len() > 0 {
		reply, readErr := readFrame(&out)
		a := answer{body: reply.body, held: reply.held}
		if readErr != nil || json.Unmarshal(reply.head, &a) != nil {
			t.Fatalf("a reply cannot be read: %v, %s", readErr, reply.head)
		}
		answers[reply.id] = a
	}
	return answers, err
}

func packed(settings, policy string, requests ...frame) *bytes.Buffer {
	var in bytes.Buffer
	for i, f := range append([]frame{{head: []byte(settings), body: []byte(policy)}}, requests...) {
		f.id = uint32(i)
		_ = f.write(bufio.NewWriter(&in))
	}
	return &in
}

func TestEveryRequestIsAnsweredBeforeTheEnd(t *testing.T) {
	requests := []frame{{head: []byte(`{"op":"dance"}`)}, {head: []byte(`{`)}}
	for n := range 200 {
		requests = append(requests, frame{head: []byte(`{"op":"count"}`), body: []byte(strings.Repeat(" word", n+1))})
	}
	answers, err := serveAll(t, packed(settings, capped, requests...))
	if err != nil || answers[1].Error == "" || answers[2].Error == "" {
		t.Errorf("bad requests gave %+v and %+v, and the end %v", answers[1], answers[2], err)
	}
	for n := range uint32(200) {
		if got := answers[n+3].Detail; got != float64(n+1) {
			t.Errorf("%d words were counted as %v", n+1, got)
		}
	}
}

func TestAnotherProcessAnswersForAHandleThatItIsBrought(t *testing.T) {
	var lines []byte
	for n := range 1000 {
		lines = fmt.Appendf(lines, "line %d\n", n)
	}
	first, _ := serveAll(t, packed(settings, capped, frame{head: []byte(`{"op":"text"}`), body: lines}))
	handle := first[1].Handle
	more := func(brought string, held []byte) frame {
		head := fmt.Appendf(nil, `{"op":"intercept","tool":"tokpare_more","handle":%q}`, brought)
		return frame{head: head, arguments: fmt.Appendf(nil, `{"handle":%q,"jq":"length"}`, handle), held: held}
	}
	second, _ := serveAll(t, packed(settings, capped, more("", nil), more(handle, first[1].held), more(handle, nil)))
	if handle == "" || second[1].Need != handle || string(second[2].body) != "1000" || !second[3].IsError {
		t.Errorf("for the handle %q the answers are %+v", handle, second)
	}
}

func TestMistakesInTheSettingsAreTheFirstReply(t *testing.T) {
	for _, c := range []struct{ settings, policy, kind, want string }{
		{settings, "version: 1\ndefault: {limt: 3}", "policy", "p.yaml:2:"},
		{`{"protocol":0}`, "", "", "different releases"},
		{`{"protocol":1,"recall":"magic"}`, "", "", "use tool, shell or never"},
	} {
		answers, err := serveAll(t, packed(c.settings, c.policy))
		if a := answers[0]; err != nil || a.Kind != c.kind || !strings.Contains(a.Error, c.want) {
			t.Errorf("got %+v and %v, want %s", a, err, c.want)
		}
	}
}

func TestBrokenInputEndsTheService(t *testing.T) {
	whole := packed(settings, capped, frame{head: []byte(`{"op":"count"}`)}).String()
	for in, want := range map[string]string{whole[:len(whole)-1]: "cut short", "hello, is anybody there?": "over the limit", "": "for the Python"} {
		if _, err := serveAll(t, strings.NewReader(in)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
