package compare

import (
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// Class is the token study's name for a document's structure.
type Class string

// The classes, from the most like a table to the least.
const (
	Uniform     Class = "uniform"      // every record is flat, with the same fields
	SemiUniform Class = "semi-uniform" // many records are flat, but they differ
	Nested      Class = "nested"       // records hold objects or arrays
	Deep        Class = "deep"         // records nest deeply, and hardly any of it is a table
)

// Where one class ends and the next begins.
const (
	semiUniformFlatShare = 0.25
	deepLevels           = 4
	deepTabularShare     = 0.1
)

// Structure describes a document's shape.
type Structure struct {
	Class Class `json:"class"`
	// Tabular is the share of the scalar values, from 0 to 1, that TOON writes
	// in the rows of a table.
	Tabular float64 `json:"tabular_eligibility"`
	Depth   int     `json:"depth"` // levels of objects and arrays
	Records int     `json:"records"`
	// RecordsPath is where the list of records is. It is "." for the root, and
	// empty if the document is one record.
	RecordsPath string `json:"records_path,omitempty"`

	obstacle string // a clause that says why several records are not a table, if they are not
}

// Describe classifies a document.
func Describe(v tape.Value) Structure {
	records := policy.FindRecords(v)
	s := Structure{Depth: depthOf(v), Records: records.Len()}
	if tabular, all := tooncodec.CountCells(v); all > 0 {
		s.Tabular = float64(tabular) / float64(all)
	}
	if !records.In.Exists() {
		s.Class = classify(1, flatness(v), true, s.Depth, s.Tabular)
		return s
	}
	if s.RecordsPath = records.In.Path(); s.RecordsPath == "" {
		s.RecordsPath = "."
	}
	if s.Records > 1 && !records.In.First().IsScalar() {
		if why := tooncodec.WhyNotTable(records.In); why != "" {
			s.obstacle = "the records are not a table, since " + why
		}
	}
	flat := 0
	for record := range records.In.Children() {
		flat += flatness(record)
	}
	s.Class = classify(s.Records, flat, flat == s.Records && alike(records.In), depthOf(records.In)-1, s.Tabular)
	return s
}

func classify(records, flat int, alike bool, levels int, tabular float64) Class {
	switch {
	case flat == records && alike:
		return Uniform
	case float64(flat) >= semiUniformFlatShare*float64(records):
		return SemiUniform
	case levels >= deepLevels && tabular < deepTabularShare:
		return Deep
	}
	return Nested
}

// flatness is 1 if v holds no object or array, and otherwise 0.
func flatness(v tape.Value) int {
	for child := range v.Children() {
		if !child.IsScalar() {
			return 0
		}
	}
	return 1
}

// alike reports whether a list's flat records all have the same fields.
func alike(list tape.Value) bool {
	if list.Len() == 0 {
		return true
	}
	first, inFirst := list.First(), make([]bool, list.Doc().KeyCount())
	for member := range first.Children() {
		inFirst[member.KeyID()] = true
	}
	for record := range list.Children() {
		if record.Len() != first.Len() {
			return false
		}
		for member := range record.Children() {
			if !inFirst[member.KeyID()] {
				return false
			}
		}
	}
	return true
}

func depthOf(v tape.Value) int {
	if v.IsScalar() {
		return 0
	}
	deepest := 0
	for child := range v.Children() {
		if !child.IsScalar() {
			deepest = max(deepest, depthOf(child))
		}
	}
	return deepest + 1
}
