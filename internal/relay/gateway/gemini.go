package gateway

// Gemini takes each key in two spellings, and a lone object for an array of one.
var gemini = api{
	name: "gemini", read: readGemini, lists: geminiTools,
	declaration: `{"name":%s,"description":%s,"parametersJsonSchema":%s}`,
}

func readGemini(body node, r *request) {
	// countTokens may wrap the request, and Code Assist always does.
	if inner := body.get("generateContentRequest", "generate_content_request", "request"); inner.Present() {
		body = inner
	}
	r.tools, r.choice = body.get("tools"), body.get("toolConfig", "tool_config")
	for content := range body.get("contents").elements() {
		r.addUserMessage(content.get("parts"))
		for part := range content.get("parts").elements() {
			if c := part.get("functionCall", "function_call"); c.Present() {
				// Clients make up IDs for results whose calls had none.
				found := call{id: c.str("id"), name: c.str("name"), input: c.get("args")}
				if r.addCall(found.name, found); found.id != "" {
					r.addCall(found.name+" "+found.id, found)
				}
			} else if response := part.get("functionResponse", "function_response"); response.Present() {
				key := response.str("name") + " " + response.str("id")
				if r.calls[key] == nil {
					key = response.str("name")
				}
				r.addResult(key, geminiResult(response))
			}
		}
	}
}

// geminiResult finds the text of a response, which is always an object: in its one
// member, or else as its JSON.
func geminiResult(functionResponse node) result {
	response := functionResponse.get("response")
	if !response.hasMembers() {
		return result{}
	}
	b := block{text: response, wrapper: response, key: "output"}
	failed := response.get("error").Present()
	if key, isOnly := response.onlyKey(); isOnly && (response.get(key).isString() || key == "output" || key == "result") {
		b.text, b.key = response.get(key), key
	} else if failed {
		b.key = "error"
	}
	if !b.text.isString() && functionResponse.get("parts").Present() {
		return result{} // the data refers to those media, by "$ref"
	}
	return result{blocks: []block{b}, failed: failed}
}

func geminiTools(tools node) (lists []toolList) {
	for entry := range tools.elements() {
		if declarations := entry.get("functionDeclarations", "function_declarations"); declarations.IsArray() {
			lists = append(lists, plainList(declarations, "parameters", "parametersJsonSchema", "parameters_json_schema"))
		}
	}
	return lists
}
