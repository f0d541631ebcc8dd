package gateway

// Gemini takes each key in two spellings, and a lone object for an array of one.
var gemini = api{
	name: "gemini", read: readGemini, lists: geminiTools,
	declaration: `{"name":%s,"description":%s,"parametersJsonSchema":%s}`,
}

func readGemini(body object, r *request) {
	// countTokens may wrap the request, and Code Assist always does.
	if inner := body.get("generateContentRequest", "generate_content_request", "request"); inner.Present() {
		body = inner.object()
	}
	r.tools, r.choice = body.get("tools"), body.get("toolConfig", "tool_config")
	for _, content := range body.get("contents").objects() {
		r.addUserMessage(content.get("parts"))
		for _, part := range content.get("parts").objects() {
			if c := part.get("functionCall", "function_call").object(); c.Present() {
				// Clients make up IDs for results whose calls had none.
				found := call{id: c.str("id"), name: c.str("name"), input: c.get("args")}
				if r.addCall(found.name, found); found.id != "" {
					r.addCall(found.name+" "+found.id, found)
				}
			} else if response := part.get("functionResponse", "function_response").object(); response.Present() {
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
func geminiResult(functionResponse object) result {
	response := functionResponse.get("response").object()
	if len(response.members) == 0 {
		return result{}
	}
	b := block{text: response.node, wrapper: response.node, key: "output"}
	failed := response.get("error").Present()
	if key := response.members[0].Key; len(response.members) == 1 && (response.get(key).isString() || key == "output" || key == "result") {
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
	for _, entry := range tools.objects() {
		if declarations := entry.get("functionDeclarations", "function_declarations"); declarations.IsArray() {
			lists = append(lists, plainList(declarations, "parameters", "parametersJsonSchema", "parameters_json_schema"))
		}
	}
	return lists
}
