package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tokpare/tokpare/internal/base/atomicfile"
)

// A grant is what is kept of a sign-in, as a file of JSON. The zero grant is none.
type grant struct {
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Scopes       []string         `json:"scopes,omitempty"` // asked for so far, or needed since
	Token        *oauth2.Token    `json:"token,omitempty"`
}

const requestTimeout = 30 * time.Second

func (g grant) accessToken() string {
	if g.Token == nil {
		return ""
	}
	return g.Token.AccessToken
}

func (g grant) isDue() bool { return g.Token != nil && !g.Token.Valid() }

func (g grant) withScopes(scopes ...string) grant {
	g.Scopes = slices.Clone(g.Scopes)
	for scope := range strings.FieldsSeq(strings.Join(scopes, " ")) {
		if !slices.Contains(g.Scopes, scope) {
			g.Scopes = append(g.Scopes, scope)
		}
	}
	return g
}

// pathOf names a server's file by a hash, since a URL may hold a secret.
func pathOf(server string) (string, error) {
	address, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	dir, err := os.UserConfigDir()
	name := sha256.Sum256([]byte(address.Scheme + "://" + strings.ToLower(address.Host) + strings.TrimSuffix(address.Path, "/") + "?" + address.RawQuery))
	return filepath.Join(dir, "tokpare", "logins", fmt.Sprintf("%x.json", name[:16])), err
}

// load needs no lock, since a file is replaced whole.
func load(server string) (g grant, err error) {
	path, err := pathOf(server)
	if err != nil {
		return g, nil //nolint:nilerr // with no home there is no sign-in, and most servers need none
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	} else if err == nil && json.Unmarshal(text, &g) != nil {
		return grant{}, nil //nolint:nilerr // so that signing in again mends it
	}
	return g, err
}

// IsSignedIn reports whether the user has a token for a server.
func IsSignedIn(server string) bool {
	g, _ := load(server)
	return g.Token != nil
}

// Logout forgets a server's tokens, and reports whether there were any.
// It waits for a refresh that is under way, which would otherwise put them back.
func Logout(ctx context.Context, server string) (bool, error) {
	path, err := pathOf(server)
	if err == nil {
		var held io.Closer
		if held, err = lock(ctx, path); err == nil {
			defer held.Close()
			err = os.Remove(path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func lock(ctx context.Context, path string) (io.Closer, error) {
	const poll = 20 * time.Millisecond
	file := flock.New(strings.TrimSuffix(path, ".json") + ".lock")
	_, err := file.TryLockContext(ctx, poll)
	return file, err
}

// update changes a grant while no other process can. Once begun it is not
// cancelled, or a refresh token could be spent and its successor lost.
func update(ctx context.Context, server string, change func(grant) (grant, error)) (grant, error) {
	path, err := pathOf(server)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return grant{}, err
	}
	held, err := lock(ctx, path)
	if err != nil {
		return grant{}, err
	}
	defer held.Close()
	g, err := load(server)
	if err == nil {
		g, err = change(g)
	}
	if err != nil {
		return g, err
	}
	return g, atomicfile.Write(context.WithoutCancel(ctx), path, 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(g) })
}

// refresh replaces a stale grant's token, unless another process just has. If the
// server has withdrawn the grant, what comes back has no token.
func refresh(ctx context.Context, base http.RoundTripper, server string, stale grant) (grant, error) {
	if stale.Token == nil || stale.Token.RefreshToken == "" {
		return stale, nil
	}
	return update(ctx, server, func(g grant) (grant, error) {
		if g.accessToken() != stale.accessToken() {
			return g, nil
		}
		// oauth2's own refreshing cannot send the resource, which MCP requires.
		request := clientcredentials.Config{
			ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
		}
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		client := &http.Client{Transport: base, Timeout: requestTimeout, CheckRedirect: stay}
		token, err := request.Token(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client))
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case refused && slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, refusal.ErrorCode):
			g.Token = nil
		case refused && refusal.Response.StatusCode <= http.StatusForbidden:
			// Providers have other words for a dead token. It is kept in case it is not one,
			// and the server's refusal of the old access token leads to a new sign-in.
		case refused: // its body could hold anything
			return g, fmt.Errorf("the token could not be refreshed: %s", strings.TrimSpace(refusal.Response.Status+" "+refusal.ErrorCode))
		case err != nil:
			return g, fmt.Errorf("the token could not be refreshed: %w", err)
		default:
			token.RefreshToken = cmp.Or(token.RefreshToken, g.Token.RefreshToken)
			g.Token = token
		}
		return g, nil
	})
}
