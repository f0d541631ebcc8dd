package web

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/store"
)

// A view is one of the pages that show [Sources].
type view struct {
	above markup
	page  *render.Page
	below markup
}

// notFound says which page there is not.
type notFound string

func (e notFound) Error() string { return string(e) }

func (s *server) storePage(current tab, build func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := build(r)
		status := http.StatusOK
		if err != nil {
			status = http.StatusInternalServerError
			if _, ok := errors.AsType[notFound](err); ok {
				status = http.StatusNotFound
			}
			v = view{page: &render.Page{Title: http.StatusText(status), Blocks: []render.Block{render.Note{Tone: render.Bad, Text: controls.Word(err).Error()}}}}
			v.below = markupf(`<p><a href="%s">Back to %s</a></p>`, current.path, current.name)
		}
		s.writePage(w, status, current, v.page.Title, markupf(`<main class="document">%s%s%s</main>`, v.above, draw(v.page), v.below))
	}
}

func draw(page *render.Page) markup {
	var fragment strings.Builder
	_ = render.HTMLFragment(&fragment, page) // a Builder never fails
	return markup(fragment.String())
}

// experimentPath is the same for all trials that share a report.
func experimentPath(t *trial.Trial) string {
	sum := sha256.Sum256([]byte(t.Experiment + " " + t.Setup.String()))
	return fmt.Sprintf("%s/%x", experimentsTab.path, sum[:6])
}

func (s *server) trialSets(r *http.Request) (sets []scorecard.Trials, awaited []string, err error) {
	var trials []trial.Trial
	known := make(map[string]bool) // one store may be a copy of another
	_, awaited, err = s.Sources.eachStore(r.Context(), func(db *store.Store) error {
		more, err := db.Trials(r.Context())
		for _, t := range more {
			if !known[t.ID] {
				known[t.ID], trials = true, append(trials, t)
			}
		}
		return err
	})
	return scorecard.Split(scorecard.Of(trials)), awaited, err
}

func lastRun(set scorecard.Trials) time.Time {
	return slices.MaxFunc(set, func(a, b *trial.Trial) int { return a.Time.Compare(b.Time) }).Time
}

func (s *server) experiments(r *http.Request) (view, error) {
	sets, awaited, err := s.trialSets(r)
	slices.SortStableFunc(sets, func(a, b scorecard.Trials) int { return lastRun(b).Compare(lastRun(a)) })
	table := render.Table{Columns: []render.Column{
		{Header: "Experiment"}, {Header: "Models"}, {Header: "Setup", Kind: render.Prose}, {Header: "Arms", Kind: render.Number},
		{Header: "Trials", Kind: render.Number}, {Header: "Last run", Kind: render.Number},
	}}
	for _, set := range sets {
		cells := render.Cells(set[0].Experiment, strings.Join(set.Keys(scorecard.ByModel), ", "), set[0].Setup.String(),
			words.Int(len(set.Keys(scorecard.ByArm))), words.Int(len(set)), lastRun(set).Local().Format("2006-01-02 15:04"))
		cells[0].Link, cells[2].Tone = experimentPath(set[0]), render.Muted
		table.Add(cells...)
	}
	page := &render.Page{Title: experimentsTab.name, Blocks: []render.Block{table}}
	if len(sets) == 0 {
		flags := " --model PROVIDER:NAME" + s.Sources.dbFlag()
		return view{page: page, below: steps{
			{"See how well a model reads each format:", "tokpare bench retrieval" + flags},
			{"Or how well it writes them:", "tokpare bench generation" + flags},
		}.draw(nothingYet("trials", awaited))}, err
	}
	return view{page: page}, err
}

func (s *server) experiment(r *http.Request) (view, error) {
	sets, _, err := s.trialSets(r)
	if err != nil {
		return view{}, err
	}
	i := slices.IndexFunc(sets, func(set scorecard.Trials) bool { return experimentPath(set[0]) == r.URL.Path })
	if i < 0 {
		return view{}, notFound("The store has no such experiment.")
	}
	report, err := scorecard.Build(sets[i])
	if err != nil {
		return view{}, err
	}
	return view{
		above: markupf(`<nav class="trail"><a href="%s">← All experiments</a><a href="#trials">%s ↓</a></nav>`,
			experimentsTab.path, words.Count(len(sets[i]), "trial")),
		page:  report.Page(),
		below: trialList(sets[i], r.URL.Query()),
	}, nil
}
