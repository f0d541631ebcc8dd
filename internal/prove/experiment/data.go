package experiment

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// ErrNamedTwice is the error for a file that is chosen more than once.
var ErrNamedTwice = errors.New("named twice")

// A DataChoice says which datasets an experiment reads.
type DataChoice struct {
	BuiltIn     []string // by name
	Files       []string
	Rows        int                    // of each built-in dataset, and the most to keep of a file
	DefaultRows func(dataset.Spec) int // of a built-in dataset, if Rows is zero
	Seed        uint64
}

// Load makes or reads the datasets, and returns the setup that tells them from
// others.
func (c DataChoice) Load(read func(path string) (input.Document, error)) ([]dataset.Dataset, trial.Labels, error) {
	setup := trial.Labels{"seed": strconv.FormatUint(c.Seed, 10)}
	rows := c.DefaultRows
	if c.Rows > 0 {
		setup["rows"] = strconv.Itoa(c.Rows)
		rows = func(dataset.Spec) int { return c.Rows }
	}
	var datasets []dataset.Dataset
	for _, spec := range dataset.All() {
		if slices.Contains(c.BuiltIn, spec.Name) {
			datasets = append(datasets, spec.Make(c.Seed, rows(spec)))
		}
	}
	var contents []string
	for i, path := range c.Files {
		doc, err := read(path)
		if err != nil {
			return nil, nil, err
		}
		// Saved trials carry the name, so it should not depend on how the path is spelled.
		name := filepath.Base(doc.Name)
		isTaken := func(d dataset.Dataset) bool { return d.Name == name }
		if slices.ContainsFunc(datasets, isTaken) {
			name = doc.Name
		}
		if slices.ContainsFunc(datasets, isTaken) || slices.Contains(c.Files[:i], path) {
			return nil, nil, fmt.Errorf("the dataset %s is %w", doc.Name, ErrNamedTwice)
		}
		root := policy.Policy{Limit: c.Rows}.Select(doc.Root).Value
		datasets, contents = append(datasets, dataset.Dataset{Name: name, Root: root}), append(contents, name, root.String())
	}
	if len(contents) > 0 {
		setup["data"] = Digest(contents...)
	}
	return datasets, setup, nil
}
