package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// A Dimension is something that calls can be grouped by.
type Dimension string

// The dimensions. Periods are in UTC, and a week starts on Monday.
const (
	ByServer      Dimension = "server"
	ByTool        Dimension = "tool"
	ByClient      Dimension = "client"
	ByUser        Dimension = "user"
	ByHost        Dimension = "host"
	ByEnvironment Dimension = "environment"
	ByHour        Dimension = "hour"
	ByDay         Dimension = "day"
	ByWeek        Dimension = "week"
)

// Dimensions returns them all.
func Dimensions() []Dimension {
	return []Dimension{ByUser, ByHost, ByEnvironment, ByServer, ByTool, ByClient, ByHour, ByDay, ByWeek}
}

// ParseDimensions reads a list such as "user,day".
func ParseDimensions(list string) (by []Dimension, err error) {
	for name := range strings.SplitSeq(list, ",") {
		d := Dimension(strings.TrimSpace(name))
		if !slices.Contains(Dimensions(), d) {
			return nil, fmt.Errorf("calls cannot be grouped by %q; use one of %s", d, joined(Dimensions()))
		}
		by = append(by, d)
	}
	return by, nil
}

func joined(by []Dimension) string {
	names := make([]string, len(by))
	for i, d := range by {
		names[i] = string(d)
	}
	return strings.Join(names, ", ")
}

func (d Dimension) title() string { return strings.ToUpper(string(d[:1])) + string(d[1:]) }

// step returns the length of a period, and 0 for any other dimension.
func (d Dimension) step() time.Duration {
	return map[Dimension]time.Duration{ByHour: time.Hour, ByDay: meter.Day, ByWeek: meter.Week}[d]
}

// shortestStep returns the period that sums must have to be grouped so.
func shortestStep(by []Dimension) (shortest time.Duration) {
	for _, d := range by {
		if step := d.step(); step > 0 && (shortest == 0 || step < shortest) {
			shortest = step
		}
	}
	return shortest
}

func (d Dimension) of(cell *meter.Cell, step time.Duration) string {
	switch {
	case d == ByServer:
		return cell.Server
	case d == ByTool:
		return cell.Tool
	case d == ByClient:
		return cmp.Or(cell.Profile, cell.Client)
	case step == 0:
		return cell.Labels.Get(string(d))
	case cell.Start.IsZero():
		return ""
	case d == ByHour:
		return cell.Start.Format(time.RFC3339)
	}
	return cell.Start.Truncate(step).Format(time.DateOnly)
}

// A Group is the calls that agree in some dimensions.
type Group struct {
	// Key has a value for each dimension: empty where the calls have none, a date for
	// a day or a week, and a time as in RFC 3339 for an hour.
	Key     map[Dimension]string `json:"key"`
	Calls   int                  `json:"calls"`
	Tokens  int                  `json:"tokens"`
	Saved   int                  `json:"saved_tokens"`   // by the rules that were in force, after their pages
	Savable int                  `json:"savable_tokens"` // by following the advice, before its primers
	Dollars *float64             `json:"dollars,omitempty"`
}

// Group sums the report's calls by some dimensions: the earliest group first, and
// of those in one period the costliest. A period must be no shorter than the
// shortest in [Options.By].
func (r *Report) Group(by ...Dimension) []Group {
	advice := make(map[toolKey]*Recommendation)
	for i := range r.Tools {
		advice[toolKey{r.Tools[i].Server, r.Tools[i].Tool}] = &r.Tools[i].Recommended
	}
	steps, values := make([]time.Duration, len(by)), make([]string, len(by))
	for i, d := range by {
		steps[i] = d.step()
	}
	groups, index := []Group{}, make(map[string]int)
	for _, sum := range r.sums {
		for i, d := range by {
			values[i] = d.of(&sum.Cell, steps[i])
		}
		name := strings.Join(values, "\x00")
		if _, known := index[name]; !known {
			index[name], groups = len(groups), append(groups, Group{Key: make(map[Dimension]string)})
			for i, d := range by {
				groups[len(groups)-1].Key[d] = values[i]
			}
		}
		g := &groups[index[name]]
		g.Calls, g.Tokens, g.Saved = g.Calls+sum.Calls, g.Tokens+sum.Seen, g.Saved+sum.Unshaped-sum.Seen
		g.Savable += r.savable(sum, advice[toolKey{sum.Server, sum.Tool}])
	}
	for i := range groups {
		if r.Model != nil && r.Model.Price != nil {
			groups[i].Dollars = new(r.Model.Price.InputCost(float64(groups[i].Tokens)))
		}
	}
	sortGroups(groups, by)
	return groups
}

func (r *Report) savable(sum *meter.Sum, advice *Recommendation) int {
	if !advice.Change {
		return 0
	}
	t := newTally(len(r.formats))
	t.add(sum)
	tokens, priced := t.predict(advice.rule, r.formats)
	if !priced { // the advice is to remove a rule
		tokens = sum.Unshaped
	}
	return sum.Seen - tokens
}

func sortGroups(groups []Group, by []Dimension) {
	compare := func(a, b Group, by ...Dimension) (order int) {
		for _, d := range by {
			order = cmp.Or(order, cmp.Compare(a.Key[d], b.Key[d]))
		}
		return order
	}
	slices.SortFunc(groups, func(a, b Group) int {
		if order := cmp.Or(compare(a, b, ByWeek, ByDay, ByHour), cmp.Compare(b.Tokens, a.Tokens)); order != 0 {
			return order
		}
		return compare(a, b, by...)
	})
}

// addGroups lists them all, since the user asked for each.
func (r *Report) addGroups(p *render.Page) {
	var table render.Table
	for _, d := range r.by {
		table.Columns = append(table.Columns, render.Column{Header: d.title()})
	}
	table.Columns = append(table.Columns, numbers("Calls", "Tokens", "Share", "Saved", "Savable")...)
	if r.Cost != nil {
		table.Columns = append(table.Columns, numbers("Cost")...)
	}
	for _, g := range r.Groups {
		var cells []render.Cell
		for _, d := range r.by {
			cell := render.Cell{Text: g.Key[d]}
			if cell.Text == "" {
				cell = render.Cell{Text: "(none)", Tone: render.Muted}
			}
			cells = append(cells, cell)
		}
		cells = append(cells, render.Cells(words.Int(g.Calls), words.Int(g.Tokens), words.Percent(share(g.Tokens, r.Total.Tokens)),
			words.Int(g.Saved), words.Int(g.Savable))...)
		if g.Dollars != nil {
			cells = append(cells, render.Cell{Text: words.Money(*g.Dollars)})
		}
		table.Add(cells...)
	}
	addSection(p, "By "+joined(r.by), "saved by rules in force; savable by the advice", table)
}
