package scorecard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// whyFailed says why a trial is wrong or was not scored. It is empty for a right one.
func whyFailed(t *trial.Trial) string {
	again := " Run the same command again to retry it."
	switch t.Status {
	case trial.CutOff:
		return "The reply reached its limit on tokens before it ended, so it is neither right nor wrong."
	case trial.Unsupported:
		return "The model cannot take this arm: " + sentence(t.Error)
	case trial.Failed:
		return "No answer came: " + sentence(t.Error) + again
	case trial.Ungraded:
		return "The answer could not be graded: " + sentence(cmp.Or(t.Error, "the run was interrupted")) + again
	case trial.Done:
	}
	if t.Scores[trial.Correct] == 1 {
		return ""
	}
	why := whyWrong(t)
	if cut := int(t.Measures[trial.OverLimit]); cut > 0 {
		why += " The client's limit had cut " + words.Count(cut, "tool result") + "."
	}
	return why
}

func whyWrong(t *trial.Trial) string {
	failed := func(name string) bool {
		score, graded := t.Scores[name]
		return graded && score == 0
	}
	switch score := t.Scores[trial.Correct]; {
	case t.Measures[trial.OutOfTurns] > 0:
		return "The agent used up its turns without giving an answer."
	case t.Fault != "":
		return "The last reply was refused: " + sentence(t.Fault)
	case strings.TrimSpace(t.Answer) == "":
		return "The answer is empty."
	case failed(trial.Contains):
		wanted, _, _ := strings.Cut(t.Expected, "\n")
		return "The answer lacks some of what it must contain: " + sentence(wanted)
	case failed(trial.Judge):
		return "The judge failed the answer. " + judgement(t)
	case score > 0:
		return "Only " + words.WholePercent(score) + " of the answers are the expected ones."
	case t.Experiment == Generation: // stored without its fault
		return "The last reply cannot be read, or does not hold the expected data. Run the same command again to see where; it replays the saved replies."
	}
	return fmt.Sprintf("The model answered %s, but the expected answer is %s.", tape.Excerpt([]byte(t.Answer)), tape.Excerpt([]byte(t.Expected)))
}

func judgement(t *trial.Trial) string {
	for _, call := range slices.Backward(t.Calls) {
		if call.Grading && call.Reply != nil {
			return "It said: " + call.Reply.Text
		}
	}
	return ""
}

func sentence(text string) string { return strings.TrimRight(text, ". \n") + "." }
