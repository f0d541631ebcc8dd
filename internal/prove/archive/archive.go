// Package archive gathers saved trials from stores, exports and the raw data of
// studies, and exports them again.
package archive

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A Store holds trials, and apart from them their calls.
type Store interface {
	Trials(ctx context.Context) ([]trial.Trial, error)
	TrialCalls(ctx context.Context, id string) ([]trial.Call, error)
	io.Closer
}

// An Archive is the trials of several files. Its stores stay open until
// [Archive.Close], so that calls are read only as they are exported.
type Archive[S Store] struct {
	IsStore   func(path string) bool // asked only of regular files
	OpenStore func(ctx context.Context, path string) (S, error)
	Load      func(ctx context.Context, path string) (input.Document, error) // any other file

	Trials scorecard.Trials

	stores []S
	homes  map[*trial.Trial]S // where a stored trial's calls are
}

// Add adds the trials in a file, or in the files of a directory.
func (a *Archive[S]) Add(ctx context.Context, path string) error {
	files, err := filesOf(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := a.addFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

// filesOf returns the files that a path stands for.
func filesOf(name string) ([]string, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return []string{name}, nil //nolint:nilerr // opening it gives the better message
	}
	entries, err := os.ReadDir(name)
	var files []string
	for _, entry := range entries {
		// The retrieval study names its files after models, with or without an extension.
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && filepath.Ext(entry.Name()) != ".md" {
			files = append(files, filepath.Join(name, entry.Name()))
		}
	}
	return files, err
}

func (a *Archive[S]) addFile(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && a.IsStore(path) {
		return a.AddStore(ctx, path)
	}
	doc, err := a.Load(ctx, path)
	if err != nil {
		return err
	}
	trials, err := scorecard.Read(doc.Root)
	if err != nil {
		return &input.Error{Name: doc.Name, Err: err}
	}
	a.Trials = append(a.Trials, scorecard.Of(trials)...)
	return nil
}

// AddStore adds the trials in a store.
func (a *Archive[S]) AddStore(ctx context.Context, path string) error {
	s, err := a.OpenStore(ctx, path)
	if err != nil {
		return err
	}
	a.stores = append(a.stores, s)
	if a.homes == nil {
		a.homes = make(map[*trial.Trial]S)
	}
	trials, err := s.Trials(ctx)
	for _, t := range scorecard.Of(trials) {
		if t.Experiment != scorecard.Prove {
			a.Trials, a.homes[t] = append(a.Trials, t), s
		}
	}
	return err
}

// Keep drops the trials of other experiments and models; "" and nil keep all.
// It fails if none is left, or none of one of the models.
func (a *Archive[S]) Keep(experiment string, models []string) error {
	allExperiments, allModels := a.Trials.Keys(func(t *trial.Trial) string { return t.Experiment }), a.Trials.Keys(scorecard.ByModel)
	a.Trials = a.Trials.Where(func(t *trial.Trial) bool {
		return (experiment == "" || t.Experiment == experiment) && (models == nil || slices.Contains(models, t.Model))
	})
	kept := a.Trials.Keys(scorecard.ByModel)
	if len(kept) == 0 || slices.ContainsFunc(models, func(model string) bool { return !slices.Contains(kept, model) }) {
		return fmt.Errorf("no such trials; there are those of %s, on %s", strings.Join(allExperiments, ", "), strings.Join(allModels, ", "))
	}
	return nil
}

// WriteJSONLines writes some of the trials, each with its calls.
// It holds the calls of only one trial at a time.
func (a *Archive[S]) WriteJSONLines(ctx context.Context, w io.Writer, trials scorecard.Trials) (err error) {
	buffered := bufio.NewWriter(w)
	enc := json.NewEncoder(buffered)
	enc.SetEscapeHTML(false)
	for _, t := range trials {
		whole := *t
		if home, ok := a.homes[t]; ok {
			if whole.Calls, err = home.TrialCalls(ctx, t.ID); err != nil {
				return err
			}
		}
		if err := enc.Encode(whole); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Close closes the stores, which were only read.
func (a *Archive[S]) Close() {
	for _, s := range a.stores {
		s.Close()
	}
}
