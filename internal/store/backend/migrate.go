package backend

import (
	"fmt"
	"io/fs"
)

// Migrations are the scripts in a folder named migrations. A schema's version is
// the number of them that have been run, in name order. To change the schema, add
// a file; one that is released never changes.
type Migrations struct{ Files fs.FS }

func (m Migrations) names() []string {
	names, _ := fs.Glob(m.Files, "migrations/*.sql") // fails only for a bad pattern
	return names
}

// Latest returns the version that this program writes.
func (m Migrations) Latest() int { return len(m.names()) }

// Check refuses a version that is newer than the latest.
func (m Migrations) Check(version int) error {
	if version > m.Latest() {
		return fmt.Errorf("the store has schema version %d, and this tokpare knows up to %d; upgrade tokpare (%w)",
			version, m.Latest(), ErrRefused)
	}
	return nil
}

// Run runs the scripts that come after a version.
func (m Migrations) Run(version int, exec func(script string) error) error {
	for _, name := range m.names()[version:] {
		script, err := fs.ReadFile(m.Files, name)
		if err == nil {
			err = exec(string(script))
		}
		if err != nil {
			return fmt.Errorf("making schema version %d: %w", m.Latest(), err)
		}
	}
	return nil
}
