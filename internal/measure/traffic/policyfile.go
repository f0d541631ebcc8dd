package traffic

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/measure/compare"
)

// Policy returns a policy file with the lossless advice on, and the lossy
// suggestions commented out. Rules that are in force and were not advised
// against are kept.
//
// Where tools of one name need different rules, the costliest gets the file's, and
// the others get their servers'. A conflict says so, since a log may know a server
// by another name than the proxy does.
func (r *Report) Policy() (text []byte, conflicts []string) {
	f := policyFile{level: r.defaultLevel()}
	f.Comment("", fmt.Sprintf("Written by tokpare report from %s, counted with %s. Use it with: tokpare proxy --policy FILE -- COMMAND",
		words.Count(r.Total.Calls, "call"), r.Tokenizer))
	f.Comment("", "A rule that is commented out would leave data out. The agent is told what is missing, and can ask for it.")
	if r.Period != nil { // so that prove does not replay it over the same calls
		f.Period(r.Period.From, r.Period.To)
	}
	fmt.Fprintf(&f, "version: %d\n", policyfile.Version)
	f.defaultRule(r.defaultFormat())
	f.WriteString("tools:\n")
	namesakes, apart := make(map[string][]*Tool), make(map[string][]*Tool)
	tools := r.withLevels(r.toolsWhere(func(t *Tool) bool { return !t.BuiltIn }), f.level)
	for _, t := range tools {
		namesakes[t.Tool] = append(namesakes[t.Tool], t)
	}
	for _, t := range tools {
		if namesakes[t.Tool][0] != t {
			continue
		}
		f.WriteString("\n")
		f.Comment("  ", t.summary())
		for _, other := range namesakes[t.Tool][1:] {
			if other.rule().String() == t.rule().String() {
				f.Comment("  ", other.summary())
			} else {
				apart[other.Server] = append(apart[other.Server], other)
				conflicts = append(conflicts, fmt.Sprintf("%s needs another rule than %s, and gets it only from a proxy that knows its server as %q; set that with --name",
					other.Name(), t.Name(), other.Server))
			}
		}
		f.rule(t, false)
	}
	f.idleTools(r.Servers, namesakes)
	f.servers(apart)
	return f.Sealed("report"), conflicts
}

func (t *Tool) summary() string {
	tokens := words.Count(t.Tokens, "token")
	if t.Recommended.Change {
		tokens += fmt.Sprintf(", predicted %s (%s)", words.Int(t.Recommended.Tokens), words.Change(compare.Change(t.Recommended.Tokens, t.Tokens)))
	}
	return fmt.Sprintf("%s: %s, %s; %s.", t.Name(), words.Count(t.Calls, "call"), tokens, t.Recommended.sentence())
}

type policyFile struct {
	policyfile.Writer
	level string // of definitions, by default
}

// rule writes a tool's key even if all below it is commented out, so that to
// uncomment a line never adds it to the tool before.
func (f *policyFile) rule(t *Tool, evenIfEmpty bool) {
	rule := t.rule()
	if rule.String() == (policy.Rule{Definition: f.level}).String() && len(t.Suggestions) == 0 && t.ScriptCalls == 0 && !evenIfEmpty {
		return
	}
	f.WriteString(policyfile.Entry(t.Tool, rule))
	for _, s := range t.Suggestions {
		fmt.Fprintf(f, "    # %s  # %s\n", s.Rule, s.Reason)
	}
}

func (t *Tool) rule() policy.Rule {
	rule := t.Recommended.rule
	rule.Verbatim = t.Recommended.Verbatim
	return rule
}

func (f *policyFile) servers(tools map[string][]*Tool) {
	if len(tools) > 0 {
		f.WriteString("\nservers:\n")
	}
	for _, server := range slices.Sorted(maps.Keys(tools)) {
		var entries policyFile
		for _, t := range tools[server] {
			entries.Comment("  ", t.summary())
			entries.rule(t, true)
		}
		f.WriteString(policyfile.Entry(server, policy.Rule{}) + "    tools:\n")
		for line := range strings.Lines(entries.String()) {
			f.WriteString("    " + line)
		}
	}
}
