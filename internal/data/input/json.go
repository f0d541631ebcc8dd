package input

import (
	"bytes"
	"errors"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/yamlcodec"
)

func jsonOptions(opts Options) tape.ParseOptions {
	return tape.ParseOptions{Limits: opts.Limits, LastKeyWins: opts.Lenient, Relaxed: true}
}

// parseJSON reads one value, or several arrays or objects as an array: JSON
// Lines are often saved under the extension .json.
func parseJSON(text []byte, opts Options) (tape.Value, error) {
	root, err := tape.ParseJSON(text, jsonOptions(opts))
	switch {
	case err == nil:
		return root, nil
	case len(bytes.TrimSpace(text)) == 0:
		return root, tape.ErrNoData
	case !opensAsJSON(text) || errors.Is(err, tape.ErrDepth):
		return root, err
	}
	lines, linesErr := parseSequence(text, opts)
	if linesErr != nil {
		return root, later(err, linesErr)
	}
	if lines.Len() < 2 || !allContainers(lines) {
		return root, err
	}
	return lines, nil
}

// allContainers tells JSON Lines from one value with debris after it.
func allContainers(lines tape.Value) bool {
	for line := range lines.Children() {
		if line.IsScalar() {
			return false
		}
	}
	return true
}

func parseJSONLines(text []byte, opts Options) (tape.Value, error) {
	lines, err := parseSequence(text, opts)
	switch {
	case err != nil:
	case lines.Len() == 0:
		opts.warn(errors.New("there are no records"))
	case lines.Len() == 1 && lines.First().Is(tape.Array):
		opts.warn(remedy.Errorf("the only record is an array; if that array is the document, use %s json", remedy.Format))
	}
	return lines, err
}

func parseSequence(text []byte, opts Options) (tape.Value, error) {
	options := jsonOptions(opts)
	options.Sequence = true
	lines, err := tape.ParseJSON(text, options)
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok && !yamlcodec.IsRefusal(err) {
		if cut := cutShortLine(text, at.Line, options); cut != nil {
			return lines, cut
		}
	}
	return lines, err
}

// cutShortLine looks above a fault for a record that its writer did not finish.
// Such a record takes in the lines after it, so the parser fails only further on.
func cutShortLine(text []byte, faultLine int, options tape.ParseOptions) error {
	var doc tape.Doc
	var unfinished *tape.SyntaxError
	number := 0
	for line := range bytes.Lines(text) {
		number++
		_, err := doc.ParseJSON(bytes.TrimRight(line, "\r\n"), options)
		switch {
		case unfinished != nil && err == nil && line[0] == '{':
			return unfinished
		case unfinished != nil || number >= faultLine: // records of several lines, or the fault's own
			return nil
		}
		if unfinished, _ = errors.AsType[*tape.SyntaxError](err); unfinished != nil {
			unfinished.Line = number
		}
	}
	return nil
}
