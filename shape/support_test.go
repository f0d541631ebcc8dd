package shape_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/dense"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// shaperFor returns a shaper whose policy is one default rule.
func shaperFor(t testing.TB, rule string) *shape.Shaper {
	t.Helper()
	return shaperOf(t, "default: {"+rule+"}", shape.Options{})
}

func shaperOf(t testing.TB, policyText string, opts shape.Options) *shape.Shaper {
	t.Helper()
	policy, err := shape.ParsePolicy([]byte("version: 1\n" + policyText))
	if err != nil {
		t.Fatal(err)
	}
	return shape.New(policy, o200k.Encoding(), opts)
}

func auto(t testing.TB, text string) string {
	t.Helper()
	o := shape.New(nil, o200k.Encoding(), shape.Options{}).Text(t.Context(), shape.Call{}, []byte(text))
	if o.Err != nil {
		t.Fatal(o.Err)
	}
	return string(o.Output)
}

func tokens(text string) int { return o200k.Encoding().CountString(text) }

// A reply is a result as a client reads it.
type reply struct {
	Content []struct {
		Text     string
		Resource struct{ Text, MimeType string }
	}
	StructuredContent json.RawMessage
	IsError           bool
}

func read(t testing.TB, o shape.Outcome) (r reply) {
	t.Helper()
	if err := json.Unmarshal(o.Output, &r); err != nil || o.Err != nil && o.Input != nil {
		t.Fatalf("%v, %v: %.300s", err, o.Err, o.Output)
	}
	return r
}

func (r reply) texts() (texts []string) {
	for _, block := range r.Content {
		texts = append(texts, block.Text+block.Resource.Text)
	}
	return texts
}

func (r reply) text() string { return strings.Join(r.texts(), "\n") }

// cost returns the tokens of the dearest way in which a client could show the result.
func (r reply) cost() int {
	apart := 0
	for _, text := range r.texts() {
		apart += tokens(text)
	}
	return max(apart, tokens(r.text()), tokens(strings.Join(r.texts(), "")), tokens(string(r.StructuredContent)))
}

var nextCall = regexp.MustCompile(`tokpare_more (\{"handle":"\w+","offset":\d+\})`)

// next returns the arguments with which the notice says to go on, or "".
func (r reply) next() string {
	texts := append([]string{""}, r.texts()...)
	if call := nextCall.FindStringSubmatch(texts[len(texts)-1]); call != nil {
		return call[1]
	}
	return ""
}

func (r reply) handle() string {
	return regexp.MustCompile(`"handle":"(\w+)"`).FindStringSubmatch(r.text())[1]
}

func more(t testing.TB, s *shape.Shaper, arguments string) reply {
	t.Helper()
	_, answer := s.Intercept(t.Context(), shape.Call{Tool: "tokpare_more", Arguments: []byte(arguments)})
	if answer != nil {
		return read(t, *answer)
	}
	t.Fatal("tokpare_more was not answered")
	return reply{}
}

// decoded returns the document that a text of dense, or of JSON, is.
func decoded(text string) (tape.Value, error) {
	var raw json.RawMessage
	if err := dense.Unmarshal([]byte(text), &raw); err != nil {
		return tape.Value{}, err
	}
	return tape.ParseJSON(raw, tape.ParseOptions{})
}
