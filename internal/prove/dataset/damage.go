package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Damage is done to the text, after encoding, as a cut connection or a careless
// edit would do it: a count or a header that a format declares stays as it was.
// It knows no format. It finds its place by values that occur only once, so a
// new format needs no code here.

// A Damage is what happens to a validation set.
type Damage string

// The kinds of damage.
const (
	Control       Damage = "control"        // none
	Truncated     Damage = "truncated"      // the last three records are cut
	ExtraRows     Damage = "extra-rows"     // three records are added
	WidthMismatch Damage = "width-mismatch" // the middle record loses its salary
	MissingFields Damage = "missing-fields" // every fifth record loses its email
)

// Damages returns every kind but [Control].
func Damages() []Damage { return []Damage{Truncated, ExtraRows, WidthMismatch, MissingFields} }

// The sizes of a [Roster].
const (
	RosterRows    = 20
	MinRosterRows = 5
	movedRows     = 3
)

// RosterFields are the fields of each record of a [Roster].
const RosterFields = "id, name, email, salary, department, badge"

// A Roster is a flat list of employees that is made to be damaged.
type Roster struct {
	Rows    int
	members []member // with the spare ones that ExtraRows adds
}

type member struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Email      string `json:"email"`
	Salary     int    `json:"salary"`
	Department string `json:"department"`
	Badge      string `json:"badge"` // last, so that it marks the end of its record
}

// NewRoster returns a roster of [MinRosterRows] to [RosterRows] records.
func NewRoster(r Rand, rows int) Roster {
	rows = min(max(rows, MinRosterRows), RosterRows)
	unique := r.Perm(90)
	return Roster{rows, list(rows+movedRows, func(i int) member {
		// IDs have gaps, or the last one would give the count away.
		name, n := r.person(), 10+unique[i]
		return member{100 + 9*i + r.IntN(9), name, r.email(name, n), 1000*r.between(40, 99) + 10*n, r.word(departments), fmt.Sprintf("K%c%d", 'A'+r.IntN(26), n)}
	})}
}

// An Encoder writes a document in some format.
type Encoder func(tape.Value) (string, error)

// Text encodes the roster and then damages it.
func (s Roster) Text(encode Encoder, damage Damage) (string, error) {
	text, err := s.encode(encode, s.Rows)
	if err != nil {
		return "", err
	}
	e := editor{text: text}
	last := s.members[s.Rows-1].Badge
	switch damage {
	case Truncated:
		e.replace(e.after(s.members[s.Rows-1-movedRows].Badge), e.after(last), "")
	case ExtraRows:
		var longer editor
		longer.text, longer.err = s.encode(encode, len(s.members))
		from, to := longer.after(last), longer.after(s.members[len(s.members)-1].Badge)
		if longer.err != nil {
			return "", longer.err
		}
		e.replace(e.after(last), e.after(last), longer.text[from:to])
	case WidthMismatch:
		e.cutField("salary", strconv.Itoa(s.members[s.Rows/2-1].Salary))
	case MissingFields:
		for i := 4; i < s.Rows; i += 5 {
			e.cutField("email", s.members[i].Email)
		}
	}
	return e.text, e.err
}

func (s Roster) encode(encode Encoder, rows int) (string, error) {
	return encode(document(map[string]any{"employees": s.members[:rows]}))
}

// An editor changes a text until it meets its first error.
type editor struct {
	text string
	err  error
}

// after returns the offset that follows a value.
func (e *editor) after(value string) int {
	if n := strings.Count(e.text, value); e.err == nil && n != 1 {
		e.err = fmt.Errorf("the text cannot be damaged: it has %s %d times, and not once", value, n)
	}
	return strings.Index(e.text, value) + len(value)
}

func (e *editor) replace(from, to int, with string) {
	if e.err == nil {
		e.text = e.text[:from] + with + e.text[to:]
	}
}

// cutField removes a field that is neither first nor last in its record: its
// line if it has one to itself, and else its key, its value and one delimiter.
func (e *editor) cutField(key, value string) {
	to := e.after(value)
	if e.err != nil {
		return
	}
	from := to - len(value)
	lineStart := strings.LastIndexByte(e.text[:from], '\n') + 1
	if strings.Trim(e.text[lineStart:from], ` "<>:`) == key {
		e.replace(lineStart, to+strings.IndexByte(e.text[to:], '\n')+1, "")
		return
	}
	if e.text[to] == '"' {
		from, to = from-1, to+1
	}
	from = len(strings.TrimSuffix(e.text[:from], `"`+key+`":`))
	e.replace(from, to+1, "")
}
