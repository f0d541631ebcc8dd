package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/tokpare/tokpare/internal/base/httpguard"
)

// A Browser signs the user in. With no ClientID, tokpare registers itself.
type Browser struct {
	ClientID     string // one that was registered beforehand, or the https URL of a metadata document
	ClientSecret string
	Scopes       []string             // to ask for, besides those that the server names
	Port         int                  // of the page that the browser comes back to; 0 is any
	Show         func(address string) // opens a page, or tells the user to
}

// patience is how long the user has to sign in.
const patience = 5 * time.Minute

func (b *Browser) signIn(ctx context.Context, base http.RoundTripper, server string, refusal *http.Response) (grant, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("nobody signed in within %v", patience))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server, nil)
	if err != nil {
		return grant{}, err
	} else if request.URL.Scheme != "https" && !httpguard.IsLoopback(request.URL.Host) {
		return grant{}, errors.New("a token is sent only over https, or to this machine")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(b.Port)))
	if err != nil {
		return grant{}, err
	}
	defer listener.Close()
	earlier, _ := load(server)
	var g grant
	config := b.registration("http://" + listener.Addr().String() + callbackPath)
	legacy := &rootIssuer{base: base, origin: request.URL.Scheme + "://" + request.URL.Host}
	config.Client = &http.Client{Transport: legacy, Timeout: requestTimeout}
	config.ScopeFilter = func(named []string) []string { return earlier.withScopes(named...).withScopes(b.Scopes...).Scopes }
	config.AuthorizationCodeFetcher = func(ctx context.Context, page *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		address, err := url.Parse(page.URL)
		if err != nil || address.Scheme != "https" && address.Scheme != "http" {
			return nil, errors.New("the server's sign-in page is not a web page")
		}
		g.Resource = address.Query().Get("resource")
		go b.Show(page.URL)
		answer, err := awaitCallback(ctx, listener, address.Query().Get("state"))
		if err == nil {
			answer.Iss = legacy.asShown(answer.Iss)
		}
		return answer, err
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		g = grant{g.Resource, c.Endpoint.TokenURL, c.ClientID, c.ClientSecret, c.Endpoint.AuthStyle, c.Scopes, token}
		return oauth2.StaticTokenSource(token), nil
	}
	request.URL = resourceOf(ctx, config.Client, *request.URL, challenge(refusal, "resource_metadata"))
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err == nil {
		err = handler.Authorize(ctx, request, withoutBody(refusal)) //nolint:bodyclose // it has none
	}
	if err != nil {
		return grant{}, err
	}
	return update(ctx, server, func(grant) (grant, error) { return g, nil })
}

// resourceOf returns the address by which a server knows itself. The SDK takes only
// metadata that names it exactly, and users add a query or a final slash.
func resourceOf(ctx context.Context, client *http.Client, typed url.URL, metadataURL string) *url.URL {
	plain := url.URL{Scheme: typed.Scheme, Host: typed.Host, Path: typed.Path, RawPath: typed.RawPath}
	bare := plain
	bare.Path, bare.RawPath = strings.TrimSuffix(bare.Path, "/"), strings.TrimSuffix(bare.RawPath, "/")
	for _, resource := range slices.Compact([]url.URL{typed, plain}) {
		wellKnown := resource
		wellKnown.Path = "/.well-known/oauth-protected-resource" + resource.Path
		if resource == bare {
			break
		} else if _, err := oauthex.GetProtectedResourceMetadata(ctx, cmp.Or(metadataURL, wellKnown.String()), resource.String(), client); err == nil {
			return &resource
		}
	}
	return &bare
}

func (b *Browser) registration(callback string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "tokpare", RedirectURIs: []string{callback}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	switch {
	case strings.HasPrefix(b.ClientID, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: b.ClientID}
	case b.ClientID != "":
		if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: b.ClientID}); b.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: b.ClientSecret}
		}
	}
	return config
}

const callbackPath = "/callback"

// awaitCallback ignores a request without the state, which any web page could send.
func awaitCallback(ctx context.Context, listener net.Listener, state string) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, outcome := r.URL.Query(), "tokpare has your answer. You can close this page."
		if r.URL.Path != callbackPath || query.Get("state") != state {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(outcome)))
		_, _ = w.Write([]byte(outcome)) // fails only if the browser has gone
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // which ends with the server
	defer server.Close()
	select {
	case query := <-answers:
		if query.Get("error") != "" {
			return nil, fmt.Errorf("the sign-in was refused: %q", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Open shows a page with the command in $BROWSER, or else the system's own.
func Open(address string) error {
	command := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(command) > 0:
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		command = []string{"xdg-open"}
	}
	return exec.Command(command[0], append(command[1:], address)...).Run()
}

// challenge returns a parameter of a response's WWW-Authenticate header.
func challenge(response *http.Response, name string) string {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if strings.EqualFold(c.Scheme, "bearer") && c.Params[name] != "" {
			return c.Params[name]
		}
	}
	return ""
}
