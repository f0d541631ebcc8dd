package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/cut/repair"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/reply"
)

func newRepairCommand(a *app) *cobra.Command {
	var file schemaFlag
	var in inputFlags
	var opts repair.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "repair [FILE]",
		Short: "Turn a model's reply into validated JSON, or say what is wrong",
		Long: `Read a model's raw reply, in TOON, JSON or dense, and print its value as JSON.
Each fix is listed on standard error.

Only a fault with one reading is mended. A reply that is cut off, ambiguous or
short of data is refused with status 1, and a message to send back to the model.

Give the schema if there is one. It validates the value, settles types, and
catches replies that are valid TOON with the wrong meaning.`,
		Example: `  tokpare repair reply.txt --schema tickets.schema.json
  llm "List three rivers as TOON" | tokpare repair`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, name := cmd.Context(), inputNames(args)[0]
			if file.path == stdinName && name == stdinName {
				return usageErrorf("the schema and the reply cannot both come from standard input")
			}
			if opts.Limits = in.Limits; cmd.Flags().Changed("schema") {
				if opts.Schema, err = a.loadSchema(ctx, file, in.Options); err != nil {
					return err
				}
			}
			text, err := a.readText(ctx, name, in.Options)
			if err != nil {
				return err
			}
			result, err := interruptibly(ctx, func() (repair.Result, error) { return repair.Parse(string(text), opts) })
			if refusal, refused := errors.AsType[*repair.Refusal](err); refused {
				return a.reportRefusal(name, refusal, asJSON)
			} else if err != nil {
				return err
			}
			return a.reportRepair(name, result, asJSON)
		},
	}
	file.register(cmd)
	cmd.Flags().BoolVar(&opts.Recount, "recount", false, "accept fewer items than a header declares")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the value and its fixes, or the refusal, as JSON")
	in.registerEncoding(cmd)
	in.registerLimits(cmd)
	return cmd
}

func (a *app) reportRepair(name string, result repair.Result, asJSON bool) error {
	value := tape.AppendJSON(nil, result.Value)
	if asJSON {
		fixes := []reply.Fix{}
		for _, fix := range result.Fixes {
			fixes = append(fixes, reply.Fix(fix))
		}
		return a.writeJSON(struct {
			Value  json.RawMessage `json:"value"`
			Format string          `json:"format"`
			Fixes  []reply.Fix     `json:"fixes"`
			Doubt  string          `json:"doubt,omitempty"`
		}{value, result.Format, fixes, repair.Doubt(result)})
	}
	for _, fix := range result.Fixes {
		a.notef("%s:%d: %s", displayName(name), fix.Line, fix.Summary())
	}
	if doubt := repair.Doubt(result); doubt != "" {
		a.warnf("%s", doubt)
	}
	_, err := a.Out.Write(append(value, '\n'))
	return err
}

func (a *app) reportRefusal(name string, refusal *repair.Refusal, asJSON bool) error {
	if asJSON {
		if err := a.writeJSON(map[string]*reply.Error{"refusal": (*reply.Error)(refusal)}); err != nil {
			return err
		}
	}
	message := refusal.Message
	switch refusal.Reason {
	case repair.TooFewItems:
		message += " (--recount accepts the items as they are)"
	case repair.Limit:
		message += "; see --max-depth, --max-size and --max-expansion"
	}
	return inFile(name, &tape.SyntaxError{Line: refusal.Line, Column: refusal.Column, Err: errors.New(message)})
}
