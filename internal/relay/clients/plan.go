package clients

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tokpare/tokpare/internal/base/atomicfile"
	"github.com/tokpare/tokpare/internal/data/inplace"
)

// An Action is what is done to a server or a hook.
type Action string

// The actions. The last two change nothing.
const (
	Wrapped   Action = "wrap"
	Unwrapped Action = "unwrap"
	Installed Action = "install"
	Removed   Action = "remove"
	Updated   Action = "update"
	Unchanged Action = "keep"
	LeftAlone Action = "leave alone"
)

// A Step is what is done to one server or hook, and how or why.
type Step struct {
	Name   string
	Action Action
	Detail string
}

// A Change is what is done to one file.
type Change struct {
	file
	Steps []Step
	Err   error // if set, the file stays as it is

	before, after []byte // nil where there is no file
	note          *fileNote
	removesFolder bool
}

// edit makes one round of edits to the text so far.
func (c *Change) edit(round func(*inplace.Document) error) error {
	doc, err := c.parse(c.after)
	if err != nil || c.after == nil {
		return err
	}
	if err = round(doc); err == nil {
		c.after = append(c.after[:0:0], doc.Bytes()...)
	}
	return err
}

func (c *Change) alters() bool {
	return c.Err == nil && (!bytes.Equal(c.before, c.after) || (c.before == nil) != (c.after == nil))
}

// A Plan is the changes to every file.
type Plan struct {
	Changes []*Change

	places  Places
	receipt *receipt
	edit    func(*Change) error
}

func newPlan(places Places, r *receipt, files []file, edit func(*Change) error) *Plan {
	p := &Plan{places: places, receipt: r, edit: edit}
	for _, f := range files {
		p.Changes = append(p.Changes, p.change(f))
	}
	return p
}

func (p *Plan) change(f file) *Change {
	c := &Change{file: f, note: p.receipt.noteOn(f)}
	if c.before, c.Err = read(f.path); c.Err == nil {
		c.after = c.before
		c.Err = p.edit(c)
	}
	return c
}

// Files returns how many files the plan alters.
func (p *Plan) Files() (count int) {
	for _, c := range p.Changes {
		if c.alters() {
			count++
		}
	}
	return count
}

// IsEmpty reports whether no server or hook was found.
func (p *Plan) IsEmpty() bool {
	return !slices.ContainsFunc(p.Changes, func(c *Change) bool { return len(c.Steps) > 0 })
}

// Err joins the errors of the files that stay as they are.
func (p *Plan) Err() error {
	errs := make([]error, len(p.Changes))
	for i, c := range p.Changes {
		errs[i] = c.Err
	}
	return errors.Join(errs...)
}

// Apply writes each file whole or not at all. One that fails gets an Err, and
// does not stop the others.
func (p *Plan) Apply(ctx context.Context) {
	for i, c := range p.Changes {
		if c.Err != nil {
			continue
		}
		// A running client may have saved its settings while the user read the plan.
		if now, _ := read(c.path); c.alters() && !bytes.Equal(now, c.before) {
			c = p.change(c.file)
			p.Changes[i] = c
		}
		// The receipt never says less than a file needs, even if the next step fails.
		if c.alters() && !c.note.isEmpty() {
			c.Err = p.receipt.put(ctx, c.file, c.note)
		}
		if c.alters() {
			c.Err = c.write(ctx)
		}
		if c.Err == nil {
			c.Err = p.receipt.put(ctx, c.file, c.note)
		}
	}
}

func (c *Change) write(ctx context.Context) error {
	if c.after == nil {
		err := os.Remove(identity(c.path))
		if c.removesFolder {
			_ = os.Remove(filepath.Dir(c.path)) // unless the agent has since used it
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(ctx, c.path, 0o600, func(w io.Writer) error {
		_, err := w.Write(c.after)
		return err
	})
}
