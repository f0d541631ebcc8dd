package meter

import (
	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// DefinitionAt returns the tokens of a definition under a rule that sets only
// that level. One that cannot be rewritten is listed, and so
// priced, as it is.
func (m Meter) DefinitionAt(level string, original rawjson.Value) int {
	listed := original
	func() {
		defer engine.Recover(new(error))
		if tool, err := definition.Parse(original); err == nil {
			listed = tool.Shape(policy.Rule{Definition: level})
		}
	}()
	size, _ := m.DefinitionSize(listed) // 0, for unknown, if it is not JSON
	return size.Tokens
}
