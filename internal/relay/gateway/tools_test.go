package gateway

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/definition"
)

const (
	wordySchema   = `{"type":"object","properties":{"n":{"type":"integer","maximum":12345678901234567890}},"required":["n"],"additionalProperties":false,"$defs":{"unused":{"type":"string"}}}`
	trimmedSchema = `{"type":"object","properties":{"n":{"type":"integer","maximum":12345678901234567890}},"required":["n"],"additionalProperties":false}`
)

func TestDefinitionsAreTrimmed(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		request := func(schema string) string {
			return d.request(d.define("mcp__a__list", "Lists.", schema) + " , " + d.define("tidy", "Stays.", `{ "type": "object" }`) + "," + d.define("mcp__b__list", "Lists too.", schema))
		}
		newRig(t, Config{}, nil).expect(d.path, request(wordySchema), request(trimmedSchema))

		r := newRig(t, Config{Policy: policyOf(t, "default: {definition: brief, fields_argument: true}")}, nil)
		r.expect(d.path, request(wordySchema), request(trimmedSchema))
		r.expectWarning("brief is taken as trim")
		r.expectWarning("fields_argument is ignored")
	})
}

func TestPrimerIsAddedOnce(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, Config{Policy: policyOf(t, "tools: {mcp__a__list: {format: toon}}")}, nil)
		primed := d.request(d.define("mcp__a__list", "Lists.\n\n"+definition.Primer("toon"), "{}"))
		r.expect(d.path, d.request(d.define("mcp__a__list", "Lists.", "{}")), primed)
		r.expect(d.path, primed, primed)
	})
}

func TestHidingBreaksNoRequest(t *testing.T) {
	expand := strings.NewReplacer("KEPT", `"name":"kept","input_schema":{}`, "GONE", `"name":"gone","input_schema":{}`,
		"MARK", `"cache_control":{"type":"ephemeral"}`, "LATER", `{"name":"later","input_schema":{},"defer_loading":true}`).Replace
	r := newRig(t, Config{Policy: policyOf(t, "tools: {gone: {definition: hide}}")}, nil)
	for _, tt := range [][3]string{
		{"/v1/messages", `{"tools":[{GONE}, {KEPT}]}`, `{"tools":[{KEPT}]}`},
		{"/v1/messages", `{"tools":[{KEPT},LATER, {GONE,MARK} ]}`, `{"tools":[{KEPT,MARK},LATER ]}`},
		{"/v1/messages", `{"tools":[{GONE},{KEPT}],"tool_choice":{"type":"tool","name":"gone"}}`},
		{"/v1/messages", `{"tools":[{GONE},LATER]}`},
		{"/v1/messages", `{"tools":[{KEPT},{GONE,"defer_loading":true}]}`},
		{"/v1/responses", `{"tools":[{"type":"web_search"},{"type":"namespace","name":"n","tools":[{KEPT},{GONE}]}]}`, `{"tools":[{"type":"web_search"},{"type":"namespace","name":"n","tools":[{KEPT}]}]}`},
		{"/v1/models/m:generateContent", `{"tools":[{"functionDeclarations":[{GONE},{KEPT}]}],"toolConfig":{"functionCallingConfig":{"allowedFunctionNames":["gone"]}}}`},
	} {
		if tt[2] == "" {
			tt[2] = tt[1]
		}
		r.expect(tt[0], expand(tt[1]), expand(tt[2]))
	}
}

func TestProvidersOwnToolsStay(t *testing.T) {
	const request = `{"tools":[{"type":"bash_20250124","name":"bash"}]}`
	newRig(t, Config{Policy: policyOf(t, "default: {format: toon}")}, nil).expect("/v1/messages", request, request)
}
