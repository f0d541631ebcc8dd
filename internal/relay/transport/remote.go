package transport

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/relay/oauth"
)

// Remote is a server at a Streamable HTTP endpoint.
type Remote struct {
	// Warn, if set, is told of what a bridge leaves out. Set it before the first request.
	Warn func(message string)

	url    *url.URL
	header http.Header
	client *http.Client
	names  remedy.Names // for its failures, which reach the client as text
}

// NewRemote returns the server at a URL. The headers go with every request.
func NewRemote(rawURL string, header http.Header, names remedy.Names) (*Remote, error) {
	endpoint, err := url.Parse(rawURL)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, errors.New("the URL must be like https://example.com/mcp")
	}
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConnsPerHost = pool.MaxIdleConns
	r := &Remote{url: endpoint, header: header, names: names}
	r.client = &http.Client{Transport: pool, CheckRedirect: r.sameOrigin}
	return r, nil
}

// UseLogin makes requests carry the token that the user has for the server, if any.
// With a browser, which may be nil, the user is signed in when the server asks.
func (r *Remote) UseLogin(browser *oauth.Browser) {
	r.client.Transport = &oauth.Transport{Base: r.client.Transport, URL: r.url.String(), Browser: browser}
}

// sameOrigin follows a redirect such as that from /mcp to /mcp/, but takes the
// user's headers to no other server, and lets no POST turn into a GET.
func (r *Remote) sameOrigin(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > maxRedirects {
		return fmt.Errorf("it redirects to %s://%s%s; if that is the server, name it with %s",
			next.URL.Scheme, next.URL.Host, next.URL.Path, r.names.Of(remedy.ServerURL))
	}
	return nil
}

// Host returns the server's host and port. Unlike the URL, they hold no secret.
func (r *Remote) Host() string { return r.url.Host }

// Path returns the path of the server's endpoint.
func (r *Remote) Path() string { return r.url.Path }

// RoundTrip sends a request to the server, whatever URL it had but for its query.
func (r *Remote) RoundTrip(request *http.Request) (*http.Response, error) {
	out := request.Clone(request.Context())
	target := *r.url
	if query := request.URL.RawQuery; query != "" {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+query, "&")
	}
	out.URL, out.Host, out.RequestURI = &target, "", ""
	maps.Copy(out.Header, r.header)
	response, err := r.client.Do(out)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", r.Host(), withURL.Err)
	}
	return response, err
}

// ParseHeaders reads lines such as "Authorization: Bearer ${TOKEN}". It takes
// each variable from the environment, so that no secret shows in a list of
// processes or has to be written in a client's configuration.
func ParseHeaders(lines []string) (http.Header, error) {
	header := make(http.Header)
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !ok || name == "" || strings.ContainsAny(name, " \t") {
			return nil, errors.New(`a header must be like "Authorization: Bearer ${TOKEN}"`)
		}
		var unset error
		value = os.Expand(value, func(variable string) string {
			if variable == "$" {
				return "$"
			} else if os.Getenv(variable) == "" {
				unset = fmt.Errorf("the header %s needs $%s, which is not set; write $$ for a dollar sign", name, variable)
			}
			return os.Getenv(variable)
		})
		if unset != nil {
			return nil, unset
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}
