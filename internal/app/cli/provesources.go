package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/prove/proof"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token/o200k"
)

// gather reads the policy, and then the stores, logs and files that the user named.
func (c *proveCommand) gather(ctx context.Context, args []string) (*proof.Corpus, error) {
	corpus, err := c.newCorpus(ctx)
	if err != nil {
		return nil, err
	}
	var calls atomic.Int64
	add := func(call proof.Call) {
		if (c.server == "" || call.Server == c.server) && (c.tool == "" || call.Tool == c.tool) {
			corpus.Add(ctx, call)
			calls.Add(1)
		}
	}
	defer c.showProgress(func() render.Progress {
		return render.Progress{Label: "Reading", Detail: words.Count(calls.Load(), "call")}
	})()
	if err := c.readCalls(ctx, args, add); err != nil {
		return nil, err
	}
	switch {
	case corpus.Len() > 0:
		return corpus, nil
	case c.server != "" || c.tool != "":
		return nil, errors.New("no result was found that fits --server and --tool; tokpare report lists the names")
	}
	return nil, errors.New("no tool's result was found; a store has them only from tokpare proxy --capture, so run that, or name a log or a file of data")
}

func (c *proveCommand) newCorpus(ctx context.Context) (*proof.Corpus, error) {
	rules, err := loadPolicyOrAuto(c.policy)
	corpus := &proof.Corpus{Policy: (*policy.File)(rules), Counter: o200k.Encoding()}
	if c.format != "" {
		corpus.Policy.Default.Format = c.format
	}
	if info, statErr := os.Stat(c.policy); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return corpus, err
	}
	text, err := c.readText(ctx, c.policy, input.Options{})
	if from, to, ok := policyfile.PeriodOf(text); ok {
		corpus.DerivedFrom = func(at time.Time) bool { return !at.Before(from) && !at.After(to) }
	}
	return corpus, err
}

func (c *proveCommand) readCalls(ctx context.Context, args []string, add func(proof.Call)) error {
	var stores []string
	if len(args) == 0 && c.bench.db != "" {
		stores = []string{c.bench.db}
	}
	found, err := c.findSources(stores, args, c.input.Options)
	if err != nil {
		return err
	}
	if err := found.EachStore(ctx, func(db *store.Store) error { return proof.EachCaptured(ctx, db, add) }); err != nil {
		return err
	}
	reader := calllog.NewReader(c.input.Limits, func(e calllog.Entry) {
		if call, ok := proof.FromLog(&e); ok {
			add(call)
		}
	})
	err = found.EachLog(ctx, func(ctx context.Context, name string, text io.Reader) error {
		if !slices.Contains(args, name) && (name != displayName(stdinName) || !slices.Contains(args, stdinName)) {
			return reader.Read(ctx, name, text) // a folder holds much that is no tool's result
		}
		doc, err := proof.ReadLogOrDocument(ctx, reader, name, text, c.input.Options)
		if doc.Root.Exists() {
			call := proof.FromFile(doc, c.tool)
			call.Server = c.server
			add(call)
		}
		return err
	})
	skips := append(reader.Close(), found.TakeSkips()...)
	skips.Word(wording.Flags)
	for _, skip := range skips {
		c.warnf("skipped %s, %s; the first is %s", skip.Reason, words.Count(skip.Count, "time"), skip.First)
	}
	return err
}
