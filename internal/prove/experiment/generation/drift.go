package generation

import (
	"errors"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// measureDrift scores where a first reply goes wrong: the share of the gold's
// rows that it lacks in each part, or else how far into it the syntax breaks.
func (j *job) measureDrift(first llm.Reply, scores trial.Scores) {
	gold := rowsOf(j.Gold)
	if first.CutOff || len(gold) < trial.DriftParts {
		return
	}
	text := j.document(first.Text)
	v, err := j.read(first.Text)
	if err != nil && j.track.isTOON() { // a wrong count does not hide the rows
		v, err = tooncodec.Parse([]byte(text), tooncodec.DecodeOptions{Lenient: true})
	}
	if err != nil {
		scores[trial.FaultPosition] = positionOf(err, text)
		return
	}
	written := map[string]bool{}
	for _, row := range rowsOf(v) {
		written[canonical(row)] = true
	}
	for part := range trial.DriftParts {
		rows := gold[part*len(gold)/trial.DriftParts : (part+1)*len(gold)/trial.DriftParts]
		wrong := 0
		for _, row := range rows {
			if !written[canonical(row)] {
				wrong++
			}
		}
		scores[trial.WrongRows(part)] = float64(wrong) / float64(len(rows))
	}
}

// rowsOf returns the flat records of all a document's arrays, in order.
func rowsOf(root tape.Value) (rows []tape.Value) {
	for v := range root.Descendants() {
		if v.Is(tape.Object) && v.KeyID() == tape.NoKey && v.Size() == v.Len()+1 {
			rows = append(rows, v)
		}
	}
	return rows
}

// positionOf returns how much of a text precedes a syntax error, from 0 to 1.
func positionOf(err error, text string) float64 {
	at, ok := errors.AsType[*tape.SyntaxError](err)
	if !ok || text == "" {
		return 0
	}
	offset, line := at.Column-1, 1
	for passed := range strings.Lines(text) {
		if line++; line > at.Line {
			break
		}
		offset += len(passed)
	}
	return min(max(float64(offset)/float64(len(text)), 0), 1)
}
