package shape_test

import (
	"fmt"
	"testing"

	"github.com/tokpare/tokpare/shape"
)

func TestOnlyAServersOwnRulesAreCalledMisspelled(t *testing.T) {
	s := shaperOf(t, "tools: {read_files: {limit: 1}}\nservers: {a: {tools: {raed_file: {limit: 1}}}}", shape.Options{})
	for server, want := range map[string]string{"a": "[the policy names raed_file, but the server has no such tool; did you mean read_file?]", "b": "[]"} {
		if got := fmt.Sprint(s.Tools(t.Context(), shape.Call{Server: server}, []byte(`[{"name":"read_file"}]`)).Warnings); got != want {
			t.Errorf("%s: %s", server, got)
		}
	}
}
