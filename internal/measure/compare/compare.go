// Package compare measures what documents cost in every format, says where the
// tokens go, and advises a format. It returns figures, and builds from them the
// page that package render draws.
package compare

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// A remoteTokenizer asks a provider, so each count is a request, and may fail.
// Its counts are good only if Err returns nil afterwards.
type remoteTokenizer interface {
	Err() error
}

// Source is a document to compare. It is loaded when its turn comes, so that
// only a few are in memory at once.
type Source struct {
	Name string
	Load func() (tape.Value, error)
}

// Loaded returns the Source for a document that is already in memory.
func Loaded(name string, v tape.Value) Source {
	return Source{name, func() (tape.Value, error) { return v, nil }}
}

// Options adjusts a comparison. Only the Tokenizer is required.
type Options struct {
	Tokenizer cost.Tokenizer
	Others    []cost.Tokenizer // to be set beside it
	// FieldTokenizer, if set, finds the costliest fields in Tokenizer's place.
	// That takes a count for every value, which is too many for a provider.
	FieldTokenizer cost.Tokenizer
	Model          *Model
	Variants       []*format.Format // to measure beside [format.All]
	Fields         []string         // as in [policy.Policy]
	Omit           []string
	Limit          int
	TopFields      int // how many of the costliest fields to list; 0 means [DefaultTopFields]
}

// DefaultTopFields is how many of the costliest fields are listed unless more are asked for.
const DefaultTopFields = 8

// Run compares the sources on every core; the report does not depend on how
// many there are. A source that fails to load is listed in the report's
// Failures. The error is for bad options, such as a field that no source has,
// and for a tokenizer that failed.
func Run(sources []Source, opts Options) (Report, error) {
	c := comparer{
		Options: opts,
		policy:  policy.Policy{Fields: opts.Fields, Omit: opts.Omit, Limit: opts.Limit},
		cores:   make(limiter, runtime.GOMAXPROCS(0)),
	}
	if err := c.policy.Validate(); err != nil {
		return Report{}, err
	}
	if c.TopFields <= 0 {
		c.TopFields = DefaultTopFields
	}
	files, errs := make([]File, len(sources)), make([]error, len(sources))
	var wg sync.WaitGroup
	inMemory := make(limiter, cap(c.cores))
	for i, source := range sources {
		inMemory.start(&wg, func() {
			var v tape.Value
			if v, errs[i] = source.Load(); errs[i] == nil {
				files[i] = c.file(source.Name, v)
			}
		})
	}
	wg.Wait()

	if err := opts.countingErr(); err != nil {
		return Report{}, err
	}
	report := Report{Tokenizer: opts.Tokenizer.Name(), Model: opts.Model, Baseline: format.Baseline, Files: []File{}}
	if opts.FieldTokenizer != nil {
		report.FieldTokenizer = opts.FieldTokenizer.Name()
	}
	for i, err := range errs {
		if err != nil {
			report.Failures = append(report.Failures, Failure{sources[i].Name, err})
		} else {
			report.Files = append(report.Files, files[i])
		}
	}
	report.Total = totalOf(report.Files)
	if opts.Model != nil && opts.Model.Price != nil {
		report.applyPrice(*opts.Model.Price)
	}
	return report, checkMatched(report.Files)
}

func (o Options) countingErr() error {
	for _, t := range append([]cost.Tokenizer{o.Tokenizer}, o.Others...) {
		if remote, ok := t.(remoteTokenizer); ok && remote.Err() != nil {
			return remote.Err()
		}
	}
	return nil
}

// A limiter bounds how many tasks run at once.
type limiter chan struct{}

// start waits for a free place and runs task in it.
func (l limiter) start(wg *sync.WaitGroup, task func()) {
	l <- struct{}{}
	wg.Go(func() {
		defer func() { <-l }()
		task()
	})
}

type comparer struct {
	Options
	policy policy.Policy
	cores  limiter
}

func (c *comparer) file(name string, whole tape.Value) File {
	var wg sync.WaitGroup
	file, v := File{Name: name}, whole
	if len(c.Fields)+len(c.Omit) > 0 || c.Limit > 0 {
		kept := c.policy.Select(whole)
		v, file.Selection = kept.Value, c.startSelection(&wg, whole, kept)
	}
	c.cores.start(&wg, func() {
		var profile cost.Profile
		profile.Add(v, cmp.Or(c.FieldTokenizer, c.Tokenizer))
		file.Fields = profile.Top(c.TopFields)
	})
	c.cores.start(&wg, func() { file.Definitions = definitionsIn(whole, cmp.Or(c.FieldTokenizer, c.Tokenizer)) })
	file.Formats = c.startCosts(&wg, v, c.Tokenizer)
	for _, other := range c.Others {
		file.Others = append(file.Others, Recount{Tokenizer: other.Name(), Formats: c.startCosts(&wg, v, other)})
	}
	c.cores.start(&wg, func() { file.Structure = Describe(v) })
	wg.Wait()
	file.Verdict = fileVerdict(file.Formats, file.Structure, c.Tokenizer)
	file.judge(file.Best)
	return file
}

// startCosts measures v in every format. The costs are ready when wg is done.
func (c *comparer) startCosts(wg *sync.WaitGroup, v tape.Value, counter policy.Counter) Costs {
	formats := slices.Concat(format.All(), c.Variants)
	costs := make(Costs, len(formats))
	for i, f := range formats {
		c.cores.start(wg, func() { costs[i] = Measure(v, f, counter) })
	}
	return costs
}
