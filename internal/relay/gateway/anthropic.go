package gateway

var anthropic = api{
	name: "anthropic", read: readAnthropic, lists: anthropicTools,
	declaration: `{"name":%s,"description":%s,"input_schema":%s}`,
}

func readAnthropic(body node, r *request) {
	r.tools, r.choice = body.get("tools"), body.get("tool_choice")
	for message := range body.get("messages").elements() {
		content := message.get("content")
		if message.str("role") == "user" {
			r.addUserMessage(content)
		}
		for b := range content.elements() {
			switch b.str("type") {
			case "tool_use":
				r.addCall(b.str("id"), call{id: b.str("id"), name: b.str("name"), input: b.get("input"), exact: isIndirect(b)})
			case "tool_result":
				isError := b.get("is_error")
				r.addResult(b.str("tool_use_id"), result{
					blocks: blocksOf(b.get("content")), isError: isError, failed: isError.isTrue() || b.str("status") == "failed",
				})
			}
		}
	}
}

func anthropicTools(tools node) []toolList {
	list := plainList(tools, "input_schema")
	for i, t := range list.tools {
		if !t.entry.get("input_schema").Present() { // the provider defines it, and takes no description
			list.tools[i].declaration = node{}
		}
	}
	return []toolList{list}
}
