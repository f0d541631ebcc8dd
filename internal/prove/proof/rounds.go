package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/stats"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// pairedRounds are always asked in both formats. After them, for as long as no
// answer has been wrong, the baseline is taken to be right without being asked.
// That can only overstate a loss, and spares the dearer half of the requests.
const pairedRounds = 8

var errNoQuestions = errors.New("its results hold nothing that a question could be asked about")

// An attempt is the test of one format.
type attempt struct {
	*ladder
	rung
	test      stats.Sequential
	last      int // the number of the latest round
	erred     bool
	questions int
	cutOff    int // replies
}

// run asks until the test ends, and returns why it could not, if so.
func (a *attempt) run(ctx context.Context) error {
	for a.test.Finding() == stats.Open {
		a.report(a)
		rounds := a.nextBatch(ctx)
		if len(rounds) == 0 {
			return errNoQuestions
		}
		arms, armErr := a.ask(ctx, rounds, a.format)
		spared := 0
		for !a.erred && a.test.Rounds() >= pairedRounds && spared < len(arms) && arms[spared] == 1 {
			spared++
		}
		baselines, err := a.ask(ctx, rounds[spared:len(arms)], format.Baseline)
		// Rounds count in the order of their drawing, so concurrency cannot change a verdict.
		for i, baseline := range slices.Concat(arms[:spared], baselines) {
			a.test.Add(arms[i], baseline)
			a.erred, a.questions = a.erred || min(arms[i], baseline) < 1, a.questions+len(rounds[i].sheet)
			if a.test.Finding() != stats.Open {
				return nil
			}
		}
		if err != nil {
			return err
		} else if armErr != nil {
			return armErr
		}
	}
	return nil
}

func (a *attempt) nextBatch(ctx context.Context) (rounds []round) {
	size := min(max(a.Runner.Concurrency, 1), max(a.test.RoundsLeft(), 1))
	if left := pairedRounds - a.test.Rounds(); left > 0 {
		size = min(size, left)
	}
	for range size {
		r, found := a.nextRound(ctx, a.format, a.last)
		if !found {
			break
		}
		rounds, a.last = append(rounds, r), r.number
	}
	return rounds
}

// ask returns the accuracy of each round, up to the first that has none. To leave
// that one out and go on would hide a format that makes requests fail.
func (a *attempt) ask(ctx context.Context, rounds []round, formatID string) (accuracies []float64, err error) {
	e := experiment.Experiment{Name: scorecard.Prove}
	for _, r := range rounds {
		e.Plans = append(e.Plans, a.plan(r, formatID))
	}
	trials, err := a.Runner.Run(ctx, e)
	for i, t := range trials {
		if t.Case != e.Plans[i].Case {
			break
		} else if t.Status != trial.Done {
			return accuracies, fmt.Errorf("a request failed: %s", t.Error)
		}
		accuracies, a.cutOff = append(accuracies, t.Scores[trial.Correct]), a.cutOff+int(t.Measures[cutOff])
	}
	if err != nil && !errors.Is(err, experiment.ErrBudget) {
		err = fatal{err}
	}
	return accuracies, err
}

// fatal is an error after which no tool can be tested.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// cutOff is the measure of a reply that reached its limit.
const cutOff = "cut_off"

func (r round) request(formatID string) llm.Request {
	if formatID == format.Baseline {
		return r.sheet.Request(r.baseline, r.whole)
	}
	return r.sheet.Request(r.text, r.whole)
}

// plan counts whatever the model leaves unanswered as wrong, in either format.
func (l *ladder) plan(r round, formatID string) experiment.Plan {
	request := r.request(formatID)
	return experiment.Plan{
		Case: l.tool.title() + "/" + strconv.Itoa(r.number), Arm: formatID, Model: l.model(), Repeat: 1,
		Inputs: []string{request.Messages[0].Text}, Expected: r.sheet.Key(), ScoreCutOff: true,
		Estimate: experiment.Estimate{Output: l.Runner.Counter.CountString(r.sheet.Key())},
		Ask: func(ctx context.Context, s *experiment.Session) (experiment.Answer, error) {
			reply, err := s.Complete(ctx, request)
			switch llm.KindOf(err) {
			case llm.Empty, llm.Refused, llm.Unfinished:
				err = nil
			case llm.TooLong, llm.Truncated:
				err = l.Names.Word(remedy.Errorf("%w; or lower %s", err, remedy.SampleTokens))
			}
			return experiment.Answer{Text: reply.Text, Measures: trial.Scores{cutOff: trial.Bool(reply.CutOff)}}, err
		},
		Score: func(_ context.Context, _ *experiment.Session, answer experiment.Answer) (trial.Scores, error) {
			return trial.Scores{trial.Correct: r.sheet.Grade(answer.Text)}, nil
		},
	}
}
