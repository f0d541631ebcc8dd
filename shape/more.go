package shape

import (
	"context"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
)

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
	page, err := request.Page(held.Texts[0], policyfile.ParseRule(held.Rule), s.counter)
	if err != nil {
		return fmt.Errorf("%w; try other fields", err)
	}
	o.Output, o.Records, o.Kept = page.JSON, page.Omission.Records, page.Omission.Kept
	return nil
}
