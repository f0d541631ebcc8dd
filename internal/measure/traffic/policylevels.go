package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
)

// defaultLevel returns the definition that a written policy gives tools unless it
// names them: trim if it is advised or in force, and brief if that is in force throughout.
func (r *Report) defaultLevel() string {
	inForce := make(map[string]bool)
	for _, s := range r.Servers {
		for _, level := range s.levels {
			inForce[level] = true
		}
	}
	switch {
	case inForce[policy.Brief] && !inForce[policy.Trim] && !inForce[""]:
		return policy.Brief
	case inForce[policy.Trim] || r.AdvisesTrim():
		return policy.Trim
	}
	return ""
}

// withLevels returns copies of the tools, each with its level of definition, since a
// rule that names a tool takes nothing from the default. It adds the tools that were
// never called but are brief or hidden, and their namesakes.
func (r *Report) withLevels(called []*Tool, byDefault string) (tools []*Tool) {
	levels, special := make(map[toolKey]string), make(map[string]bool)
	for _, s := range r.Servers {
		for tool, level := range s.levels {
			if level == "" || level == policy.Trim {
				level = byDefault
			}
			levels[toolKey{s.Server, tool}], special[tool] = level, special[tool] || level != byDefault
		}
	}
	for _, t := range called {
		key, leveled := toolKey{t.Server, t.Tool}, *t
		leveled.Recommended.rule.Definition = cmp.Or(levels[key], t.Recommended.rule.Definition, byDefault)
		tools = append(tools, &leveled)
		delete(levels, key)
	}
	byName := func(a, b toolKey) int { return cmp.Or(cmp.Compare(a.server, b.server), cmp.Compare(a.tool, b.tool)) }
	for _, key := range slices.SortedFunc(maps.Keys(levels), byName) {
		if special[key.tool] {
			advice := Recommendation{Reason: "its definition is as you chose", rule: policy.Rule{Definition: levels[key]}}
			tools = append(tools, &Tool{Tool: key.tool, Server: key.server, Recommended: advice})
		}
	}
	return tools
}

// defaultFormat returns the automatic policy's format if that is in force for every
// tool with no rule of its own, so that tools which were not yet called keep it.
func (r *Report) defaultFormat() (format string) {
	for _, t := range r.toolsWhere(func(t *Tool) bool { return !t.BuiltIn && !t.live.Named }) {
		if format = t.live.Format; format != policy.Auto().Default.Format {
			return ""
		}
	}
	return format
}

func (f *policyFile) defaultRule(format string) {
	if format+f.level != "" {
		f.WriteString("default:\n")
	}
	if format != "" {
		fmt.Fprintf(f, "  format: %s\n", format)
	}
	if f.level != "" {
		fmt.Fprintf(f, "  definition: %s\n", f.level)
	}
}

// idleTools writes whole rules as comments, since a bare name would be a rule that
// undoes the default. It passes over the names that the file has already.
func (f *policyFile) idleTools(servers []Server, taken map[string][]*Tool) {
	written := make(map[string]bool)
	for _, s := range servers {
		idle := slices.DeleteFunc(slices.Clone(s.Hide), func(t Idle) bool { return taken[t.Tool] != nil || written[t.Tool] })
		if len(idle) > 0 {
			f.WriteString("\n")
			f.Comment("  ", s.Server+": these were never called. A hidden tool is not listed, and cannot be called.")
		}
		for _, t := range idle {
			written[t.Tool] = true
			key := strings.TrimSpace(policyfile.Entry(t.Tool, policy.Rule{}))
			fmt.Fprintf(f, "  # %s {definition: %s}  # %s on every request\n", key, policy.Hide, words.Count(t.Tokens, "token"))
		}
	}
}
