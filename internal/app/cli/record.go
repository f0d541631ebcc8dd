package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store"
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

// resolve returns the store's address, which is empty under --no-store, and the
// labels. Only a mistake on the command line is an error: a client's settings
// may well hold a stale variable, and its calls must still go through.
func (f *recordFlags) resolve(a *app) (address string, labels meter.Labels, err error) {
	if f.noStore && f.db != "" {
		return "", labels, usageError{errors.New("--no-store rules out --db")}
	}
	if labels, err = f.labels.resolve(); err != nil {
		a.warn(err)
	}
	if f.noStore {
		return "", labels, nil
	}
	if _, err := store.Name(f.db); err != nil && f.db != "" {
		return "", labels, usageError{err}
	} else if err != nil {
		a.warn(fmt.Errorf("calls are relayed but cannot be recorded: %w", err))
		return "", labels, nil
	}
	address, err = store.Resolve(f.db)
	return address, labels, err
}

// A recording is a store that is being written in the background. It never
// holds up a call, and warns of what it cannot write.
type recording struct {
	Recorders []meter.Recorder // for a meter.Config; none under --no-store
	Labels    meter.Labels     // likewise

	address  string
	recorder *store.Recorder
}

// startRecording fails only for a mistake in the flags. Close the recording
// after the collector that feeds it.
func (a *app) startRecording(f *recordFlags) (*recording, error) {
	address, labels, err := f.resolve(a)
	if err != nil {
		return nil, err
	}
	r := &recording{Labels: labels, address: address}
	if address != "" {
		r.recorder = store.NewRecorder(address, a.warn)
		r.Recorders = []meter.Recorder{r.recorder}
	}
	return r, nil
}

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
	address, labels, err := f.resolve(a)
	if err != nil {
		a.warn(err)
	}
	var batch store.Batch
	config.Recorders, config.Labels, config.Warn = nil, labels, func(message string) { a.warnf("%s", message) }
	if address != "" {
		config.Recorders = []meter.Recorder{&batch}
	}
	collector := meter.NewCollector(config)
	observe(collector)
	if collector.Close(); address == "" {
		return
	}
	waiting, err := store.WriteBriefly(context.Background(), address, batch)
	if waiting > 0 && a.isProcess {
		err = errors.Join(err, deliverLater(address))
	}
	const suspiciouslyMany = 50
	if err != nil {
		a.warn(fmt.Errorf("the call may not be recorded: %w", err))
	} else if waiting >= suspiciouslyMany {
		a.warnf("%d calls are waiting for the store; tokpare import --db DB delivers them, or says why it cannot", waiting)
	}
}

// deliverLater leaves the outbox to a process that nobody waits for. Its address
// goes in the environment, where other users cannot read a password.
func deliverLater(address string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "import")
	cmd.Env = append(os.Environ(), store.Variable+"="+address)
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
