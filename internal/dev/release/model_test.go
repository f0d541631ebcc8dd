//go:build peers && unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A view is what a model has of an example: the tools that it is shown, by name, and a way to call them.
type view struct {
	tools map[string]string
	call  func(tool, arguments string) string
}

// asClient is the model of an MCP client that shows it the text.
func asClient(t *testing.T, server *exec.Cmd) view {
	server.Stderr = t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	v := view{tools: make(map[string]string)}
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		definition, _ := json.Marshal(tool)
		v.tools[tool.Name] = string(definition)
	}
	v.call = func(tool, arguments string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		var texts []string
		for _, block := range result.Content {
			texts = append(texts, block.(*mcp.TextContent).Text)
		}
		return strings.Join(texts, "\n")
	}
	return v
}

// asModel serves OpenAI's chat and Responses APIs to an agent, and plays a script as their model.
func asModel(t *testing.T, agent *exec.Cmd, script func(view)) {
	const final = "That is all."
	requests, replies, ended := make(chan rawjson.Value), make(chan string), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case requests <- body:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, <-replies)
		case <-ended:
		}
	}))
	defer server.Close()
	defer close(replies)

	var output bytes.Buffer
	var exit error
	agent.Stdout, agent.Stderr = &output, &output
	agent.Env = append(agent.Env, "OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY=dummy")
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { exit = agent.Wait(); close(ended) }()
	defer func() { _ = agent.Process.Kill() }()
	next := func() rawjson.Value {
		select {
		case request := <-requests:
			return request
		case <-ended:
			t.Fatalf("the agent ended early: %v\n%s", exit, &output)
			return nil
		}
	}

	first, turn := next(), 0
	isChat := first.Get("messages") != nil
	v := view{tools: make(map[string]string), call: func(tool, arguments string) string {
		turn++
		replies <- toolCall(isChat, fmt.Sprint("call_", turn), tool, arguments)
		request := next()
		if !bytes.Equal(request.Get("tools"), first.Get("tools")) {
			t.Errorf("the tools changed on turn %d, which breaks a prompt cache", turn)
		}
		if isChat {
			return last(request.Get("messages")).Get("content").Str()
		}
		return last(request.Get("input")).Get("output").Str()
	}}
	for _, tool := range first.Get("tools").Elements() {
		v.tools[tool.Get("name").Str()+tool.Get("function", "name").Str()] = string(tool)
	}
	script(v)
	replies <- message(isChat, final)
	if <-ended; exit != nil || !strings.Contains(output.String(), final) || strings.Contains(strings.ToLower(output.String()), "tokpare") {
		t.Errorf("the agent ended with %v, and printed:\n%s", exit, &output)
	}
}

func last(array rawjson.Value) rawjson.Value {
	elements := array.Elements()
	return elements[len(elements)-1]
}

const (
	chatReply = `{"id":%q,"object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"finish_reason":%q,"message":{"role":"assistant",%s}}]}`
	response  = `{"id":"resp_%s","object":"response","created_at":1,"model":"m","status":"completed","output":[{"status":"completed",%s}]}`
)

func toolCall(isChat bool, id, tool, arguments string) string {
	function := fmt.Sprintf(`"name":%q,"arguments":%q`, tool, arguments)
	if isChat {
		return fmt.Sprintf(chatReply, id, "tool_calls", fmt.Sprintf(`"tool_calls":[{"id":%q,"type":"function","function":{%s}}]`, id, function))
	}
	return fmt.Sprintf(response, id, fmt.Sprintf(`"type":"function_call","id":"fc_%s","call_id":%[1]q,%s`, id, function))
}

func message(isChat bool, text string) string {
	if isChat {
		return fmt.Sprintf(chatReply, "last", "stop", fmt.Sprintf(`"content":%q`, text))
	}
	return fmt.Sprintf(response, "last", fmt.Sprintf(`"type":"message","id":"m","role":"assistant","content":[{"type":"output_text","text":%q,"annotations":[]}]`, text))
}
