package testgen

import (
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Parse returns the document of a JSON text, which must be valid.
func Parse(t testing.TB, text string) tape.Value {
	t.Helper()
	v, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}
