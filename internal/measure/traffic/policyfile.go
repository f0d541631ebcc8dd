package traffic

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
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
	f.comment("", fmt.Sprintf("Written by tokpare report from %s, counted with %s. Use it with: tokpare proxy --policy FILE -- COMMAND",
		words.Count(r.Total.Calls, "call"), r.Tokenizer))
	f.comment("", "A rule that is commented out would leave data out. The agent is told what is missing, and can ask for it.")
	fmt.Fprintf(&f, "version: %d\n", policyfile.Version)
	f.defaultRule()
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
		f.comment("  ", t.summary())
		for _, other := range namesakes[t.Tool][1:] {
			if other.rule().String() == t.rule().String() {
				f.comment("  ", other.summary())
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
	return append(f.Bytes(), seal(f.Bytes())...), conflicts
}

func (t *Tool) summary() string {
	tokens := words.Count(t.Tokens, "token")
	if t.Recommended.Change {
		tokens += fmt.Sprintf(", predicted %s (%s)", words.Int(t.Recommended.Tokens), words.Change(compare.Change(t.Recommended.Tokens, t.Tokens)))
	}
	return fmt.Sprintf("%s: %s, %s; %s.", t.Name(), words.Count(t.Calls, "call"), tokens, t.Recommended.sentence())
}

type policyFile struct {
	bytes.Buffer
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
			entries.comment("  ", t.summary())
			entries.rule(t, true)
		}
		f.WriteString(policyfile.Entry(server, policy.Rule{}) + "    tools:\n")
		for line := range strings.Lines(entries.String()) {
			f.WriteString("    " + line)
		}
	}
}

// comment wraps text, which may hold anything that a log does.
func (f *policyFile) comment(indent, text string) {
	const width = 80
	line := indent + "#"
	for word := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(word, func(r rune) bool { return !strconv.IsPrint(r) }) {
			word = strconv.Quote(word)
		}
		if len(line)+len(word) >= width && line != indent+"#" {
			f.WriteString(line + "\n")
			line = indent + "#"
		}
		line += " " + word
	}
	f.WriteString(line + "\n")
}

const sealPrefix = "\n# tokpare report replaces this file only while it is unedited: "

func seal(text []byte) []byte {
	sum := sha256.Sum256(text)
	return fmt.Appendf(nil, "%s%x\n", sealPrefix, sum[:6])
}

// IsUnedited reports whether to overwrite a policy file would lose nobody's
// work: it is empty, or is as [Report.Policy] wrote it.
func IsUnedited(text []byte) bool {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // as Git checks it out on Windows
	if end := bytes.LastIndex(text, []byte(sealPrefix)); end >= 0 {
		return bytes.Equal(text[end:], seal(text[:end]))
	}
	return len(bytes.TrimSpace(text)) == 0
}
