package generation

import (
	"errors"
	"strings"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
)

const system = "You turn descriptions into structured data. Reply with the data alone, and no commentary."

// toonPrimer teaches TOON with one example for every case, as the study does.
const toonPrimer = "Reply in TOON, in a code block marked toon. The rules of TOON:\n" +
	"- A field is a line \"key: value\". A nested object is \"key:\" with its fields below it, indented by two spaces.\n" +
	"- An array of flat objects is a header \"key[N]{a,b}:\" and then one indented line of comma-separated values for each.\n" +
	"- Any other array of objects is \"key[N]:\" and then its items, each starting with \"- \".\n" +
	"- An array of plain values is \"key[N]: x,y\".\n" +
	"- N is the exact number of items. Quote a text that has a comma or a colon, or that looks like a number.\n" +
	"An example:\n```toon\n" + toonExample + "\n```"

const toonExample = `library: Riverside
address:
  city: Leeds
  floor: 2
shelves[2]:
  - label: Poetry
    books[2]{year,author}:
      1922,Rilke
      1966,Heaney
  - label: Travel
    books[1]{year,author}:
      1977,Chatwin
open: true`

// The study's sampling.
const (
	paperTopK      = 50
	paperMaxTokens = 5000
)

// firstRequest opens with the task, which all tracks share, for a prompt cache.
func (j *job) firstRequest() llm.Request {
	request := llm.Prompt(j.Task + "\n\n" + j.instruction())
	request.System = system
	if j.mode == Paper {
		request.Temperature, request.TopP, request.TopK, request.MaxTokens = new(0.0), new(1.0), paperTopK, paperMaxTokens
		request.SamplingIsOptional = true
	}
	// A provider's default limit, or the study's, would cut a large case off.
	if needed := j.outputTokens * 3 / 2; needed > paperMaxTokens/2 {
		request.MaxTokens = needed + paperMaxTokens
	}
	return request
}

// instruction says what to reply in. In the fair mode every track gets all that
// the schema says; in the study, TOON gets only the names of the fields.
func (j *job) instruction() string {
	switch {
	case j.track.schemaPrompt:
		return j.replySchema.Prompt()
	case j.track.isTOON() && j.mode == Paper:
		return toonPrimer + "\n\nThe fields are: " + fieldsOf(j.Gold) + "."
	case j.track.isTOON():
		return toonPrimer + "\n\n" + j.schemaClause()
	case j.track.format == format.Baseline:
		return "Reply in minified JSON: one line, with no spaces outside strings. " + j.schemaClause()
	}
	return "Reply in JSON. " + j.schemaClause()
}

func (j *job) schemaClause() string {
	var w tape.JSONWriter
	if j.mode == Paper {
		w.Indent = 2
	}
	tape.Emit(&w, j.Schema)
	return "The data must fit this JSON Schema:\n" + string(w.Buf)
}

// fieldsOf words a document's layout, as "id, customer (with id, name)".
func fieldsOf(v tape.Value) string {
	if v.Is(tape.Array) && v.Len() > 0 {
		return fieldsOf(v.First())
	}
	var names []string
	for member := range v.Children() {
		name := string(member.Key())
		if member.Is(tape.Array) {
			name += " array"
		}
		if inner := fieldsOf(member); inner != "" {
			name += " (with " + inner + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// repair returns the request that follows a wrong reply. The fair one has the
// task, that reply and where it is wrong, and never a value of the gold.
func (j *job) repair(wrong string, fault error) llm.Request {
	if j.mode == Paper {
		return j.paperRepair(wrong, fault)
	}
	if strings.TrimSpace(wrong) == "" {
		wrong = "(nothing)" // providers refuse an empty turn
	}
	return j.withMessages(
		j.request.Messages[0],
		llm.Message{Role: llm.Assistant, Text: wrong},
		llm.Message{Role: llm.User, Text: "That reply is wrong: " + fault.Error() + "\nWrite all of it again, corrected."},
	)
}

// paperRepair is a fresh conversation without the task or the primer. It says
// neither where a value is wrong, nor why TOON could not be decoded.
func (j *job) paperRepair(wrong string, fault error) llm.Request {
	problem := fault.Error()
	if errors.As(fault, new(mismatch)) {
		problem = "the structure is valid, but the values are not the expected ones"
	} else if errors.As(fault, new(syntaxFault)) && j.track.isTOON() {
		problem = "the TOON decoder failed"
	}
	closing := j.instruction()
	if j.track.isTOON() {
		closing = "Reply in TOON, in a code block marked toon."
	}
	text := "Correct this output:\n" + wrong + "\n\nThe error: " + problem + "\n\n" + closing
	return j.withMessages(llm.Message{Role: llm.User, Text: text})
}
