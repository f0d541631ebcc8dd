// Package trial is the one record that every model experiment leaves. The
// runner writes it, the store keeps it, and every table is derived from it.
//
// Trials are stored and exported as JSON, so their members are a stored format.
package trial

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// A Trial is one case, put to one model in one way.
type Trial struct {
	ID         string `json:"id"` // a hash of whatever can change the answer
	Experiment string `json:"experiment"`
	Setup      Labels `json:"setup,omitempty"` // trials are compared only within one setup
	Case       string `json:"case"`            // what arms are paired by
	Arm        string `json:"arm"`             // the format, track or policy under test
	Model      string `json:"model"`
	Repeat     int    `json:"repeat"` // from 1
	Labels     Labels `json:"labels,omitempty"`

	Status   Status `json:"status"`
	Error    string `json:"error,omitempty"`
	Expected string `json:"expected,omitempty"`
	Answer   string `json:"answer,omitempty"`
	Fault    string `json:"fault,omitempty"`    // why the answer was refused, if it was checked while asking
	Measures Scores `json:"measures,omitempty"` // taken while asking
	Scores   Scores `json:"scores,omitempty"`   // given afterwards, and only if Status is Done

	// These four cover the calls that asked, and not those that graded.
	CallCount int       `json:"call_count"`
	Usage     llm.Usage `json:"usage"`
	LatencyMS float64   `json:"latency_ms"`
	Cost      *float64  `json:"cost_usd,omitempty"` // nil if the price is unknown

	Time  time.Time `json:"time,omitzero"`   // when it last ended
	Calls []Call    `json:"calls,omitempty"` // the store loads them only when asked to
}

// A Status says how a trial ended. Only [Done] trials are right or wrong.
type Status string

// The statuses.
const (
	Done        Status = "done"
	CutOff      Status = "cut_off"     // a limit on tokens ended the last reply
	Failed      Status = "failed"      // a request or a tool failed; the next run tries again
	Ungraded    Status = "ungraded"    // it has its answer but grading failed; the next run grades again
	Unsupported Status = "unsupported" // the model cannot take this arm
)

// Answered reports whether asking has run to its end.
func (s Status) Answered() bool { return s == Done || s == CutOff || s == Ungraded }

// Labels name what a trial is about, for reports to group by.
type Labels map[string]string

// String returns the labels in name order, as in "mode=fair seed=1".
func (l Labels) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, name+"="+l[name])
	}
	return strings.Join(pairs, " ")
}

// Scores are finite figures by name. Yes is 1 and no is 0.
type Scores map[string]float64

// Bool returns the score for yes or no.
func Bool(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// The scores that reports know.
const (
	Correct = "correct"  // of every experiment: right in the end
	OneShot = "one_shot" // generation: right at the first attempt
)

// The scores that make up an agent's [Correct].
const (
	Contains = "contains"
	Judge    = "judge"
)

// What generation records besides.
const (
	Attempts      = "attempts"
	FaultPosition = "fault_position" // how far into an unreadable first reply its syntax breaks, from 0 to 1
	DriftParts    = 5                // into which the rows of a scaled case are divided
)

// WrongRows names the share of a part's rows that a first reply got wrong.
// Parts count from 0.
func WrongRows(part int) string { return "wrong_rows_" + strconv.Itoa(part+1) }

// The labels that reports know.
const (
	Dataset      = "dataset"       // retrieval
	QuestionType = "question_type" // retrieval
	Shape        = "shape"         // generation: the case without its size, such as "users"
	Rows         = "rows"          // generation: the size of a scaled case, in digits
)

// The labels by which an agent's trials are told apart where their names match.
// The first release stored none of them.
const (
	Task  = "task"  // a digest of the task
	Tasks = "tasks" // a digest of all the tasks in its file
	Rules = "rules" // what its policy says of the server's tools
)

// The labels of an agent's trial under a policy.
const (
	ShapedTools = "shaped_tools" // the names or patterns of the tools that the policy bears on, with commas between
	Margin      = "margin"       // the loss of accuracy that a verdict tolerates, in points
)

// The measures of an agent's trial.
const (
	ResultBytes      = "result_bytes" // of tool results, as the model was shown them
	ResultTokens     = "result_tokens"
	DefinitionTokens = "definition_tokens" // of the tools' definitions, which every turn sends again
	ToolCalls        = "tool_calls"        // all that the model asked for
	PagingCalls      = "paging_calls"
	RefusedCalls     = "refused_calls" // of tools that were not on offer
	OverLimit        = "over_limit"    // results that the client's limit cut
	OutOfTurns       = "out_of_turns"  // yes or no
)

// CallsTo returns the name of the measure that counts an agent's calls to a tool.
func CallsTo(tool string) string { return "calls." + tool }

// Figure returns the score or measure of that name, and whether there is one.
func (t Trial) Figure(name string) (float64, bool) {
	if x, ok := t.Scores[name]; ok {
		return x, true
	}
	x, ok := t.Measures[name]
	return x, ok
}

// A Call is one request and what came of it.
type Call struct {
	Key     string      `json:"key"` // a hash of the model and the request, unique in its trial
	Model   string      `json:"model"`
	Grading bool        `json:"grading,omitempty"` // a judge's call
	Request llm.Request `json:"request"`

	Reply     *llm.Reply `json:"reply,omitempty"` // either this
	Error     *llm.Error `json:"error,omitempty"` // or this
	LatencyMS float64    `json:"latency_ms"`      // waits and retries included
	Cost      *float64   `json:"cost_usd,omitempty"`
}

// Usage returns what the call was billed, whether or not it failed.
func (c Call) Usage() llm.Usage {
	if c.Reply == nil {
		return c.Error.Usage
	}
	return c.Reply.Usage
}
