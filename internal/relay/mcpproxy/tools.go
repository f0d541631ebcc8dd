package mcpproxy

import (
	"context"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// listTools shapes a page of tools/list, and has its definitions measured. It
// returns nil if the page is unchanged.
func (s *session) listTools(r *request, result rawjson.Value) rawjson.Value {
	s.learnServer(result.Get("_meta", jsonrpc.MetaServerInfo))
	described := r.listing.Call
	described.Server = s.ServerName()
	o := s.shaper.Tools(context.Background(), described, result)
	s.collector.AddTools(o, r.listing.clientName, s.config.Policy)
	if !o.Changed() {
		return nil
	}
	return o.Output
}
