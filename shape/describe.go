package shape

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// describe answers a call for a tool's whole definition.
func (s *Shaper) describe(_ context.Context, o *Outcome) error {
	asked := rawjson.Value(o.Call.Arguments).Get("tool").Str()
	if asked == "" {
		return errors.New(`give the name of a tool, as in {"tool": "search"}`)
	}
	call := o.Call
	names := s.listed.names(call)
	call.Tool = meant(asked, call.Server, names)
	names = slices.DeleteFunc(names, func(name string) bool { return s.policy.Rule(call.Server, name).Definition == policy.Hide })
	if !slices.Contains(names, call.Tool) {
		if near := words.Suggest(asked, names); len(near) > 0 {
			return fmt.Errorf("this server has no tool named %s; did you mean %s?", tape.Excerpt([]byte(asked)), words.List(near, "or"))
		}
		return fmt.Errorf("this server has no tool named %s", tape.Excerpt([]byte(asked)))
	}
	if o.Output = s.whole(o, call); call.Recall != ByShell {
		o.Output = engine.TextResult(o.Output, false)
	}
	return nil
}

// meant returns the tool that a model asks about, or "". A client may have shown
// it the name after the server's, and with other punctuation, as in mcp__notion__get_page.
func meant(asked, server string, names []string) (best string) {
	if slices.Contains(names, asked) {
		return asked
	}
	plain := func(name string) string {
		return "_" + strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '_'
		}, name)
	}
	asked = plain(asked)
	for _, name := range names {
		prefix, fits := strings.CutSuffix(asked, plain(name))
		isClients := prefix == "" || prefix == plain(server) || strings.HasPrefix(prefix, "_mcp_") || strings.HasSuffix(prefix, "_")
		if fits && isClients && len(name) > len(best) {
			best = name
		}
	}
	return best
}

// whole returns a tool's definition with nothing abridged, less what is only for clients.
func (s *Shaper) whole(o *Outcome, call Call) rawjson.Value {
	rule := s.policy.Rule(call.Server, call.Tool)
	rule.Definition = policy.Trim
	return s.definition(o, call, rule, s.definitionOf(call)).Without("icons").Without("_meta")
}

// faults returns how arguments fail a tool's whole schema. Where it cannot tell,
// it finds none, which leaves them to the server; Tools has warned of that.
func (s *Shaper) faults(call Call, arguments []byte) (faults []string) {
	defer engine.Recover(new(error))
	if tool, err := definition.Parse(s.definitionOf(call)); err == nil {
		faults, _ = tool.Faults(arguments)
	}
	return faults
}

// correction gives a model all that it needs to get a call right at the next try.
func (s *Shaper) correction(o *Outcome, faults []string) error {
	return fmt.Errorf("%s was not run, because its arguments do not fit its schema:\n- %s\nCall it again, following its full definition:\n%s",
		o.Call.Tool, strings.Join(faults, "\n- "), s.whole(o, o.Call))
}
