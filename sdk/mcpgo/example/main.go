// Example is an MCP server that shapes its own tools. Run it in sdk/examples, where its policy is.
package main

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/sdk/mcpgo"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func main() {
	shape.IsolateQueries() // so that a model's jq runs in a child process
	text, err := os.ReadFile("policy.yaml")
	if err != nil {
		log.Fatal(err)
	}
	policy, err := shape.ParsePolicy(text)
	if err != nil {
		log.Fatal(err)
	}
	server := newTracker()
	server.AddReceivingMiddleware(mcpgo.Middleware(shape.New(policy, o200k.Encoding(), shape.Options{}), nil))
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
