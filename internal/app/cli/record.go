package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/shape"
)

const labelsVariable = "TOKPARE_LABELS"

// labelFlag is --label, for a command that records calls.
type labelFlag struct{ given meter.Labels }

func (f *labelFlag) register(cmd *cobra.Command) {
	cmd.Flags().Func("label", "label calls with `NAME=VALUE`: user, host or environment", f.given.Set)
}

// resolve returns the labels of the flags, and of the environment where they give none.
func (f *labelFlag) resolve() (meter.Labels, error) {
	var inherited meter.Labels
	if err := inherited.Set(os.Getenv(labelsVariable)); err != nil {
		return f.given, fmt.Errorf("%s: %w", labelsVariable, err)
	}
	return f.given.Or(inherited), nil
}

// recordFlags say where a command records its measurements, and as whose.
type recordFlags struct {
	db      string
	noStore bool
	labels  labelFlag
}

func (f *recordFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.db, "db", "", "record in `DB`, a file or a postgres:// URL")
	cmd.Flags().BoolVar(&f.noStore, "no-store", false, "record in no store")
	f.labels.register(cmd)
}

// A recording is a store that is being written in the background. It never
// holds up a call, and warns of what it cannot write.
type recording struct {
	Recorders []meter.Recorder // for a meter.Config; none under --no-store
	Labels    meter.Labels     // likewise

	recorder *store.Recorder
}

// startRecording fails only for a mistake in the flags. Close the recording
// after the collector that feeds it.
func (a *app) startRecording(f *recordFlags) (*recording, error) {
	if f.noStore && f.db != "" {
		return nil, usageError{errors.New("--no-store rules out --db")}
	}
	r := &recording{}
	var err error
	if r.Labels, err = f.labels.resolve(); err != nil {
		a.warn(err)
	}
	if !f.noStore {
		r.recorder = store.NewRecorder(f.db, a.warn)
		r.Recorders = []meter.Recorder{r.recorder}
	}
	return r, nil
}

// sharedHandles returns the cache and the key with which replicas answer for
// each other's handles. Both are nil unless the store is a server.
func (r *recording) sharedHandles(context.Context) (shape.Cache, []byte) { return nil, nil }

// Close writes what remains.
func (r *recording) Close() {
	if r.recorder != nil {
		r.recorder.Close()
	}
}

// recordOnce is for a process that lives for one call, such as a hook. It records
// what observe adds to a collector, whose recorders and labels it sets. Call it
// after the output is written. It does not wait for a store that is out of reach.
func (a *app) recordOnce(f *recordFlags, config meter.Config, observe func(*meter.Collector)) {
	r, err := a.startRecording(f)
	if err != nil {
		a.warn(err)
		return
	}
	defer r.Close()
	config.Recorders, config.Labels, config.Warn = r.Recorders, r.Labels, func(message string) { a.warnf("%s", message) }
	collector := meter.NewCollector(config)
	defer collector.Close()
	observe(collector)
}
