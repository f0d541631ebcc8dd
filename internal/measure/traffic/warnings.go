package traffic

import (
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/definition"
)

// warnings lists what a reader should know before trusting the figures.
func (r *Report) warnings(l *Ledger) []string {
	warnings := []string{}
	warnf := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if l.hasCopies {
		warnf("Two of the stores start with the same call, so some calls count twice. tokpare import merges stores, and counts each call once.")
	}
	if len(l.tokenizers) > 1 {
		warnf("The calls were counted with different tokenizers, %s, so their sums are only roughly right.", r.Tokenizer)
	}
	if tools := r.toolsWhere(func(t *Tool) bool { return t.hidden && !t.isDropping() }); len(tools) > 0 {
		warnf("The client shows its model the structured data of %s, and not the text. A format alone cannot help there: it needs structured: drop.",
			r.nameSome(tools))
	}
	if tools := r.toolsWhere((*Tool).dependsOnClient); len(tools) > 0 && slices.ContainsFunc(r.Clients, func(c Client) bool { return c.Assumed }) {
		warnf("The client is not known, and is taken to read the text. Claude Code, Codex and VS Code would read the structured data of %s, where a format alone cannot help. Name yours with --client.",
			r.nameSome(tools))
	}
	if tools := r.toolsWhere((*Tool).savesOtherThanJSON); len(tools) > 0 {
		warnf("The client saved results of %s to files, where an agent turns to jq, which reads only JSON. Cap them with max_tokens, or use json-compact.",
			r.nameSome(tools))
	}
	if tools := r.toolsWhere(func(t *Tool) bool { return t.Unmeasured > 0 }); len(tools) > 0 {
		calls, tokens := 0, 0
		for _, t := range tools {
			calls, tokens = calls+t.Unmeasured, tokens+max(t.EstimatedTokens-t.Tokens, 0)
		}
		estimate := ""
		if tokens > 0 {
			estimate = fmt.Sprintf(" If they were like the others, they cost about %s more tokens.", words.Int(tokens))
		}
		warnf("The log has no result for %s to %s, so their tokens are left out.%s", words.Count(calls, "call"), r.nameSome(tools), estimate)
	}
	for _, t := range r.Tools {
		for _, o := range t.Policies {
			if o.Failures > 0 {
				warnf("%s of %s could not be shaped, and went through as sent.", words.Count(o.Failures, "result"), t.Name())
			}
		}
	}
	return warnings
}

// isDropping reports whether the rule in force drops the structured data, and should go on doing so.
func (t *Tool) isDropping() bool { return t.live.DropStructured && t.Recommended.rule.DropStructured }

func (t *Tool) dependsOnClient() bool { return t.structured && !t.hidden && !t.isDropping() }

// savesOtherThanJSON reports whether, as advised, results may land in a file in another notation.
func (t *Tool) savesOtherThanJSON() bool {
	rule := t.Recommended.rule
	return t.limitedBy.Saves && rule.MaxTokens == 0 && rule.Limit == 0 && definition.Primer(rule.Format) != ""
}

func (r *Report) toolsWhere(is func(*Tool) bool) []*Tool {
	var tools []*Tool
	for i := range r.Tools {
		if is(&r.Tools[i]) {
			tools = append(tools, &r.Tools[i])
		}
	}
	return tools
}

// nameSome words a list of tools, of which only the first few are named.
func (r *Report) nameSome(tools []*Tool) string {
	const named = 3
	var names []string
	for _, t := range tools[:min(len(tools), named)] {
		names = append(names, r.label(t))
	}
	if len(tools) > named {
		names = append(names, words.Count(len(tools)-named, "other tool"))
	}
	return words.List(names, "and")
}

// label names a tool, with its server if there are several.
func (r *Report) label(t *Tool) string {
	if len(r.Servers) > 1 {
		return t.Name()
	}
	return t.Tool
}
