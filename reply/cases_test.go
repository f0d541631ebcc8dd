package reply_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/reply"
)

func TestReportedFaults(t *testing.T) {
	var cases []struct {
		ID, Kind, Input string
		Want, Schema    json.RawMessage
	}
	if err := json.Unmarshal(testenv.ReadShared(t, "data", "cases.json"), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if !strings.HasPrefix(c.Kind, "repair") {
			continue
		}
		t.Run(c.ID, func(t *testing.T) {
			var opts reply.Options
			if c.Schema != nil {
				opts.Schema = mustParse(t, c.Schema)
			}
			result, err := reply.Parse(c.Input, opts)
			if c.Kind == "repair-refuse" {
				if refusal, ok := errors.AsType[*reply.Error](err); !ok || refusal.Line == 0 {
					t.Fatalf("got %s, %v; want a located refusal", result.JSON, err)
				}
				t.Log(err)
				return
			}
			var want string
			if err := json.Unmarshal(c.Want, &want); err != nil {
				t.Fatal(err)
			}
			if err != nil || string(result.JSON) != want || len(result.Fixes) == 0 {
				t.Fatalf("got %s with the fixes %v, %v; want %s", result.JSON, result.Fixes, err, want)
			}
			t.Log(result.Fixes)
		})
	}
}

func mustParse(t *testing.T, schema []byte) *reply.Schema {
	t.Helper()
	s, err := reply.ParseSchema(schema)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
