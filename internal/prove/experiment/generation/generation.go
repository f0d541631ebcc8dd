// Package generation is the generation benchmark: a model writes a document on
// each track, and may try again when it is wrong.
//
// A track says what is asked for and how the reply is read (tracks.go). A mode
// says what each track is told, at first and after a failure: [Paper] follows the
// study, and [Fair] removes what in it favours one track (prompts.go).
package generation

import (
	"context"
	"fmt"
	"strconv"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A Mode is a method of asking.
type Mode string

// The modes.
const (
	Fair  Mode = "fair"
	Paper Mode = "paper"
)

// DefaultAttempts is the first call and two repairs.
const DefaultAttempts = 3

// Options say who is asked, and how.
type Options struct {
	Mode     Mode
	Tracks   []string // from [Tracks]
	Models   []string
	Repeats  int
	Attempts int
	Counter  policy.Counter // estimates the size of replies
}

// Plans returns a trial for each case, track, model and repeat. The cases keep
// their order, so a budget that runs out leaves whole cases behind it.
func Plans(cases []dataset.Case, opts Options) ([]experiment.Plan, error) {
	var plans []experiment.Plan
	for _, c := range cases {
		for _, name := range opts.Tracks {
			j, err := newJob(c, trackNamed(name), opts)
			if err != nil {
				return nil, fmt.Errorf("the case %s cannot run on the track %s: %w", c.Name, name, err)
			}
			for _, model := range opts.Models {
				for repeat := range opts.Repeats {
					plan := j.plan()
					plan.Model, plan.Repeat = model, repeat+1
					plans = append(plans, plan)
				}
			}
		}
	}
	return plans, nil
}

func (j *job) plan() experiment.Plan {
	plan := experiment.Plan{
		Case: j.Name, Arm: j.track.name, Labels: trial.Labels{trial.Shape: j.Name}, Expected: j.expected,
		Ask: j.ask, Score: j.score,
		ScoreCutOff: j.mode == Paper, // the study takes a runaway reply for a wrong one
		Estimate:    experiment.Estimate{Output: j.outputTokens, MaxCalls: j.attempts},
	}
	if j.Rows > 0 {
		plan.Labels[trial.Rows] = strconv.Itoa(j.Rows)
		plan.Case += "/" + plan.Labels[trial.Rows]
	}
	return plan
}

// ask tries until a reply is right, or the attempts are used up.
func (j *job) ask(ctx context.Context, s *experiment.Session) (experiment.Answer, error) {
	request := j.request
	for attempt := 1; ; attempt++ {
		reply, err := s.Complete(ctx, request)
		if err != nil {
			return experiment.Answer{}, err
		}
		fault := j.check(reply.Text)
		if fault == nil || attempt == j.attempts || reply.CutOff && j.mode == Fair {
			answer := experiment.Answer{Text: reply.Text, Measures: trial.Scores{trial.Attempts: float64(attempt)}}
			if fault != nil {
				answer.Fault = fault.Error()
			}
			return answer, nil
		}
		request = j.repair(reply.Text, fault)
	}
}

func (j *job) score(_ context.Context, s *experiment.Session, answer experiment.Answer) (trial.Scores, error) {
	correct := j.check(answer.Text) == nil
	scores := trial.Scores{trial.Correct: trial.Bool(correct), trial.OneShot: trial.Bool(correct && len(s.Calls()) == 1)}
	if j.Rows > 0 {
		j.measureDrift(*s.Calls()[0].Reply, scores)
	}
	return scores, nil
}

// withMessages returns the first request with another conversation in it.
func (j *job) withMessages(messages ...llm.Message) llm.Request {
	request := j.request
	request.Messages = messages
	return request
}
