package cli

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// mcpServerFlags name an MCP server: a command after --, or --url and --header.
type mcpServerFlags struct {
	url     string
	headers []string

	command transport.Command
	remote  *transport.Remote // nil if the server is a command
}

func (f *mcpServerFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "url", "", "use the Streamable HTTP server at `URL`")
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, "send it a `HEADER`, with ${VAR} from the environment")
}

// resolve sets command or remote. A command's own messages will go to stderr.
func (f *mcpServerFlags) resolve(args []string, stderr io.Writer) error {
	switch {
	case len(args) == 0 && f.url == "":
		return usageErrorf("name the server: its command after --, or its address with --url")
	case len(args) > 0 && f.url != "":
		return usageErrorf("give a command or --url, not both")
	case len(f.headers) > 0 && f.url == "":
		return usageErrorf("--header needs --url")
	case f.url == "":
		f.command = transport.Command{Args: args, Stderr: stderr}
		if _, err := exec.LookPath(args[0]); errors.Is(err, exec.ErrNotFound) {
			return fmt.Errorf("%s: command not found; MCP clients often set a short PATH, so try the full path", args[0])
		}
		return nil
	}
	header, err := transport.ParseHeaders(f.headers)
	if err == nil {
		f.remote, err = transport.NewRemote(f.url, header, wording.Flags)
	}
	if err != nil {
		return usageError{err}
	}
	return nil
}

// label names the server without its arguments or its URL, which may hold secrets.
func (f *mcpServerFlags) label() string {
	if f.remote != nil {
		return f.remote.Host()
	}
	return filepath.Base(f.command.Args[0])
}
