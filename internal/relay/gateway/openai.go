package gateway

import "cmp"

var openAIChat = api{
	name: "openai-chat", read: readChat, lists: chatTools,
	declaration: `{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`,
}

func readChat(body node, r *request) {
	r.tools, r.choice = body.get("tools"), body.get("tool_choice")
	for message := range body.get("messages").elements() {
		switch message.str("role") {
		case "user":
			r.addUserMessage(message.get("content"))
		case "assistant":
			for c := range message.get("tool_calls").elements() {
				id, function := c.str("id"), c.get("function")
				if custom := c.get("custom"); custom.Present() {
					r.addCall(id, call{id: id, name: custom.Get("name").Str(), input: custom.get("input"), freeForm: true})
				} else {
					r.addCall(id, call{id: id, name: function.str("name"), input: function.get("arguments")})
				}
			}
			if function := message.get("function_call"); function.Present() { // the deprecated form
				r.addCall(function.str("name"), call{name: function.str("name"), input: function.get("arguments")})
			}
		case "tool":
			r.addResult(message.str("tool_call_id"), result{blocks: blocksOf(message.get("content"))})
		case "function":
			r.addResult(message.str("name"), result{blocks: blocksOf(message.get("content"))})
		}
	}
}

func chatTools(tools node) []toolList {
	list := toolList{node: tools, schemaKeys: []string{"parameters"}}
	for entry := range tools.elements() {
		list.tools = append(list.tools, tool{entry, entry.get(entry.str("type"))})
	}
	return []toolList{list}
}

var openAIResponses = api{
	name: "openai-responses", read: readResponses, lists: responsesTools,
	declaration: `{"type":"function","name":%s,"description":%s,"parameters":%s,"strict":false}`,
}

// readResponses passes over the results of tools that the provider runs, such as
// mcp_call. The model has read them as they are, and so they are cached.
func readResponses(body node, r *request) {
	r.tools, r.choice = body.get("tools"), body.get("tool_choice")
	input := body.get("input")
	if input.isString() {
		r.addUserMessage(input)
	}
	for item := range input.elements() {
		id := cmp.Or(item.str("call_id"), item.str("id"))
		c := call{id: id, namespace: item.str("namespace"), name: item.str("name"), exact: isIndirect(item)}
		switch item.str("type") {
		case "message", "":
			if item.str("role") == "user" {
				r.addUserMessage(item.get("content"))
			}
		case "function_call":
			c.input = item.get("arguments")
			r.addCall(id, c)
		case "custom_tool_call":
			c.input, c.freeForm = item.get("input"), true
			r.addCall(id, c)
		case "local_shell_call":
			c.name, c.input = "local_shell", item.get("action")
			r.addCall(id, c)
		case "shell_call":
			environment := item.get("environment")
			c.name, c.input = "shell", item.get("action")
			c.exact = c.exact || environment.Present() && environment.Get("type").Str() != "local"
			r.addCall(id, c)
		case "function_call_output", "custom_tool_call_output", "local_shell_call_output":
			r.addResult(id, result{blocks: blocksOf(item.get("output"))})
		case "shell_call_output":
			r.addResult(id, result{blocks: streamsOf(item.get("output"))})
		}
	}
}

// streamsOf returns what some commands printed.
func streamsOf(outputs node) (blocks []block) {
	for output := range outputs.elements() {
		for _, stream := range []node{output.get("stdout"), output.get("stderr")} {
			if stream.isString() && len(stream.Value) > len(`""`) {
				blocks = append(blocks, block{text: stream})
			}
		}
	}
	return blocks
}

func responsesTools(tools node) []toolList {
	lists := []toolList{{node: tools, schemaKeys: []string{"parameters"}}}
	for entry := range tools.elements() {
		t := tool{entry: entry}
		switch entry.str("type") {
		case "function", "custom":
			t.declaration = entry
		case "namespace":
			inner := plainList(entry.get("tools"), "parameters")
			inner.namespace = entry.str("name")
			lists = append(lists, inner)
		}
		lists[0].tools = append(lists[0].tools, t)
	}
	return lists
}
