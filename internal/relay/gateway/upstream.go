package gateway

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// Upstream is the one server to which requests go, with their credentials.
type Upstream struct{ url *url.URL }

// ParseUpstream reads a provider's base URL. Its error does not quote it, since it
// may hold a secret.
func ParseUpstream(text string) (Upstream, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return Upstream{}, errors.New("the URL must be like https://api.openai.com")
	case u.User != nil:
		return Upstream{}, errors.New("the URL must hold no credential; each client sends its own")
	}
	return Upstream{u}, nil
}

// Host returns the server's host and port. Unlike the URL, they hold no secret.
func (u Upstream) Host() string { return u.url.Host }

// locate returns where a request goes. What ends the base and also starts the path is
// not doubled, since SDKs differ over whether a base URL has its /v1.
func (u Upstream) locate(request *url.URL) *url.URL {
	base, path := strings.TrimSuffix(u.url.EscapedPath(), "/"), request.EscapedPath()
	for i := range len(base) {
		if base[i] == '/' && strings.HasPrefix(path+"/", base[i:]+"/") {
			base = base[:i]
			break
		}
	}
	target := &url.URL{Scheme: u.url.Scheme, Host: u.url.Host, RawPath: base + path, RawQuery: request.RawQuery}
	target.Path, _ = url.PathUnescape(target.RawPath) // both parts were escaped above
	if u.url.RawQuery != "" {
		target.RawQuery = strings.TrimSuffix(u.url.RawQuery+"&"+request.RawQuery, "&")
	}
	return target
}

// newTransport sets no limit on an answer's time: a model may think for many minutes.
func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport
}
