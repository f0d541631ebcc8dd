package schema

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A Shape is what may stand at one place in a document: any one of its forms.
// Shapes refer to each other, and a recursive schema's do so in a cycle.
type Shape struct {
	Forms     []*Form
	Any       bool // the schema says nothing about this place
	Recursive bool // every cycle passes through a shape that has this set
}

// A Form is the values of one kind that a shape allows. It is the layout that
// the schema's author had in mind, so a record that does not mention further
// keys has none.
type Form struct {
	Kind tape.Kind
	Enum []tape.Value // if not nil, the only values

	Integer  bool
	Min, Max Bound

	Size     Range // of characters, items or keys
	Patterns []string
	Format   *Format

	Prefix []*Shape // an array's first items
	Fields []Field  // an object's named members
	Rest   *Shape   // further items or members; nil for none
	Keys   *Shape   // the keys of further members

	Keywords []tape.Value // all of the schema's keywords that apply here
	Unmet    []tape.Value // those that a value can break though it has this form

	fieldIndex map[string]int
}

// Field is a named member of an object.
type Field struct {
	Name        string
	Required    bool
	Description string
	Shape       *Shape
}

// AlwaysWritable reports whether there is something to write for the field in
// every row of a table. An optional one needs null or a default.
func (f Field) AlwaysWritable() bool {
	return f.Required || slices.ContainsFunc(f.Shape.Forms, func(f *Form) bool { return f.Kind == tape.Null || f.Named("default") != nil })
}

// Field returns the named field, or nil.
func (f *Form) Field(name string) *Field {
	if i, ok := f.fieldIndex[name]; ok {
		return &f.Fields[i]
	}
	return nil
}

// Item returns the shape of an array's i-th item, or nil if it has none.
func (f *Form) Item(i int) *Shape {
	if i < len(f.Prefix) {
		return f.Prefix[i]
	}
	return f.Rest
}

// IsScalar reports whether the form is neither an array nor an object.
func (f *Form) IsScalar() bool { return f.Kind < tape.Array }

// InBounds reports whether a JSON number is between Min and Max.
func (f *Form) InBounds(number string) bool {
	return f.Min.admits([]byte(number), lower) && f.Max.admits([]byte(number), upper)
}

// Named returns the keywords of a form that have one of the given names, or nil.
func (f *Form) Named(names ...string) (keywords []tape.Value) {
	for _, keyword := range f.Keywords {
		if slices.Contains(names, string(keyword.Key())) {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}

// Of returns the shape's forms of one kind, or nil. A nil shape has none.
func (s *Shape) Of(kind tape.Kind) (forms []*Form) {
	if s == nil {
		return nil
	}
	for _, f := range s.Forms {
		if f.Kind == kind {
			forms = append(forms, f)
		}
	}
	return forms
}

// IsScalar reports whether all of the shape's forms are.
func (s *Shape) IsScalar() bool {
	return !slices.ContainsFunc(s.Forms, func(f *Form) bool { return !f.IsScalar() })
}

// MainArray returns the array that a document's rows are in: the first array
// of objects that is in no other array, or failing that the first array.
func (s *Shape) MainArray() (main *Form) {
	queue, seen := []*Shape{s}, map[*Shape]bool{s: true}
	for i := 0; i < len(queue); i++ {
		for _, f := range queue[i].Forms {
			if f.Kind == tape.Array && f.Rest != nil && f.Prefix == nil && !queue[i].Any {
				if f.Rest.Of(tape.Object) != nil {
					return f
				} else if main == nil {
					main = f
				}
			}
			for _, field := range f.Fields {
				if !seen[field.Shape] {
					queue, seen[field.Shape] = append(queue, field.Shape), true
				}
			}
		}
	}
	return main
}

// disjoint reports whether it is evident that no value has both forms.
func disjoint(a, b *Form) bool {
	if a.Kind != b.Kind {
		return true
	}
	if a.Enum != nil && b.Enum != nil {
		return !slices.ContainsFunc(a.Enum, func(x tape.Value) bool {
			return slices.ContainsFunc(b.Enum, func(y tape.Value) bool { return tape.Equal(x, y) })
		})
	}
	return slices.ContainsFunc(a.Fields, func(tag Field) bool {
		other := b.Field(tag.Name)
		return other != nil && (tag.Required || other.Required) && tag.Shape.IsScalar() && !overlap(tag.Shape, other.Shape)
	})
}

func overlap(s, t *Shape) bool {
	return slices.ContainsFunc(s.Forms, func(a *Form) bool {
		return slices.ContainsFunc(t.Forms, func(b *Form) bool { return !disjoint(a, b) })
	})
}
