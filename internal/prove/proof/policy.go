package proof

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/data/format"
)

// A scope is the part of the written policy for one server, or for any.
type scope struct {
	fallback *entry
	tools    map[string]entry
}

type entry struct {
	rule     policy.Rule
	comments []string
}

// Policy returns the policy file that passed, with the evidence in comments. The
// given policy's other rules fall back on compact JSON, and leave nothing out.
func (r *Report) Policy() []byte {
	given := r.corpus.Policy
	top, servers := untested(given.Scope), map[string]*scope{}
	for name, s := range given.Servers {
		servers[name] = untested(s)
	}
	for _, t := range r.Tools {
		e, own := t.entry(), t.Server != "" && (len(given.Servers) > 0 || r.hasNamesake(t))
		switch {
		case t.tool.isFile && r.corpus.Len() == 1 && !t.rule.Named:
			e.rule.Verbatim, e.rule.AutoStructured, top.fallback = t.rule.Verbatim, t.rule.AutoStructured, &e
		case own:
			if servers[t.Server] == nil { // it takes the place of any pattern that the server fits
				servers[t.Server] = untested(given.ScopeOf(t.Server))
			}
			servers[t.Server].tools[t.Tool] = e
		default:
			top.tools[t.Tool] = e
		}
	}
	var f policyfile.Writer
	f.Comment("", fmt.Sprintf("Written by tokpare prove, with %s. A rule is safe if a loss of %.4g points of accuracy is ruled out, with 95%% confidence. "+
		"That holds for results like those tested, and for no other model.", cmp.Or(r.Model, "no model"), r.MaxLoss))
	fmt.Fprintf(&f, "version: %d\n", policyfile.Version)
	top.write(&f, "")
	for i, name := range slices.Sorted(maps.Keys(servers)) {
		if i == 0 {
			f.WriteString("servers:\n")
		}
		f.Rule("  ", name, policy.Rule{})
		servers[name].write(&f, "    ")
	}
	return f.Sealed("prove")
}

func (r *Report) hasNamesake(t ToolReport) bool {
	return slices.ContainsFunc(r.corpus.costliestFirst(), func(other *tool) bool { return other.name == t.Tool && other != t.tool })
}

// entry keeps each part of the tool's rule only if that part passed.
func (t ToolReport) entry() entry {
	e := entry{t.rule, []string{fmt.Sprintf("%s is %s: %s", t.tool.title(), t.Verdict, t.Reason)}}
	if t.Replay != nil && t.Replay.Verdict != Safe {
		e.rule = lossless(e.rule)
	}
	// A format was tested on what the rule kept, and not on what has just been put back.
	failed := len(t.Steps) > 0 && t.Steps[len(t.Steps)-1].Verdict != Safe
	if needsModel(e.rule.Format) && (failed || t.stopped != nil || isLossy(e.rule) != isLossy(t.rule)) {
		e.rule.Format = format.Baseline
	}
	if !e.rule.Named && e.rule.Verbatim == "" {
		e.rule.Verbatim = policy.PerCall // else naming the tool would have its files respelled
	}
	if !e.rule.Named && e.rule.Format != "" && !e.rule.KeepStructured {
		e.rule.AutoStructured = true // else it would save nothing for a client that reads structured data
	}
	dropped := e.rule.DropStructured || e.rule.AutoStructured && !t.tool.sharesStructured
	if t.tool.structured && !dropped && needsModel(e.rule.Format) {
		e.comments = append(e.comments, "Its client reads the structured data, so the format takes effect only with structured: drop.")
	}
	return e
}

func untested(given policy.Scope) *scope {
	strip := func(rule policy.Rule) entry {
		e := entry{rule: lossless(rule)}
		if needsModel(rule.Format) {
			e.rule.Format = format.Baseline
		}
		if needsModel(rule.Format) || isLossy(rule) {
			e.comments = []string{"In place of what is not proved: " + resultsOnly(rule).String() + "."}
		}
		return e
	}
	s := &scope{tools: map[string]entry{}}
	if given.Default != nil {
		s.fallback = new(strip(*given.Default))
	}
	for name, rule := range given.Tools {
		s.tools[name] = strip(rule)
	}
	return s
}

func (s *scope) write(f *policyfile.Writer, indent string) {
	write := func(indent, name string, e entry) {
		f.Comment(indent, strings.Join(e.comments, " "))
		f.Rule(indent, name, e.rule)
	}
	if s.fallback != nil {
		write(indent, "default", *s.fallback)
	}
	for i, name := range slices.Sorted(maps.Keys(s.tools)) {
		if i == 0 {
			f.WriteString(indent + "tools:\n")
		}
		write(indent+"  ", name, s.tools[name])
	}
}
