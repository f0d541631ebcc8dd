// Command agent is an MCP server on stdio for trying tokpare bench agent: the
// made-up shipments of a freight broker, with the nesting, optional fields and
// 19-digit numbers of a real API.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

//go:embed data.json
var data []byte

type shipment struct {
	ID       string  `json:"id"`
	Status   string  `json:"status"`
	Carrier  string  `json:"carrier"`
	Tracking int64   `json:"tracking"`
	Price    float64 `json:"price_eur"`
	Customer struct {
		Name    string `json:"name"`
		Tier    string `json:"tier"`
		Address struct {
			City    string `json:"city"`
			Country string `json:"country"`
		} `json:"address"`
	} `json:"customer"`
	Parcels []parcel `json:"parcels"`
	Events  []event  `json:"events"`
}

type parcel struct {
	Contents string  `json:"contents"`
	Weight   float64 `json:"kg"`
	Fragile  bool    `json:"fragile,omitempty"`
}

type event struct {
	At    string `json:"at"`
	Kind  string `json:"kind"`
	Depot string `json:"depot"`
	Note  string `json:"note,omitempty"`
}

type depot struct {
	Code  string `json:"code"`
	City  string `json:"city"`
	Docks int    `json:"docks"`
	Hours struct {
		Opens  string `json:"opens"`
		Closes string `json:"closes"`
	} `json:"hours"`
}

// A broker holds the data. Changes last as long as the process.
type broker struct {
	mu        sync.Mutex
	Shipments []*shipment `json:"shipments"`
	Depots    []depot     `json:"depots"`
}

func newBroker() (*broker, error) {
	b := new(broker)
	return b, json.Unmarshal(data, b)
}

type filter struct {
	Status string `json:"status,omitempty" jsonschema:"in_transit, delayed, held or delivered; leave out for all"`
}

type choice struct {
	ID string `json:"id" jsonschema:"such as S-400"`
}

func (b *broker) listShipments(f filter) (any, error) {
	others := func(s *shipment) bool { return f.Status != "" && s.Status != f.Status }
	return map[string]any{"shipments": slices.DeleteFunc(slices.Clone(b.Shipments), others)}, nil
}

func (b *broker) getShipment(c choice) (*shipment, error) {
	i := slices.IndexFunc(b.Shipments, func(s *shipment) bool { return strings.EqualFold(s.ID, c.ID) })
	if i < 0 {
		return nil, fmt.Errorf("there is no shipment %q", c.ID)
	}
	return b.Shipments[i], nil
}

func (b *broker) holdShipment(c choice) (any, error) {
	s, err := b.getShipment(c)
	if err != nil {
		return nil, err
	}
	was := s.Status
	s.Status = "held"
	return map[string]any{"id": s.ID, "was": was, "status": s.Status}, nil
}

func (b *broker) listDepots(struct{}) (any, error) { return map[string]any{"depots": b.Depots}, nil }

// addTool serves a function's value as JSON text and as structured data, as
// most servers do.
func addTool[In, Out any](server *mcp.Server, b *broker, tool *mcp.Tool, run func(In) (Out, error)) {
	mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		out, err := run(in)
		if err != nil {
			return nil, nil, err
		}
		text, err := json.Marshal(out)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}, StructuredContent: json.RawMessage(text)}, nil, err
	})
}

func (b *broker) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "freight", Version: "1"}, nil)
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	addTool(server, b, &mcp.Tool{Name: "list_shipments", Description: "List shipments, oldest first.", Annotations: reads}, b.listShipments)
	addTool(server, b, &mcp.Tool{Name: "get_shipment", Description: "Get one shipment, with its parcels and events.", Annotations: reads}, b.getShipment)
	addTool(server, b, &mcp.Tool{Name: "list_depots", Description: "List depots, with their docks and hours.", Annotations: reads}, b.listDepots)
	addTool(server, b, &mcp.Tool{Name: "hold_shipment", Description: "Stop a shipment where it is."}, b.holdShipment)
	return server
}

func main() {
	b, err := newBroker()
	if err == nil {
		err = b.newServer().Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
