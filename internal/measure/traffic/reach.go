package traffic

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// reach sums what a tool's calls are, as far as that limits what a rule can do.
type reach struct {
	quoted, commands, scripted int // calls of those kinds

	// The tokens of the results that no format can change.
	errorTokens, quotedTokens, proseTokens int
}

func (r *reach) add(s *meter.Sum) {
	r.errorTokens += s.ErrorTokens
	switch s.Kind {
	case harm.Verbatim:
		r.quoted, r.quotedTokens = r.quoted+s.Calls+s.Pages, r.quotedTokens+s.Seen-s.PageTokens-s.ErrorTokens
		return
	case harm.Command, harm.Search:
		r.commands += s.Calls + s.Pages
	}
	r.proseTokens += s.ProseTokens
}

// verbatim returns what a rule that names the tool must say, if anything. Without
// it, naming a tool would have the files that it reads respelled.
func (a *account) verbatim(calls int) string {
	switch {
	// A store of version 1 does not know the kinds of its calls.
	case harm.Kind(harm.Call{Tool: a.tool}) == harm.Verbatim, a.quoted > 0 && a.quoted >= calls-a.errors:
		return policy.Always
	case a.quoted+a.commands > 0:
		return policy.PerCall
	}
	return ""
}

// Unreached is some tokens that no lossless rule can cut.
type Unreached struct {
	Reason string  `json:"reason"` // a key of unreachedBecause
	Tokens int     `json:"tokens"`
	Share  float64 `json:"share"` // of all the tokens
}

func unreachedBecause(reason string) string {
	return map[string]string{
		"verbatim": "files and diffs, which an agent quotes when it edits; only max_tokens cuts them",
		"no_data":  "text with no data in it, or that the log has cut short; only max_tokens cuts it",
		"error":    "errors; only max_tokens cuts them",
		"built_in": "the agent's own tools, which no proxy stands before; hooks reach them",
		"scripted": "tools that a script calls too, which needs their results as they are",
	}[reason]
}

func (l *Ledger) unreached(tools []Tool, total int) []Unreached {
	sums := make(map[string]int)
	for i := range tools {
		t, a := &tools[i], l.tools[toolKey{tools[i].Server, tools[i].Tool}]
		rest := t.Tokens - a.errorTokens - a.quotedTokens - a.proseTokens
		sums["error"] += a.errorTokens
		sums["verbatim"] += a.quotedTokens
		switch {
		case t.Recommended.Verbatim == policy.Always:
			sums["verbatim"] += rest + a.proseTokens
			continue
		case a.scripted > 0:
			sums["scripted"] += rest
		case a.builtIn:
			sums["built_in"] += rest
		}
		sums["no_data"] += a.proseTokens
	}
	all := []Unreached{}
	for reason, tokens := range sums {
		if tokens > 0 {
			all = append(all, Unreached{reason, tokens, share(tokens, total)})
		}
	}
	slices.SortFunc(all, func(a, b Unreached) int {
		return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Reason, b.Reason))
	})
	return all
}

func (r *Report) addReach(p *render.Page) {
	table, part := render.Table{Columns: slices.Concat(prose("What"), numbers("Tokens", "Share"))}, 0.0
	for _, u := range r.Unreached {
		table.Add(render.Cells(unreachedBecause(u.Reason), words.Int(u.Tokens), words.Percent(u.Share))...)
		part += u.Share
	}
	addSection(p, "Out of a format's reach", words.Percent(part)+" of the tokens", table)
}
