package prompt

import (
	"math"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// Cost says what an instruction costs and when it has paid for itself. Replies
// are estimated from made-up values, and JSON is charged for no instruction.
type Cost struct {
	Tokens       int     `json:"tokens"`
	SchemaTokens int     `json:"schema_tokens"`   // of the JSON Schema, compact
	SavingPerRow float64 `json:"saving_per_row"`  // against compact JSON
	BreakEven    *int    `json:"break_even_rows"` // nil if there is none
}

// Price works out the cost of an instruction for a schema.
func Price(s *schema.Schema, instruction string, count func([]byte) int) Cost {
	cost := Cost{Tokens: count([]byte(instruction)), SchemaTokens: count(tape.AppendJSON(nil, s.Source))}
	main := s.Shape.MainArray()
	if main == nil {
		return cost
	}
	saving := func(rows int) float64 {
		example := s.Shape.Example(rows)
		reply := tape.Output{Buf: []byte("```toon\n")}
		tooncodec.Encode(&reply, example, tooncodec.EncodeOptions{})
		return float64(count(tape.AppendJSON(nil, example)) - count(append(reply.Buf, "\n```"...)))
	}
	const few, many = 1, 101
	first := saving(few)
	cost.SavingPerRow = (saving(many) - first) / (many - few)
	if cost.SavingPerRow > 0 {
		if rows := few + int(math.Ceil(max(float64(cost.Tokens)-first, 0)/cost.SavingPerRow)); rows <= main.Size.Max {
			cost.BreakEven = &rows
		}
	}
	return cost
}
