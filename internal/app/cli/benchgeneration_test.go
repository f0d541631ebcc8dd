package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment/generation"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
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

func casesAt(sizes ...int) (cases []dataset.Case) {
	for _, rows := range sizes {
		for _, spec := range dataset.Cases() {
			cases = append(cases, spec.Make(dataset.DefaultSeed, rows))
		}
	}
	return cases
}

func (u modelUser) generate(flags string, more ...string) scorecard.GenerationReport {
	u.Helper()
	return jsonOf[scorecard.GenerationReport](u, u.asking(append(strings.Fields("bench generation "+flags), more...)...)...)
}

func (u modelUser) wantTracks(report scorecard.GenerationReport, tracks int, oneShot, final float64) {
	u.Helper()
	if len(report.Tracks) != tracks || len(report.Unscored) > 0 {
		u.Fatalf("%d tracks were scored, want %d; unscored: %v", len(report.Tracks), tracks, report.Unscored)
	}
	for _, score := range report.Tracks {
		if score.OneShot.Value != oneShot || score.Accuracy.Value != final {
			u.Errorf("%s: one-shot %v and final %v, want %v and %v", score.Arm, score.OneShot.Value, score.Accuracy.Value, oneShot, final)
		}
	}
}

func TestGenerationOracleScoresFullMarks(t *testing.T) {
	t.Parallel()
	file := filepath.Join(testenv.Root(t), "examples", "ticket.yaml")
	own, err := generation.LoadCases(file)
	if err != nil {
		t.Fatal(err)
	}
	u := newModelUser(t, writer(append(casesAt(0), own...), unspoiled))
	u.wantTracks(u.generate(""), 6, 1, 1)
	u.wantTracks(u.generate("--mode paper"), 3, 1, 1)
	u.wantTracks(u.generate("--case-file", file), 6, 1, 1)
	u.wantRequests(4*6 + 4*3 + 6)
}

var firstID = regexp.MustCompile(`\b1\b`)

func TestRepairLoop(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, writer(casesAt(0), func(r llmtest.Request, text string) string {
		if strings.Contains(r.LastText(), "users[0] is not in the task") {
			return text
		}
		return firstID.ReplaceAllString(text, "7")
	}))
	u.wantTracks(u.generate("--cases users"), 6, 0, 1)
	u.wantRequests(6 * 2)
	u.wantTracks(u.generate("--cases users"), 6, 0, 1) // replayed from the store
	u.wantRequests(6 * 2)

	// The study's repair has neither the task nor the place, so it cannot help this model.
	u.wantTracks(u.generate("--cases users --mode paper"), 3, 0, 0)
	u.wantRequests(6*2 + 3*3)
}

func TestACutOffReplyIsWrongOnlyInThePapersMode(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: `{"users":[`, CutOff: true}))
	u.run(1, "no trial could be scored", u.asking(strings.Fields("bench generation --cases users --tracks json")...)...)
	u.wantRequests(1)
	u.wantTracks(u.generate("--cases users --tracks json --mode paper"), 1, 0, 0)
}

func TestScaleFindsBreakEvenAndDrift(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, writer(casesAt(3, 10, 20, 40, 60, 80, 100), func(r llmtest.Request, text string) string {
		if !strings.HasPrefix(text, "users[") {
			return text
		}
		late := len(text) * 3 / 4
		return text[:late] + strings.ReplaceAll(text[late:], "\n  ", "\n  9")
	}))
	report := u.generate("--cases users --tracks json-compact,toon --attempts 1 --rows 3,10,20,40,60,80,100")
	if rows := report.Scaling[0].BreakEven[0].Rows; rows == nil || *rows <= 10 || *rows >= 60 {
		t.Errorf("the break-even is %+v", report.Scaling[0].BreakEven)
	}
	compact, toon := report.Drift[0], report.Drift[1]
	if compact.Verdict != "no row is wrong" || toon.Verdict != "errors grow towards the end" || toon.WrongRows[0] != 0 || toon.WrongRows[4] < 0.8 {
		t.Errorf("the drift is %+v", report.Drift)
	}
}
