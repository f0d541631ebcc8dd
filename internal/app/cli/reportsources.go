package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/store"
)

// read returns the report on the stores and logs that the user named.
func (c *reportCommand) read(cmd *cobra.Command, args []string) (*traffic.Report, error) {
	ctx, ledger := cmd.Context(), traffic.NewLedger(c.options)
	model, err := c.target.resolve(cmd, &c.tokenizer.name)
	if err != nil {
		return nil, err
	}
	tokenizer, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return nil, err
	}
	sources := trafficSources{ledger: ledger, listed: make(map[string]bool)}
	if err := sources.find(c.stores, args); err != nil {
		return nil, err
	}
	if err := sources.readStores(ctx); err != nil {
		return nil, err
	}
	// A store holds counts and not text, so it cannot be counted again.
	if recorded := ledger.Tokenizers(); len(recorded) > 0 && !slices.Equal(recorded, []string{tokenizer.Name()}) {
		if cmd.Flags().Changed("tokenizer") {
			c.warnf("a store cannot be counted again with %s; give --tokenizer to tokpare proxy", tokenizer.Name())
		} else if own, err := c.resolveTokenizer(ctx, recorded[0]); err == nil {
			tokenizer = own
		}
		if model != nil {
			model.Estimate = model.Name != ""
		}
	}
	if err := c.readLogs(ctx, &sources, meter.Meter{Tokenizer: tokenizer}); err != nil {
		return nil, err
	}
	report := ledger.Report(traffic.ReportOptions{Tokenizer: tokenizer, Model: model})
	return report, c.explainNoCalls(report, &sources)
}

func (c *reportCommand) explainNoCalls(report *traffic.Report, sources *trafficSources) error {
	others := slices.DeleteFunc(sources.ledger.ExcludedServers(), func(name string) bool { return name == "" })
	switch {
	case len(report.Tools) > 0:
	case sources.read == 0:
		return errors.New("no log of tool calls and no store was found there")
	case len(others) > 0:
		return fmt.Errorf("no call went to a server named %q; the others are %s", c.options.Server, strings.Join(others, ", "))
	default:
		c.warnf("no tool calls were found")
	}
	return nil
}

// trafficSources are the files that a report reads.
type trafficSources struct {
	ledger       *traffic.Ledger
	stores, logs []trafficFile
	listed       map[string]bool
	read         int
}

type trafficFile struct {
	path  string
	named bool // by the user, and not just met in a directory
}

func (s *trafficSources) find(stores, args []string) error {
	if len(stores) == 0 && len(args) == 0 {
		path, err := store.DefaultPath()
		if err != nil {
			return err
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("nothing has been recorded in %s; put 'tokpare proxy --' before a server's command, or name a log (- for stdin)", path)
		}
		stores = []string{path}
	}
	for _, path := range stores {
		if s.isNew(path) {
			s.stores = append(s.stores, trafficFile{path, true})
		}
	}
	for _, path := range args {
		if info, err := os.Stat(path); path != stdinName && err == nil && info.IsDir() {
			s.walk(path)
		} else {
			s.add(trafficFile{path, true}, err == nil && info.Mode().IsRegular())
		}
	}
	return nil
}

// add lists a file. Only a regular one can be looked into and then read again.
func (s *trafficSources) add(f trafficFile, isRegular bool) {
	switch {
	case !s.isNew(f.path):
	case isRegular && f.path != stdinName && store.IsDatabase(f.path):
		s.stores = append(s.stores, f)
	default:
		s.logs = append(s.logs, f)
	}
}

// isNew keeps a file that is reached twice from being counted twice.
func (s *trafficSources) isNew(path string) bool {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path, _ = filepath.Abs(real)
	}
	defer func() { s.listed[path] = true }()
	return !s.listed[path]
}

// walk leaves out hidden files, among which agents keep their credentials, and
// the results that Claude Code saved in place of showing them.
func (s *trafficSources) walk(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.skip(dir, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		switch {
		case strings.HasPrefix(name, "."), strings.HasSuffix(name, "-wal"), strings.HasSuffix(name, "-shm"):
		case name == "tool-results", name == "node_modules":
		case entry.IsDir():
			s.walk(path)
		default:
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				s.add(trafficFile{path: path}, true)
			}
		}
	}
}

func (s *trafficSources) skip(path string, err error) {
	reason := "a file that cannot be read"
	if errors.Is(err, calllog.ErrNotALog) {
		reason = "a file that is not a log"
	}
	s.ledger.Skip(calllog.Skip{Reason: reason, Count: 1, First: path})
}

func (s *trafficSources) readStores(ctx context.Context) error {
	for _, f := range s.stores {
		db, err := store.OpenReadOnly(ctx, f.path)
		if err != nil && !f.named {
			s.skip(f.path, err)
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(s.ledger.AddStore(ctx, db), db.Close()); err != nil {
			return err
		}
		s.read++
	}
	return nil
}

func (c *reportCommand) readLogs(ctx context.Context, s *trafficSources, meter meter.Meter) error {
	failures := make([]error, len(s.logs))
	logs := s.ledger.ReadLogs(meter, c.input.Limits)
	stop := c.showProgress(func() render.Progress {
		return render.Progress{Label: "Measuring", Detail: words.Count(logs.Calls(), "call")}
	})
	for i, f := range s.logs {
		failures[i] = c.withInput(ctx, f.path, c.input.Options, func(text *input.File) error {
			return text.Explain(logs.Read(ctx, text.Name, text))
		})
		if ctx.Err() != nil {
			break
		}
	}
	logs.Close()
	stop()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// A glob may well catch an empty session or a stray file among the logs.
	var fatal []error
	someRead := s.read > 0 || slices.Contains(failures, nil)
	for i, err := range failures {
		switch f := s.logs[i]; {
		case err == nil:
			s.read++
		case !f.named, someRead && errors.Is(err, calllog.ErrNotALog):
			s.skip(f.path, err)
		default:
			fatal = append(fatal, err)
		}
	}
	return errors.Join(fatal...)
}
