package mcpgo

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK would read schemas and structured data into maps, which lose the order of
// keys. They stay as raw JSON here, and all that shaping does not touch is the original's.

func readResult(text []byte, original *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	var raw struct {
		Content, StructuredContent json.RawMessage
		IsError                    bool
	}
	if err := json.Unmarshal(text, &raw); err != nil {
		return nil, err
	}
	var blocks mcp.CallToolResult
	if err := json.Unmarshal(append(append([]byte(`{"content":`), raw.Content...), '}'), &blocks); err != nil {
		return nil, err
	}
	shaped := *original
	shaped.Content, shaped.StructuredContent, shaped.IsError = blocks.Content, orNil(raw.StructuredContent), raw.IsError
	return &shaped, nil
}

func readList(text []byte, original *mcp.ListToolsResult) (*mcp.ListToolsResult, error) {
	var raw struct {
		Tools []struct {
			mcp.Tool
			Input  json.RawMessage `json:"inputSchema"`
			Output json.RawMessage `json:"outputSchema"`
		}
	}
	if err := json.Unmarshal(text, &raw); err != nil {
		return nil, err
	}
	shaped := *original
	shaped.Tools = make([]*mcp.Tool, len(raw.Tools))
	for i, t := range raw.Tools {
		t.InputSchema, t.OutputSchema = orNil(t.Input), orNil(t.Output)
		shaped.Tools[i] = &t.Tool
	}
	return &shaped, nil
}

func orNil(value json.RawMessage) any {
	if value == nil {
		return nil
	}
	return value
}
