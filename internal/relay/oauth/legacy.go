package oauth

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A rootIssuer lets in servers of revision 2025-03-26, which had their metadata at
// their own root whatever path their issuer had. The SDK holds the two to be equal,
// so it is shown the root as the issuer. That trusts no origin but the server's own.
type rootIssuer struct {
	base   http.RoundTripper
	origin string // the MCP server's
	actual string // the issuer that the metadata named, if that was replaced
}

func (i *rootIssuer) RoundTrip(r *http.Request) (*http.Response, error) {
	const limit = 1 << 20
	response, err := i.base.RoundTrip(r)
	if err != nil || r.URL.String() != i.origin+"/.well-known/oauth-authorization-server" {
		return response, err
	}
	defer response.Body.Close()
	var metadata rawjson.Value
	if metadata, err = io.ReadAll(io.LimitReader(response.Body, limit)); err != nil {
		return nil, err
	}
	if issuer := metadata.Get("issuer").Str(); strings.HasPrefix(issuer, i.origin+"/") {
		i.actual, metadata = issuer, metadata.With(rawjson.Quote(i.origin), "issuer")
	}
	edited := *response
	edited.Body, edited.ContentLength = io.NopCloser(bytes.NewReader(metadata)), int64(len(metadata))
	return &edited, nil
}

// asShown returns an issuer as the SDK knows it.
func (i *rootIssuer) asShown(issuer string) string {
	if issuer != "" && issuer == i.actual {
		return i.origin
	}
	return issuer
}
