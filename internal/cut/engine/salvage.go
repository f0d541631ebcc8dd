package engine

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Salvage reads a result that [Parse] refuses but a client would accept, such as
// one with a repeated key or half of a surrogate pair. It can be counted, but is
// not exact enough to rewrite: no format is predicted to change it.
func Salvage(result []byte) (*Result, error) {
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber()
	var b tape.Builder
	var open []tape.Kind
	for expectKey := false; ; {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case json.Delim:
			if open = bracketed(&b, open, token); len(open) > tape.DefaultMaxDepth {
				return nil, tape.Limits{}.DepthError()
			}
		case string:
			if expectKey {
				b.Key([]byte(token))
				expectKey = false
				continue
			}
			b.Scalar(tape.String, []byte(token))
		case json.Number:
			b.Scalar(tape.Number, []byte(token))
		case bool:
			b.Scalar(tape.Bool, strconv.AppendBool(nil, token))
		default:
			b.Scalar(tape.Null, []byte("null"))
		}
		if len(open) == 0 {
			return newResult(b.Value())
		}
		expectKey = open[len(open)-1] == tape.Object
	}
}

func bracketed(b *tape.Builder, open []tape.Kind, bracket json.Delim) []tape.Kind {
	kind := tape.Array
	switch bracket {
	case '}', ']':
		b.Close()
		return open[:len(open)-1]
	case '{':
		kind = tape.Object
	}
	b.Open(kind)
	return append(open, kind)
}
