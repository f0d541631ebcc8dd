package compare

import (
	"fmt"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
)

// MinSaving is the least share of tokens that a format must save to be advised.
// Below it, the saving is within what differs between tokenizers, and does not
// pay for a notation that models and tools know less well than JSON.
const MinSaving = 0.05

// minSavedTokens keeps a scrap of data from being advised a format for a token or two.
const minSavedTokens = 8

// Verdict is advice on a format.
type Verdict struct {
	Best   string `json:"best"`    // a lossless format's ID
	Advice string `json:"verdict"` // one line, with the reason
}

// Best returns the format to advise: the smallest lossless one if it saves at
// least [MinSaving], and otherwise compact JSON.
func (cs Costs) Best() Cost {
	base, smallest := cs.Baseline(), cs.Smallest()
	if Change(smallest.Tokens, base.Tokens) <= -MinSaving && base.Tokens-smallest.Tokens >= minSavedTokens {
		return smallest
	}
	return base
}

// advise words the choice, short of any reason that lies in the data.
func (cs Costs) advise() (advice string, keepJSON bool) {
	base, best, rival := cs.Baseline(), cs.Best(), cs.rival(true)
	change := 100 * Change(rival.Tokens, base.Tokens)
	switch {
	case best != base:
		return fmt.Sprintf("Use %s: %.1f%% fewer tokens than compact JSON", best.Format.ID, -change), false
	case rival.Format == nil || rival.Tokens == base.Tokens:
		return "Keep compact JSON: nothing that reads back without loss is smaller", true
	case change < 0 && base.Tokens-rival.Tokens < minSavedTokens:
		return fmt.Sprintf("Keep compact JSON: %s saves only %s", rival.Format.ID, words.Count(base.Tokens-rival.Tokens, "token")), true
	case change < 0:
		return fmt.Sprintf("Keep compact JSON: %s saves only %.1f%%", rival.Format.ID, -change), true
	}
	return fmt.Sprintf("Keep compact JSON: the closest that reads back without loss, %s, costs %.1f%% more", rival.Format.ID, change), true
}

// mostly is the tabular share from which tables explain a result.
const mostly = 0.5

func fileVerdict(costs Costs, s Structure, counter policy.Counter) Verdict {
	advice, keepJSON := costs.advise()
	best := costs.Best()
	if keepJSON {
		return Verdict{Best: best.Format.ID, Advice: advice + "; " + whyNoGain(s) + "."}
	}
	if best.Format.Fence == "toon" && s.Tabular >= mostly {
		advice += ", because " + words.WholePercent(s.Tabular) + " of the values are in tables, whose keys are written once"
	} else if best.Format.Advantage != "" {
		advice += ", because " + best.Format.Advantage
	}
	if primer := counter.Count([]byte(best.Format.Primer)); primer >= costs.Baseline().Tokens-best.Tokens {
		advice += fmt.Sprintf("; but if your model needs a primer for it, those %d tokens undo the saving", primer)
	}
	return Verdict{Best: best.Format.ID, Advice: advice + "."}
}

func whyNoGain(s Structure) string {
	switch {
	case s.obstacle != "":
		return s.obstacle
	case s.Tabular >= mostly && s.Records > 1:
		return "the tokens are in the values, which every format has to spell out"
	case s.Tabular >= mostly && s.Depth > deepLevels:
		return "what its tables save is spent on the nesting around them"
	case s.Tabular >= mostly:
		return "its tables are too short to gain from writing their keys once"
	case s.Tabular > 0:
		return "only " + words.Percent(s.Tabular) + " of the values are in tables"
	}
	return "there is no list of like records to make a table of"
}

func totalVerdict(costs Costs, files []File) Verdict {
	if len(files) == 1 {
		return files[0].Verdict
	}
	advice, keepJSON := costs.advise()
	gaining := 0
	for _, f := range files {
		if f.Formats.Best() != f.Formats.Baseline() {
			gaining++
		}
	}
	if keepJSON && gaining > 0 {
		advice += fmt.Sprintf("; another format pays on %d of the %d files", gaining, len(files))
	}
	return Verdict{Best: costs.Best().Format.ID, Advice: advice + "."}
}
