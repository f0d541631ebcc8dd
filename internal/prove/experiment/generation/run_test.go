package generation

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

// writer answers with the gold of the case that it is asked for, in the format
// that it is asked for, after spoil has had it.
func writer(cases []dataset.Case, spoil func(r llmtest.Request, text string) string) llmtest.Script {
	return func(r llmtest.Request) llmtest.Response {
		task, instruction, _ := strings.Cut(r.Messages[0].Text, "\n\n")
		id := "json"
		if strings.Contains(instruction, "TOON") {
			id = "toon"
		} else if strings.Contains(instruction, "minified") {
			id = format.Baseline
		}
		f, _ := format.Lookup(id)
		for _, c := range cases {
			if c.Task == task {
				text, _ := f.Append(nil, c.Gold)
				if r.JSONObject {
					return llmtest.Response{Text: spoil(r, string(text))}
				}
				return llmtest.Response{Text: "```" + f.Fence + "\n" + spoil(r, string(text)) + "\n```"}
			}
		}
		return llmtest.Response{Text: "What was the task?"}
	}
}

func unspoiled(_ llmtest.Request, text string) string { return text }

func casesAt(sizes ...int) []dataset.Case { return dataset.MakeCases(dataset.DefaultSeed, sizes...) }

func usersAt(sizes ...int) []dataset.Case {
	return slices.DeleteFunc(casesAt(sizes...), func(c dataset.Case) bool { return c.Name != "users" })
}

// A lab is a scripted model and a store, which outlast the runs made with them.
type lab struct {
	*testing.T
	server *llmtest.Server
	store  *store.Store
}

func newLab(t *testing.T, script llmtest.Script) lab {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "trials.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return lab{t, llmtest.Start(t, script), s}
}

// generate runs the given tracks, or else all of the mode's.
func (l lab) generate(cases []dataset.Case, mode Mode, attempts int, tracks ...string) scorecard.GenerationReport {
	l.Helper()
	const model = "llamacpp:m"
	if tracks == nil {
		tracks = Tracks(mode)
	}
	plans, err := Plans(cases, Options{Mode: mode, Tracks: tracks, Attempts: attempts, Models: []string{model}, Repeats: 1, Counter: o200k.Encoding()})
	if err != nil {
		l.Fatal(err)
	}
	runner := experiment.Runner{Store: l.store, Counter: o200k.Encoding(), Models: []experiment.Model{{Client: l.server.Client(l, model)}}}
	trials, err := runner.Run(l.Context(), experiment.Experiment{Name: scorecard.Generation, Setup: map[string]string{"mode": string(mode)}, Plans: plans})
	if err != nil {
		l.Fatal(err)
	}
	report, err := scorecard.Build(scorecard.Of(trials))
	if err != nil {
		l.Fatal(err)
	}
	return report.(scorecard.GenerationReport)
}

func (l lab) wantRequests(n int) {
	l.Helper()
	if got := len(l.server.Requests()); got != n {
		l.Fatalf("the model got %d requests, want %d", got, n)
	}
}

func (l lab) wantTracks(report scorecard.GenerationReport, tracks int, oneShot, final float64) {
	l.Helper()
	if len(report.Tracks) != tracks || len(report.Unscored) > 0 {
		l.Fatalf("%d tracks were scored, want %d; unscored: %v", len(report.Tracks), tracks, report.Unscored)
	}
	for _, score := range report.Tracks {
		if score.OneShot.Value != oneShot || score.Accuracy.Value != final {
			l.Errorf("%s: one-shot %v and final %v, want %v and %v", score.Arm, score.OneShot.Value, score.Accuracy.Value, oneShot, final)
		}
	}
}

func TestOracleScoresFullMarks(t *testing.T) {
	t.Parallel()
	file := filepath.Join(testenv.Root(t), "examples", "ticket.yaml")
	own, err := LoadCases(file)
	if err != nil {
		t.Fatal(err)
	}
	l := newLab(t, writer(append(casesAt(0), own...), unspoiled))
	l.wantTracks(l.generate(casesAt(0), Fair, DefaultAttempts), 6, 1, 1)
	l.wantTracks(l.generate(casesAt(0), Paper, DefaultAttempts), 3, 1, 1)
	l.wantTracks(l.generate(own, Fair, DefaultAttempts), 6, 1, 1)
	l.wantRequests(4*6 + 4*3 + 6)
}

var firstID = regexp.MustCompile(`\b1\b`)

func TestRepairLoop(t *testing.T) {
	t.Parallel()
	l := newLab(t, writer(casesAt(0), func(r llmtest.Request, text string) string {
		if strings.Contains(r.LastText(), "users[0] is not in the task") {
			return text
		}
		return firstID.ReplaceAllString(text, "7")
	}))
	l.wantTracks(l.generate(usersAt(0), Fair, DefaultAttempts), 6, 0, 1)
	l.wantRequests(6 * 2)
	l.wantTracks(l.generate(usersAt(0), Fair, DefaultAttempts), 6, 0, 1) // replayed from the store
	l.wantRequests(6 * 2)

	// The study's repair has neither the task nor the place, so it cannot help this model.
	l.wantTracks(l.generate(usersAt(0), Paper, DefaultAttempts), 3, 0, 0)
	l.wantRequests(6*2 + 3*3)
}

func TestACutOffReplyIsWrongOnlyInThePapersMode(t *testing.T) {
	t.Parallel()
	l := newLab(t, llmtest.Sequence(llmtest.Response{Text: `{"users":[`, CutOff: true}))
	if report := l.generate(usersAt(0), Fair, DefaultAttempts, "json"); len(report.Unscored) != 1 {
		t.Errorf("the unscored are %v", report.Unscored)
	}
	l.wantRequests(1)
	l.wantTracks(l.generate(usersAt(0), Paper, DefaultAttempts, "json"), 1, 0, 0)
}

func TestScaleFindsBreakEvenAndDrift(t *testing.T) {
	t.Parallel()
	l := newLab(t, writer(casesAt(3, 10, 20, 40, 60, 80, 100), func(r llmtest.Request, text string) string {
		if !strings.HasPrefix(text, "users[") {
			return text
		}
		late := len(text) * 3 / 4
		return text[:late] + strings.ReplaceAll(text[late:], "\n  ", "\n  9")
	}))
	report := l.generate(usersAt(3, 10, 20, 40, 60, 80, 100), Fair, 1, "json-compact", "toon")
	if rows := report.Scaling[0].BreakEven[0].Rows; rows == nil || *rows <= 10 || *rows >= 60 {
		t.Errorf("the break-even is %+v", report.Scaling[0].BreakEven)
	}
	compact, toon := report.Drift[0], report.Drift[1]
	if compact.Verdict != "no row is wrong" || toon.Verdict != "errors grow towards the end" || toon.WrongRows[0] != 0 || toon.WrongRows[4] < 0.8 {
		t.Errorf("the drift is %+v", report.Drift)
	}
}
