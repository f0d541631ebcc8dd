package shape

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// Result shapes the JSON of an MCP CallToolResult.
func (s *Shaper) Result(ctx context.Context, call Call, result []byte) Outcome {
	return s.shape(ctx, call, result, engine.Parse, func(shaped engine.Shaped) []byte { return s.parsable(call, shaped.JSON()) })
}

// Text shapes a result that is one text. A notice, if any, is its last line.
func (s *Shaper) Text(ctx context.Context, call Call, text []byte) Outcome {
	parse := func(text []byte) (*engine.Result, error) { return engine.FromText(text, false), nil }
	return s.shape(ctx, call, text, parse, engine.Shaped.Text)
}

func (s *Shaper) shape(ctx context.Context, call Call, input []byte, parse func([]byte) (*engine.Result, error), write func(engine.Shaped) []byte) Outcome {
	rule := s.policy.Rule(call.Server, call.Tool)
	call.Description = cmp.Or(call.Description, s.definitionOf(call).Get("description").Str())
	o := Outcome{Call: call, Rule: rule.Stored(), Input: input, Output: input}
	if !rule.ShapesResults() {
		return s.observe(ctx, o)
	}
	o.Err = func() (err error) {
		defer engine.Recover(&err)
		result, err := parse(input)
		if err != nil {
			return err
		}
		result.Kind = harm.Kind(harm.Call{ID: call.ID, Tool: call.Tool, Description: call.Description, Arguments: call.Arguments})
		var unheld error
		opts := s.options(ctx, &o, func(err error) { unheld = err })
		opts.MayDrop = mayDrop(call, rule, s.definitionOf(call))
		opts.Fields, _ = engine.ParseFields(s.addedFields(call, rule)) // Intercept refuses those that are wrong
		if rule.Format != "" && !rule.DropStructured && s.needsJSONText(call, input) {
			rule.Format = format.Baseline
		}
		shaped, err := result.Shape(rule, opts)
		if unheld != nil && call.Recall == ByShell {
			return unheld // a command may not be safe to run again, so none of its output may be lost
		} else if unheld != nil {
			o.warnUnheld(unheld)
		}
		if o.note(shaped); shaped.Changed && s.landsInFile(call, rule, shaped) {
			o.Records, o.Kept = 0, 0
		} else if shaped.Changed {
			rule.DropStructured = rule.DropStructured || shaped.Dropped
			o.Output, o.Rule = write(shaped), rule.Stored()
		}
		return err
	}()
	return s.observe(ctx, o)
}

// landsInFile reports whether the client would save even the shaped result to a file,
// where it is of most use as it came, to jq. A rule that names the tool, or that leaves
// something out, is followed all the same.
func (s *Shaper) landsInFile(call Call, rule policy.Rule, shaped engine.Shaped) bool {
	client := profile.Find(call.Client)
	if !client.Saves || rule.Named || rule.Omits() {
		return false
	}
	text := shaped.Text()
	mayExceed := func(tokens int) bool { return client.Exceeds(profile.Size{Tokens: tokens}) }
	return client.Exceeds(profile.Size{Bytes: len(text)}) || mayExceed(len(text)) && mayExceed(s.counter.Count(text))
}

func (s *Shaper) options(ctx context.Context, o *Outcome, onUnheld func(error)) engine.Options {
	opts := engine.Options{Counter: s.counter, InShell: o.Call.Recall == ByShell}
	if o.Call.Recall == Never {
		return opts
	}
	opts.Hold = func(texts [][]byte, rule policy.Rule) string {
		entry := hold.Entry{Server: o.Call.Server, Tool: o.Call.Tool, Rule: o.Rule, Paging: rule.JSON(), Texts: texts}
		handle, err := s.vault.Put(ctx, o.Call.Owner, entry)
		if err != nil {
			onUnheld(fmt.Errorf("a result cannot be held for paging: %w", err))
			return ""
		}
		return handle
	}
	return opts
}

func (o *Outcome) warnUnheld(err error) { o.warnf("%s: %v", cmp.Or(o.Call.Tool, "input"), err) }

func (o *Outcome) note(shaped engine.Shaped) {
	o.Records, o.Kept = shaped.Records, shaped.Kept
	for _, warning := range shaped.Warnings {
		o.warnf("%s: %s", cmp.Or(o.Call.Tool, "input"), warning)
	}
}

// mayDrop reports whether structured data may be moved into the text although no
// rule says so: a format is wanted, the model is shown the data in its place, and
// nothing else reads it.
func mayDrop(call Call, rule policy.Rule, definition rawjson.Value) bool {
	meta := definition.Get("_meta")
	drawsPage := meta.Get("ui") != nil || meta.Get("ui/resourceUri") != nil || meta.Get("openai/outputTemplate") != nil
	return rule.Format != "" && (!rule.Named || rule.AutoStructured) && !rule.KeepStructured && !drawsPage && profile.Find(call.Client).ModelAlone
}
