package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/prompt"
)

func newPromptCommand(a *app) *cobra.Command {
	var file schemaFlag
	var in inputFlags
	var tokenizer tokenizerFlag
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "prompt --schema FILE",
		Short: "Write the instruction that makes a model answer in TOON",
		Long: `Write a short instruction that shows a model the TOON layout of one schema.
Send it with the task, and read the reply with "tokpare repair".

The instruction goes to standard output. Standard error gets its cost in
tokens, and the number of rows at which a TOON reply has saved that much
against compact JSON, estimated with made-up values.`,
		Example: `  tokpare prompt --schema examples/tickets.schema.json
  tokpare prompt --schema order.yaml --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.loadSchema(cmd.Context(), file, in.Options)
			if err != nil {
				return err
			}
			encoding, err := a.resolveTokenizer(cmd.Context(), tokenizer.name)
			if err != nil {
				return err
			}
			text := prompt.Write(s)
			cost := prompt.Price(s, text, encoding.Count)
			if asJSON {
				return a.writeJSON(struct {
					Prompt    string `json:"prompt"`
					Tokenizer string `json:"tokenizer"`
					prompt.Cost
				}{text, encoding.Name(), cost})
			}
			if _, err := fmt.Fprintln(a.Out, text); err != nil {
				return err
			}
			a.notef("The prompt costs %s (%s); the schema as compact JSON costs %s.",
				words.Count(cost.Tokens, "token"), encoding.Name(), words.Int(cost.SchemaTokens))
			a.notef("%s", payback(cost))
			return nil
		},
	}
	file.register(cmd)
	tokenizer.register(cmd)
	in.registerEncoding(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the prompt and its cost as JSON")
	return cmd
}

func payback(cost prompt.Cost) string {
	saving := fmt.Sprintf("TOON saves about %s tokens a row against compact JSON", words.Float(cost.SavingPerRow, 1))
	switch {
	case cost.BreakEven != nil:
		return fmt.Sprintf("%s, which pays for the prompt at %s.", saving, words.Count(*cost.BreakEven, "row"))
	case cost.SavingPerRow > 0:
		return saving + ", but the schema allows too few rows to pay for the prompt."
	case cost.SavingPerRow == 0:
		return "The reply has no rows whose savings could pay for the prompt; compact JSON is likely to cost less."
	}
	return "No number of rows pays for the prompt: for this schema, ask for compact JSON."
}
