package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/relay/clients"
	"github.com/tokpare/tokpare/internal/store"
)

// scopeFlags choose whose settings a command works on.
type scopeFlags struct{ config string }

func (f *scopeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "", "take the servers in `FILE`, and look for no others")
	cmd.ValidArgs = clients.IDs()
}

func (f *scopeFlags) resolve(args []string) (scope clients.Scope, err error) {
	if scope.Config = f.config; f.config != "" && len(args) > 1 {
		return scope, usageErrorf("with --config, name at most the one client whose file it is")
	}
	for _, id := range args {
		client, err := clients.Lookup(id)
		if err != nil {
			return scope, usageError{err}
		}
		scope.Clients = append(scope.Clients, client)
	}
	scope.Places, err = clients.FindPlaces()
	return scope, err
}

// planFlags say whether to carry out a plan.
type planFlags struct{ yes, dryRun bool }

func (f *planFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the change, and write nothing")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "write without asking")
}

func newWrapCommand(a *app) *cobra.Command {
	var where scopeFlags
	var consent planFlags
	var labels labelFlag
	opts := wrapOptions()
	cmd := &cobra.Command{
		Use:   "wrap [CLIENT...]",
		Short: "Put the proxy before every server in your clients' settings",
		Long: `Find the MCP servers in your settings and in this folder's, show the change, and
put "tokpare proxy --auto" before each. All else in a file stays, byte for byte.
"tokpare status" shows the saving, and "tokpare unwrap" undoes it all.

CLIENT is claude-code, claude-desktop, codex, cursor, gemini-cli, vscode,
windsurf or zed. With none, it is every one that is found.`,
		Example: `  tokpare wrap --dry-run
  tokpare wrap claude-code --hooks
  tokpare wrap --config servers.json --policy policy.yaml --yes`,
		RunE: func(cmd *cobra.Command, args []string) error {
			scope, err := where.resolve(args)
			if err != nil {
				return err
			}
			if opts.Hooks && where.config != "" && len(args) == 0 {
				return usageErrorf("with --config, --hooks needs the name of the client")
			}
			if err := a.completeOptions(&opts); err != nil {
				return err
			}
			own, err := labels.resolve()
			if err != nil {
				return err
			}
			opts.Labels = own.String()
			plan, err := clients.Wrap(scope, opts)
			if err != nil {
				return err
			}
			if plan.IsEmpty() && plan.Err() == nil {
				a.notef("No MCP server was found. --config names a file that is elsewhere, and --hooks reaches an agent's own tools.")
			}
			return a.carryOut(cmd.Context(), plan, consent, `Restart the clients, and see "tokpare status" after some work.`)
		},
	}
	cmd.Flags().BoolVar(&opts.Hooks, "hooks", false, "also install hooks, which reach shell output and built-in tools")
	cmd.Flags().StringVar(&opts.Policy, "policy", "", "shape results by the policy in `FILE`")
	where.register(cmd)
	cmd.Flags().BoolVar(&opts.AllRemote, "all-remote", false, "also wrap remote servers whose entry has no credential")
	cmd.Flags().StringVar(&opts.Store, "db", "", "record in `DB`, a file or a postgres:// URL")
	labels.register(cmd)
	consent.register(cmd)
	return cmd
}

func wrapOptions() clients.Options { return clients.Options{Names: wording.Flags} }

// completeOptions makes every path a full one, since clients start servers in any
// folder, and finds a fault in the policy before every server would.
func (a *app) completeOptions(opts *clients.Options) (err error) {
	if opts.Policy == stdinName {
		return usageErrorf("--policy needs a file, which each server will read")
	} else if opts.Policy != "" {
		if _, err := loadPolicy(opts.Policy); err != nil {
			return err
		}
		if opts.Policy, err = filepath.Abs(opts.Policy); err != nil {
			return err
		}
	}
	if opts.Store, err = a.storeToWrite(opts.Store); err != nil {
		return err
	}
	opts.Program, err = a.ownPath()
	return err
}

// storeToWrite includes the environment's store, since several clients give a
// server only a few of the user's variables.
func (a *app) storeToWrite(given string) (string, error) {
	address := cmp.Or(given, os.Getenv(store.Variable))
	if address == "" {
		return "", nil
	} else if !store.IsServer(address) {
		return filepath.Abs(address)
	}
	if _, err := store.Name(address); err != nil {
		return "", err
	}
	if parsed, err := url.Parse(address); err == nil && !parsed.Query().Has("password") {
		if _, hasPassword := parsed.User.Password(); !hasPassword {
			return address, nil
		}
	}
	if given != "" {
		return "", usageErrorf("--db would put a password in the settings; keep it in ~/.pgpass")
	}
	a.warnf("%s holds a password, and is not copied; a server that does not get it records in the default store", store.Variable)
	return "", nil
}

// ownPath prefers the link on PATH, which outlives an upgrade, to what it leads to.
func (a *app) ownPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if link, err := exec.LookPath("tokpare"); err == nil && filepath.IsAbs(link) {
		own, _ := os.Stat(path)
		if linked, _ := os.Stat(link); os.SameFile(own, linked) {
			path = link
		}
	}
	for _, cache := range []string{"/go-build", "/_npx/", "/uv/archive-"} {
		if strings.Contains(filepath.ToSlash(path), cache) {
			a.warnf("this copy of tokpare is in a cache, and wrapped servers will stop when that is cleared; install it first")
		}
	}
	return path, nil
}

// carryOut shows a plan and, if the user agrees, applies it.
func (a *app) carryOut(ctx context.Context, plan *clients.Plan, consent planFlags, next string) error {
	if err := terminalOf(a.Out).Draw(a.Out, plan.Page()); err != nil {
		return err
	}
	files := words.Count(plan.Files(), "file")
	switch {
	case consent.dryRun:
		a.notef("Nothing was written. This would change %s.", files)
		return plan.Err()
	case plan.Files() > 0 && !consent.yes && !a.confirm(ctx, "Change "+files+"?"):
		return errors.Join(plan.Err(), errors.New("nothing was written; answer y, or pass --yes"))
	case plan.Files() > 0 || consent.yes:
		plan.Apply(ctx)
	}
	if plan.Files() > 0 {
		a.notef("Changed %s. %s", words.Count(plan.Files(), "file"), next)
	} else if !plan.IsEmpty() {
		a.notef("Nothing was changed.")
	}
	return plan.Err()
}

func (a *app) confirm(ctx context.Context, question string) bool {
	_, _ = fmt.Fprintf(a.Err, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if !isTerminal(a.In) || !strings.HasSuffix(answer, "\n") {
		a.notef("")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
