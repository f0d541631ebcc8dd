package cli

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/experiment/retrieval"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
)

// jsonOf returns the report of a command that must succeed.
func jsonOf[T any](u modelUser, args ...string) (report T) {
	u.Helper()
	if err := json.Unmarshal([]byte(u.run(0, "", slices.Concat(args, []string{"--json"})...)), &report); err != nil {
		u.Fatal(err)
	}
	return report
}

func (u modelUser) asking(args ...string) []string {
	return slices.Concat(args, []string{"--model", "llamacpp:m", "--base-url", u.server.URL})
}

// retrievalOracle knows the answers that --list gives, and finds damage by reading.
func retrievalOracle(t *testing.T, args []string) llmtest.Script {
	answers := map[string]string{}
	for _, q := range jsonOf[retrieval.Listing](newModelUser(t, nil), slices.Concat(args, []string{"--list"})...).Questions {
		answers[q.Text] = q.Answer
	}
	salary := regexp.MustCompile(`\b\d{5}\b`)
	return func(r llmtest.Request) llmtest.Response {
		data, question, _ := strings.Cut(strings.TrimSuffix(r.LastText(), "\nAnswer:"), "\nQuestion: ")
		switch {
		case !strings.HasSuffix(question, "YES or NO."):
			return llmtest.Response{Text: answers[question]}
		case strings.Count(data, "@example") == 20 && len(salary.FindAllString(data, -1)) == 20:
			return llmtest.Response{Text: "Yes."}
		}
		return llmtest.Response{Text: "No."}
	}
}

func TestRetrievalOracleScoresFullMarks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags   []string
		formats int
	}{
		"built-in":   {[]string{"--questions", "24", "--rows", "6"}, 7},
		"validation": {[]string{"--datasets", "validation"}, 7},
		"own":        {[]string{"--questions", "12", "--data", filepath.Join(testenv.Root(t), "examples", "orders.json")}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"bench", "retrieval"}, c.flags...)
			u := newModelUser(t, retrievalOracle(t, args))
			report := jsonOf[scorecard.RetrievalReport](u, u.asking(args...)...)
			if len(report.Formats) != c.formats || len(report.Unscored) > 0 {
				t.Fatalf("the formats are %v, with %v unscored", report.Arms, report.Unscored)
			}
			for _, score := range report.Formats {
				if score.Accuracy.Value != 1 {
					t.Errorf("%s: %d of %d right", score.Arm, score.Accuracy.Right, score.Accuracy.Trials)
				}
			}
			// A prompt cache that holds one text must never need an earlier one.
			var texts []string
			for _, r := range u.server.Requests() {
				data, _, _ := strings.Cut(r.LastText(), "\nQuestion: ")
				texts = append(texts, data)
			}
			runs := slices.Compact(texts)
			if distinct := slices.Compact(slices.Sorted(slices.Values(runs))); len(distinct) != len(runs) {
				t.Errorf("%d texts were shown in %d runs", len(distinct), len(runs))
			}
		})
	}
}

func TestAnotherPathToTheSameDataResumes(t *testing.T) {
	t.Parallel()
	u, examples := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: "42"})), filepath.Join(testenv.Root(t), "examples")
	quiz := func(path string) []string {
		return u.asking("bench", "retrieval", "--questions", "2", "--rows", "4", "--formats", "dense", "--data", path)
	}
	u.run(0, "This run made 2 calls", quiz(examples+"/orders.json")...)
	u.run(0, "nothing was sent", quiz(examples+"/../examples/orders.json")...)
}

func TestAlwaysSayingNoScoresHalfOnValidation(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: "NO"}))
	report := jsonOf[scorecard.RetrievalReport](u, u.asking("bench", "retrieval", "--datasets", "validation", "--formats", "smallest")...)
	if got := report.Formats[0].Accuracy; got.Right != 4 || got.Trials != 8 || len(report.ByDataset) != 5 {
		t.Errorf("%d of %d right, in %d sets", got.Right, got.Trials, len(report.ByDataset))
	}
}

func TestAFormatThatIsMisreadFailsTheGate(t *testing.T) {
	t.Parallel()
	oracle := retrievalOracle(t, slices.Concat(smallQuiz, []string{"--questions", "15"}))
	u := newModelUser(t, func(r llmtest.Request) llmtest.Response {
		if strings.HasPrefix(r.LastText(), "Format: TOON: indented") {
			return llmtest.Response{Text: "-1"}
		}
		return oracle(r)
	})
	if page := u.run(3, "toon", u.quiz("openai:m", "--max-loss", "5")...); !strings.Contains(page, "toon is 100.0 points below json-compact") {
		t.Error(page)
	}
	u.run(0, "This run made 6 calls", u.quiz("openai:m", "--questions", "15")...)
}
