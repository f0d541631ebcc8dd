package shape

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/pager"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/query"
)

// answerTokens caps a query's answer under a rule that has no cap in tokens.
const answerTokens = 8000

// IsolateQueries makes each jq expression that a model sends run in a child
// process of this same program, so that none can exhaust its memory or leave a core
// busy. Call it first in main: in such a child, it does not return.
//
// Without it an expression's time and memory are checked between its steps, and
// a single step that is built to do harm can overshoot them.
func IsolateQueries() { query.Isolate() }

// more answers a call to the paging tool, and charges it to the original one.
func (s *Shaper) more(ctx context.Context, o *Outcome) error {
	request, err := engine.ParsePageRequest(o.Call.Arguments)
	if err != nil {
		return err
	}
	held, err := s.vault.Get(ctx, o.Call.Owner, request.Handle)
	if err != nil {
		return err
	}
	o.Call.Server, o.Call.Tool, o.Rule = held.Server, held.Tool, held.Rule
	rule, opts := policyfile.ParseRule(held.Paging), s.options(ctx, o, o.warnUnheld)
	if request.Query == "" && len(rule.Omit) == 0 && slices.Equal(request.Fields, rule.Fields) {
		request.Fields = nil // an agent that names them on every page is going on, not starting again
	}
	if request.Query != "" || request.Fields != nil {
		request.From = pager.Cursor{Offset: request.From.Offset} // the rest is a place in something else
	}
	opts.Page, opts.Fields = &request, request.Fields
	switch {
	case request.Query != "":
		answer, err := query.Run(ctx, request.Query, held.Texts)
		if err != nil {
			return err
		}
		held.Texts, request.IsAnswer = [][]byte{answer}, true
		rule = policy.Rule{Policy: policy.Policy{Format: rule.Format}, MaxTokens: cmp.Or(rule.MaxTokens, answerTokens), Verbatim: policy.Never}
	case request.Fields != nil:
		if rule.Verbatim = policy.Never; len(finder.Documents(held.Texts)) == 0 {
			return errors.New("this result is text, so it has no fields; use offset, or jq over its array of lines")
		}
	default:
		opts.Hold = func([][]byte, policy.Rule) string { return request.Handle }
	}
	result := engine.FromTexts(held.Texts)
	page, err := result.Shape(rule, opts)
	if err == nil && request.IsAnswer && request.From.Offset >= max(page.Records, 1) {
		// The offset was copied from the notice, and would skip all of the answer.
		request.From = pager.Cursor{}
		page, err = result.Shape(rule, opts)
	}
	if err != nil {
		return err
	}
	if o.note(page); o.Call.Recall == ByShell {
		o.Output = page.Text()
	} else {
		o.Output = page.JSON()
	}
	return nil
}
