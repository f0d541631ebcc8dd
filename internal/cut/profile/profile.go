// Package profile knows what each MCP client shows its model of a result.
package profile

import (
	"fmt"
	"strings"
)

// Client is a profile of an MCP client: what it shows its model of a result.
type Client struct {
	ID   string
	Name string
	// ReadsStructured is set if the model gets the structured data in place of
	// the text whenever a successful result has any.
	ReadsStructured bool
	// ModelAlone is set if no script or page of the client is known to read the
	// structured data too, so that it can be moved into the text unasked.
	ModelAlone bool
	// ParsesText is set if the client makes up for absent structured data by parsing
	// the first text as JSON, and fails the call if what it gets is not an object.
	ParsesText bool
	// Limit is the size above which the model does not get the whole result.
	// A zero member is no limit. Limits in characters are taken as bytes.
	Limit Size
	// OverLimit says what happens then, as a phrase that follows "it".
	OverLimit string
	// Saves is set if the result then goes to a file, for the agent to search.
	Saves bool
	// Defers is set if the model is sent a tool's definition only once it has searched for it.
	Defers bool

	keepsEnd  bool     // over the limit, the cut is in the middle
	preview   int      // the bytes that the model gets of a result that is saved
	announces []string // parts of the names by which the client introduces itself
}

// Size is the length of a text.
type Size struct {
	Bytes, Tokens int
}

// The sources of these figures are listed in docs/cut/proxy.md.
var clients = []Client{
	{ID: "text", Name: "a client that reads the text"},
	{ID: "structured", Name: "a client that reads structured data", ReadsStructured: true},
	{
		ID: "claude-code", Name: "Claude Code", ReadsStructured: true, ModelAlone: true, Defers: true, announces: []string{"claude-code"},
		Limit: Size{Bytes: 50_000, Tokens: 25_000}, OverLimit: "is saved to a file, with a 2 KB preview", Saves: true, preview: 2 << 10,
	},
	{
		ID: "claude-desktop", Name: "Claude Desktop", announces: []string{"claude-ai", "claude-desktop"},
		Limit: Size{Bytes: 150_000}, OverLimit: "is cut short",
	},
	{
		ID: "codex", Name: "Codex", ReadsStructured: true, announces: []string{"codex"},
		Limit: Size{Bytes: 48_000}, OverLimit: "is cut in the middle", keepsEnd: true,
	},
	{ID: "cursor", Name: "Cursor", ReadsStructured: true, announces: []string{"cursor"}},
	{
		ID: "gemini-cli", Name: "Gemini CLI", ParsesText: true, announces: []string{"gemini-cli"},
		Limit: Size{Bytes: 40_000}, OverLimit: "is cut in the middle", keepsEnd: true,
	},
	{ID: "openai-agents", Name: "the OpenAI Agents SDK"},
	{
		ID: "vscode", Name: "VS Code", ReadsStructured: true, ModelAlone: true, announces: []string{"visual studio code", "vscode"},
		Limit: Size{Bytes: 8 << 10}, OverLimit: "is saved to a file", Saves: true,
	},
}

// Default returns the profile to assume for an unknown client: it reads
// the text, as the protocol has always provided, and has no limit.
func Default() Client { return clients[0] }

// IDs returns the ID of every profile.
func IDs() []string {
	ids := make([]string, len(clients))
	for i, c := range clients {
		ids[i] = c.ID
	}
	return ids
}

// Lookup returns the profile with an ID. Its error lists those that exist.
func Lookup(id string) (Client, error) {
	for _, c := range clients {
		if c.ID == id {
			return c, nil
		}
	}
	return Client{}, fmt.Errorf("unknown client %q; use one of %s", id, strings.Join(IDs(), ", "))
}

// Recognize returns the profile for the name in a client's clientInfo.
func Recognize(announced string) (Client, bool) {
	announced = strings.ToLower(announced)
	for _, c := range clients {
		for _, part := range c.announces {
			if strings.Contains(announced, part) {
				return c, true
			}
		}
	}
	return Client{}, false
}

// Exceeds reports whether a result of this size is beyond the client's limit.
func (c Client) Exceeds(s Size) bool {
	return c.Limit.Bytes > 0 && s.Bytes > c.Limit.Bytes || c.Limit.Tokens > 0 && s.Tokens > c.Limit.Tokens
}

// Find returns the profile with an ID, or else for a client's name. It is the
// zero Client, which reads the text, if there is none.
func Find(name string) Client {
	for _, c := range clients {
		if c.ID == name {
			return c
		}
	}
	c, _ := Recognize(name)
	return c
}
