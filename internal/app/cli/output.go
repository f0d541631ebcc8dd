package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/atomicfile"
	"github.com/tokpare/tokpare/internal/base/render"
)

// reportFlags choose how a command presents its report.
type reportFlags struct {
	json     bool
	markdown bool
	html     string
}

func (f *reportFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print the report as JSON")
	cmd.Flags().BoolVar(&f.markdown, "markdown", false, "print the report as Markdown")
	cmd.Flags().StringVar(&f.html, "html", "", "write the report to `FILE` as one HTML page (- for stdout)")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown", "html")
	cobra.CheckErr(cmd.MarkFlagFilename("html", "html"))
	cmd.PreRunE = func(*cobra.Command, []string) error { // says it more plainly than cobra would
		if f.json && f.markdown || f.html != "" && (f.json || f.markdown) {
			return usageErrorf("choose one of --json, --markdown and --html")
		}
		return nil
	}
}

// writeReport presents a report as its flags ask: result as JSON, or else the
// page that is built from it.
func (a *app) writeReport(ctx context.Context, f reportFlags, result any, page func() *render.Page) error {
	switch {
	case f.json:
		return a.writeJSON(result)
	case f.markdown:
		return render.Markdown(a.Out, page())
	case f.html != "":
		return a.writeFile(ctx, f.html, func(w io.Writer) error { return render.HTML(w, page()) })
	default:
		return terminalOf(a.Out).Draw(a.Out, page())
	}
}

// writeJSON prints a command's result for a program to read.
func (a *app) writeJSON(result any) error {
	enc := json.NewEncoder(a.Out)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(result)
}

// writeFile writes a file that the user named, whole or not at all. No name, or
// "-", means stdout.
func (a *app) writeFile(ctx context.Context, name string, write func(io.Writer) error) error {
	if name == "" || name == stdoutName {
		return write(a.Out)
	}
	return atomicfile.Write(ctx, name, 0o666, write)
}
