package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Server is what one server costs before any call is made. The definitions are
// known only from a store.
type Server struct {
	Server           string `json:"server"`
	Sessions         int    `json:"sessions"`
	Definitions      int    `json:"definitions"`
	DefinitionTokens int    `json:"definition_tokens"`
	UncalledTokens   int    `json:"uncalled_tokens"` // in the definitions of tools that were never called

	// What DefinitionTokens would be if every tool were cut at least so far.
	TrimTokens  int `json:"trim_tokens"`
	BriefTokens int `json:"brief_tokens"`
	// Recommended is [policy.Trim] if that is advised, and not yet in force.
	Recommended string `json:"recommended_definition,omitempty"`
	// Deferred is set if the client sends the model only the tools that it searches for.
	Deferred bool   `json:"deferred,omitempty"`
	Hide     []Idle `json:"hide_suggestions,omitempty"` // the costliest first

	deferredBy        string
	sent, sentSavings int                // of the tokens on each request, and of those that the advice saves
	levels            map[string]string  // in force, for each of the server's own tools
	perTool           map[string]Amounts // of the tokens on each request
	conversations     float64            // that the bill charges them to
}

// Idle is a costly tool that was never called.
type Idle struct {
	Tool   string `json:"tool"`
	Tokens int    `json:"tokens"` // once trimmed
}

// costlyDefinition is the tokens from which an idle tool is worth a line in a policy.
const costlyDefinition = 100

func (l *Ledger) serverList(m meter.Meter) []Server {
	servers := []Server{}
	for _, name := range slices.Sorted(maps.Keys(l.servers)) {
		if l.opts.Server == "" || name == l.opts.Server {
			servers = append(servers, l.serverReport(name, m))
		}
	}
	return servers
}

func (l *Ledger) serverReport(name string, m meter.Meter) Server {
	account := l.servers[name]
	s := Server{Server: name, Sessions: len(account.sessions), levels: make(map[string]string), perTool: make(map[string]Amounts)}
	describes := false
	for _, d := range current(account.definitions) {
		level, ours := policyfile.ParseRule(d.Policy).Definition, d.Before.Tokens == 0
		if !ours {
			s.levels[d.Tool] = level
		}
		client, idle := cmp.Or(l.opts.Client, new(profile.Find(d.Profile))), l.tools[toolKey{name, d.Tool}] == nil
		trim, brief := atLevels(d, level)
		if !idle || !client.Defers {
			s.perTool[d.Tool] = Amounts{Definitions: float64(d.After.Tokens), Saved: float64(d.Before.Tokens - d.After.Tokens), Savable: float64(d.After.Tokens - trim)}
		}
		if d.After.Tokens == 0 {
			continue // it is hidden
		}
		describes = describes || d.Tool == definition.DescribeTool
		s.Definitions, s.DefinitionTokens = s.Definitions+1, s.DefinitionTokens+d.After.Tokens
		s.TrimTokens, s.BriefTokens = s.TrimTokens+trim, s.BriefTokens+brief
		if client.Defers {
			s.Deferred, s.deferredBy = true, client.Name
		}
		if !idle || !client.Defers {
			s.sent, s.sentSavings = s.sent+d.After.Tokens, s.sentSavings+d.After.Tokens-trim
		}
		if idle && !ours {
			if s.UncalledTokens += d.After.Tokens; trim >= costlyDefinition && !client.Defers && len(l.tools) > 0 {
				s.Hide = append(s.Hide, Idle{d.Tool, trim})
			}
		}
	}
	if s.BriefTokens < s.TrimTokens && !describes {
		s.BriefTokens += m.DefinitionAt("", []byte(definition.DescribeToolDefinition))
	}
	if s.DefinitionTokens-s.TrimTokens >= minTokensPerCall {
		s.Recommended = policy.Trim
	} else {
		s.sentSavings = 0
	}
	slices.SortFunc(s.Hide, func(a, b Idle) int { return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Tool, b.Tool)) })
	return s
}

// current leaves out the tools that only an earlier policy added.
func current(byTool map[string]meter.Definition) []meter.Definition {
	const oneListing = 10 * time.Second // from its first page to its last
	all := slices.Collect(maps.Values(byTool))
	var latest time.Time
	for _, d := range all {
		if d.Time.After(latest) {
			latest = d.Time
		}
	}
	return slices.DeleteFunc(all, func(d meter.Definition) bool {
		return (d.Tool == engine.PagingTool || d.Tool == definition.DescribeTool) && latest.Sub(d.Time) > oneListing
	})
}

// atLevels returns what a definition would cost if it went from its level in force
// to trim and to brief, still with whatever its rule adds.
func atLevels(d meter.Definition, level string) (trim, brief int) {
	now := d.After.Tokens
	switch {
	case d.TrimTokens == 0, level == policy.Brief:
		return now, now
	case level == policy.Trim:
		return now, now - d.TrimTokens + d.BriefTokens
	}
	return now - d.Before.Tokens + d.TrimTokens, now - d.Before.Tokens + d.BriefTokens
}

// AdvisesTrim reports whether some server's definitions should be trimmed.
func (r *Report) AdvisesTrim() bool {
	return slices.ContainsFunc(r.Servers, func(s Server) bool { return s.Recommended != "" })
}

// withTrim adds the advice on definitions to the verdict on results.
func (r *Report) withTrim(verdict render.Note) render.Note {
	if !r.AdvisesTrim() {
		return verdict
	}
	listed, saved := 0, 0
	for _, s := range r.Servers {
		listed, saved = listed+s.DefinitionTokens, saved+s.DefinitionTokens-s.TrimTokens
	}
	verdict.Tone, verdict.Text = render.Good, strings.TrimSpace(fmt.Sprintf("definition: trim would save %s of the %s tokens of tool definitions (%s), and lose nothing. %s",
		words.Int(saved), words.Int(listed), words.Percent(share(saved, listed)), strings.Replace(verdict.Text, "Change nothing", "Change nothing else", 1)))
	return verdict
}

func (r *Report) addDefinitions(p *render.Page) {
	table := render.Table{Columns: named("Server", numbers("Tools", "Tokens", "Trimmed", "Brief", "Never called"))}
	var notes []render.Block
	for _, s := range r.Servers {
		if s.Definitions == 0 {
			continue
		}
		table.Add(render.Cells(s.Server, words.Int(s.Definitions), words.Int(s.DefinitionTokens), words.Int(s.TrimTokens),
			words.Int(s.BriefTokens), words.Int(s.UncalledTokens))...)
		if text := s.remark(); text != "" {
			notes = append(notes, render.Note{Tone: render.Muted, Text: s.Server + ": " + text})
		}
	}
	addSection(p, "Tool definitions", "sent with every request", table)
	p.Add(notes...)
}

func (s *Server) remark() string {
	const few = 3
	if s.Deferred {
		return s.deferredBy + " sends a definition only once the model has searched for it, so brief and hide would save little."
	} else if len(s.Hide) == 0 {
		return ""
	}
	var names []string
	tokens := 0
	for i, idle := range s.Hide {
		if tokens += idle.Tokens; i < few {
			names = append(names, idle.Tool)
		}
	}
	if len(s.Hide) > few {
		names = append(names, words.Int(len(s.Hide)-few)+" more")
	}
	return fmt.Sprintf("if the agent can do without %s, which it never called, definition: hide saves a further %s tokens.",
		words.List(names, "and"), words.Int(tokens))
}
