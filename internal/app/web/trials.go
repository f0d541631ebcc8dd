package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/store"
)

const trialsPerPage = 50

func trialPath(t *trial.Trial) string { return "/trials/" + url.PathEscape(t.ID) }

// trialList draws one page of the trials that the query's filters let through.
func trialList(set scorecard.Trials, query url.Values) markup {
	shown := set
	var filters markup
	filter := func(name string, key scorecard.Key) {
		wanted := query.Get(name)
		filters += markupf(`<label>%s <select name="%[1]s"><option value="">any</option>%s</select></label>`, name, options(set.Keys(key), wanted))
		shown = shown.Where(func(t *trial.Trial) bool { return wanted == "" || key(t) == wanted })
	}
	filter("model", scorecard.ByModel)
	filter("arm", scorecard.ByArm)
	filter("outcome", func(t *trial.Trial) string { return scorecard.Outcome(t).Text })

	pages := max(1, (len(shown)+trialsPerPage-1)/trialsPerPage)
	number, _ := strconv.Atoi(query.Get("page")) // anything else is the first
	number = min(max(number, 1), pages)
	link := func(to int, text string) markup {
		if to < 1 || to > pages {
			return "<span></span>"
		}
		query.Set("page", strconv.Itoa(to))
		return markupf(`<a href="?%s#trials">%s</a>`, query.Encode(), text)
	}
	table := scorecard.TrialTable(shown[(number-1)*trialsPerPage:min(number*trialsPerPage, len(shown))], trialPath)
	list := &render.Page{Blocks: []render.Block{table}}
	if len(shown) == 0 {
		list.Add(render.Note{Tone: render.Muted, Text: "No trial matches. Set a filter back to any."})
	}
	return markupf(`<section id="trials">%s<form class="filters" action="#trials">%s<button>Filter</button></form>%s`+
		`<nav class="trail">%s<span>Page %d of %d</span>%s</nav></section>`,
		draw(&render.Page{Blocks: []render.Block{render.Heading{Text: "Trials", Detail: words.Int(len(shown)) + " of " + words.Int(len(set))}}}),
		filters, draw(list), link(number-1, "← Previous"), number, pages, link(number+1, "Next →"))
}

func (s *server) trial(r *http.Request) (view, error) {
	var t trial.Trial
	found := false
	_, _, err := s.Sources.eachStore(r.Context(), func(db *store.Store) (err error) {
		if found {
			return nil
		}
		if t, found, err = db.Trial(r.Context(), r.PathValue("id")); found {
			t.Calls, err = db.TrialCalls(r.Context(), t.ID)
		}
		return err
	})
	if err != nil || !found {
		return view{}, cmp.Or(err, error(notFound("The store has no such trial.")))
	}
	return view{
		above: markupf(`<nav class="trail"><a href="%s#trials">← All trials of this experiment</a></nav>`, experimentPath(&t)),
		page:  scorecard.TrialPage(&t),
	}, nil
}
