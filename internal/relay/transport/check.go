package transport

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// HeaderFault returns the response, to go with status 400, for a request of the
// stateless revision whose standard headers disagree with its body. It is nil if they agree.
func HeaderFault(header http.Header, m jsonrpc.Message) rawjson.Value {
	name, valid := decodeHeader(header, nameHeader)
	switch {
	case strings.Join(header.Values(versionHeader), ",") != m.StatelessVersion():
		return mismatch(m, versionHeader)
	case strings.Join(header.Values(methodHeader), ",") != m.Method:
		return mismatch(m, methodHeader)
	case len(header.Values(nameHeader)) == 0 && strings.HasPrefix(m.Method, "tasks/"): // an extension's, which older clients do not name
	case (!valid || name != subject(m)) && subject(m) != "":
		return mismatch(m, nameHeader)
	}
	return nil
}

func mismatch(m jsonrpc.Message, header string) rawjson.Value {
	return jsonrpc.ErrorResponse(m.ID, jsonrpc.CodeHeaderMismatch, ErrorPrefix+"the header "+header+" disagrees with the body")
}

// mirrorFault is [HeaderFault] for the arguments that a tool mirrors. A client that
// sends such a header from a cached list has the tools listed first.
func (g *guest) mirrorFault(ctx context.Context, header http.Header, m jsonrpc.Message) rawjson.Value {
	if m.Method != "tools/call" {
		return nil
	}
	mirrors, known := g.mirrors.Get(subject(m))
	for name := range header {
		if !known && strings.HasPrefix(name, paramHeaderPrefix) {
			g.listTools(ctx, m.Params.Get("_meta").Without("progressToken"))
			mirrors, _ = g.mirrors.Get(subject(m))
			break
		}
	}
	for _, mirror := range mirrors {
		if !mirror.agrees(header, m.Params.Get("arguments")) {
			return mismatch(m, mirror.header)
		}
	}
	return nil
}

func (g *guest) listTools(ctx context.Context, meta rawjson.Value) {
	const maxPages = 100
	ctx, cancel := context.WithTimeout(ctx, inputGrace)
	defer cancel()
	params := rawjson.Value("{}").With(meta, "_meta")
	for range maxPages {
		requests := []jsonrpc.Message{jsonrpc.Parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":"tools/list","params":%s}`, params))}
		s := g.open(ctx, requests)
		if g.write(requests[0].Raw) != nil {
			return
		}
		page, _ := s.next()
		cursor := page.message.Get("result", "nextCursor")
		if !cursor.Present() {
			return
		}
		params = params.With(cursor, "cursor")
	}
}

// learn notes what later requests' headers are checked against.
func (g *guest) learn(method string, result rawjson.Value) {
	switch method {
	case "initialize":
		g.version.Store(new(result.Get("protocolVersion").Str()))
	case "tools/list":
		for _, tool := range result.Get("tools").Elements() {
			mirrors, _ := findMirrors(tool.Get("inputSchema")) // clients exclude a tool whose own are invalid
			g.mirrors.Put(tool.Get("name").Str(), mirrors, 1)
		}
	}
}

// speaks reports whether a session's requests may name a revision. They should name
// the one that was agreed, but only one that is invalid or unsupported is refused.
func (g *guest) speaks(version string) bool {
	agreed := g.version.Load()
	return agreed != nil && *agreed == version || slices.Contains([]string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}, version)
}
