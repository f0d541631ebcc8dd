// Package retrieval is the retrieval benchmark: a model reads data in each format
// and answers questions whose answers are computed from that data.
//
// One generator writes the questions for the built-in datasets and for the
// user's own. It surveys a document for collections of records (survey.go),
// draws questions about them from templates (templates.go), and deals these out
// in the study's proportions (questions.go). Grading needs no judge (grade.go).
// A [Sheet] puts many questions in one request, for package proof.
package retrieval

import (
	"context"
	"errors"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Options say who is asked, and in what formats.
type Options struct {
	Formats []string // IDs, or [policy.Smallest]
	Models  []string
	Repeats int
	Counter policy.Counter // picks the format for [policy.Smallest]
}

// An Unfit is a dataset that a format cannot hold, and so is not asked about.
type Unfit struct {
	Dataset, Format, Reason string
}

// answerTokens is about what a bare value takes.
const answerTokens = 8

// Plans returns a trial for each question, format, model and repeat. Those that
// show one model the same text are adjacent, for its prompt cache.
func Plans(questions []Question, opts Options) (plans []experiment.Plan, unfit []Unfit, err error) {
	for _, group := range bySource(questions) {
		for _, id := range opts.Formats {
			preamble, err := group[0].source.preamble(id, opts.Counter)
			if reason, ok := errors.AsType[*format.UnfitError](err); ok {
				unfit = append(unfit, Unfit{group[0].Dataset, id, reason.Reason})
				continue
			} else if err != nil {
				return nil, nil, err
			}
			for _, model := range opts.Models {
				for repeat := range opts.Repeats {
					for _, q := range group {
						plan := q.plan(preamble)
						plan.Arm, plan.Model, plan.Repeat = id, model, repeat+1
						plans = append(plans, plan)
					}
				}
			}
		}
	}
	return plans, unfit, nil
}

// bySource divides questions into the runs that are about the same text.
func bySource(questions []Question) (groups [][]Question) {
	for i, q := range questions {
		if i == 0 || q.source != questions[i-1].source {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], q)
	}
	return groups
}

func (q Question) plan(preamble string) experiment.Plan {
	return experiment.Plan{
		Case:     q.ID,
		Labels:   trial.Labels{trial.Dataset: q.Dataset, trial.QuestionType: string(q.Type)},
		Expected: q.Answer,
		Estimate: experiment.Estimate{Output: answerTokens},
		Ask: func(ctx context.Context, s *experiment.Session) (experiment.Answer, error) {
			request := llm.Prompt(preamble + q.Text + "\nAnswer:")
			request.Messages[0].Shared = len(preamble)
			reply, err := s.Complete(ctx, request)
			return experiment.Answer{Text: reply.Text}, err
		},
		Score: func(_ context.Context, _ *experiment.Session, answer experiment.Answer) (trial.Scores, error) {
			return trial.Scores{trial.Correct: trial.Bool(q.accepts(answer.Text))}, nil
		},
	}
}

// A source is what questions are about: a document, or a roster and its damage.
type source struct {
	text func(dataset.Encoder) (string, error)
}

const rules = "Answer from the data above. Reply with the value alone, and no explanation. " +
	"Give numbers in digits, and separate the items of a list with commas."

// preamble returns all of a prompt that precedes its question. The format's
// primer is part of it, and so of the tokens that the format is charged with.
func (s *source) preamble(id string, counter policy.Counter) (string, error) {
	var chosen *format.Format
	text, err := s.text(func(v tape.Value) (string, error) {
		shaped, err := policy.Policy{Format: id}.Apply(v, counter)
		if err == nil {
			chosen, id = shaped.Format, shaped.Format.ID // a roster may be encoded twice
		}
		return string(shaped.Text), err
	})
	if err != nil {
		return "", err
	}
	return "Format: " + chosen.Primer + "\n\n" + fenced(chosen.Fence, text) + "\n\n" + rules + "\n\nQuestion: ", nil
}

func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence
}
