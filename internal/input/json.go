package input

import "github.com/tokpare/tokpare/internal/tape"

func jsonOptions(opts Options) tape.ParseOptions {
	return tape.ParseOptions{Limits: opts.Limits, LastKeyWins: opts.Lenient, Relaxed: true}
}

// parseJSON reads one value, or several as an array: JSON Lines are often
// saved under the extension .json.
func parseJSON(text []byte, opts Options) (tape.Value, error) {
	root, err := tape.ParseJSON(text, jsonOptions(opts))
	if err != nil {
		if lines, linesErr := parseJSONLines(text, opts); linesErr == nil && lines.Len() > 1 {
			return lines, nil
		}
	}
	return root, err
}

func parseJSONLines(text []byte, opts Options) (tape.Value, error) {
	options := jsonOptions(opts)
	options.Sequence = true
	return tape.ParseJSON(text, options)
}
