package meter

import "github.com/tokpare/tokpare/internal/cut/engine"

// measureJSON is [Meter.Measure] for the JSON of a result. A large one is counted
// where it lies, and is parsed only if it proves not to be vast.
func (m Meter) measureJSON(result []byte, kind string) (Call, error) {
	var before Cost
	isLarge := len(result) > engine.SkimAbove
	if isLarge {
		s, err := engine.NewSkim(result)
		if err != nil {
			return Call{}, err
		}
		if before = m.cost(s.Texts(), s.Structured()); s.IsVast() || before.isVast() {
			call := Call{Kind: kind, Before: before, After: before, MediaBlocks: s.MediaBlocks}
			if call.Tokenizer = m.Tokenizer.Name(); s.IsError {
				call.Error = ToolError
			}
			return call, nil
		}
	}
	r, err := engine.Parse(result)
	if err != nil {
		return Call{}, err
	}
	if r.Kind = kind; !isLarge {
		before = m.Cost(r)
	}
	return m.measure(r, before), nil
}

// costOfJSON is [Meter.Cost] for the JSON of a result.
func (m Meter) costOfJSON(result []byte) (Cost, error) {
	s, err := engine.NewSkim(result)
	if err != nil {
		return Cost{}, err
	}
	return m.cost(s.Texts(), s.Structured()), nil
}
