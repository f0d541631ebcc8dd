package store

import (
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// encodeFormats writes a call's formats as JSON: {format: [keep, drop]}.
func encodeFormats(costs []meter.FormatCost) string {
	text := []byte("{")
	for i, cost := range costs {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(tape.AppendQuoted(text, []byte(cost.Format)), ":["...)
		text = append(strconv.AppendInt(text, int64(cost.Keep), 10), ',')
		text = append(strconv.AppendInt(text, int64(cost.Drop), 10), ']')
	}
	return string(append(text, '}'))
}

// formatsDecoder reads the column that encodeFormats writes, reusing its memory.
type formatsDecoder struct {
	doc   tape.Doc
	costs []meter.FormatCost
}

func (d *formatsDecoder) decode(text []byte) ([]meter.FormatCost, error) {
	if len(text) <= len("{}") {
		return nil, nil
	}
	root, err := d.doc.ParseJSON(text, tape.ParseOptions{})
	if err != nil || !root.Is(tape.Object) {
		return nil, backend.ErrDamaged
	}
	n := 0
	for member := range root.Children() {
		if n == len(d.costs) {
			d.costs = append(d.costs, meter.FormatCost{})
		}
		cost := &d.costs[n]
		if n++; cost.Format != string(member.Key()) {
			cost.Format = string(member.Key())
		}
		if cost.Keep, err = count(member.At(0)); err == nil {
			cost.Drop, err = count(member.At(1))
		}
		if err != nil {
			return nil, backend.ErrDamaged
		}
	}
	return d.costs[:n], nil
}

func count(v tape.Value) (int, error) {
	if !v.Is(tape.Number) {
		return 0, strconv.ErrSyntax
	}
	return strconv.Atoi(string(v.Text()))
}
