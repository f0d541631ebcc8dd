package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
}

// newTracker returns a server that knows nothing of tokpare.
func newTracker() *mcp.Server {
	var issues []issue
	for n := 1; n <= 300; n++ {
		issues = append(issues, issue{n, fmt.Sprint("Crash ", n*n), []string{"closed", "open", "open"}[n%3]})
	}
	form, _ := json.MarshalIndent(issues[:20], "", "  ")
	files := map[string]string{"form.json": string(form)}

	type (
		search struct {
			Words string `json:"words"`
		}
		file struct {
			Path string `json:"path"`
		}
		one struct {
			Number int `json:"number"`
		}
	)
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1.0.0"}, nil)
	addTool(server, "list_issues", "List every issue.", func(struct{}) any { return issues })
	addTool(server, "search_issues", "Find issues by title. Case matters, and closed issues are found too.", func(in search) any {
		return slices.DeleteFunc(slices.Clone(issues), func(i issue) bool { return !strings.Contains(i.Title, in.Words) })
	})
	addTool(server, "attachment", "Get what is attached to an issue.", func(in file) any { return files[in.Path] })
	addTool(server, "template", "Read the file that new issues start from.", func(struct{}) any { return files["form.json"] })
	addTool(server, "delete_issue", "Delete an issue for good.", func(in one) any { return fmt.Sprint("deleted ", in.Number) })
	return server
}

func addTool[In any](server *mcp.Server, name, description string, run func(In) any) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			output := run(in)
			if text, isText := output.(string); isText {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
			}
			return nil, output, nil
		})
}
