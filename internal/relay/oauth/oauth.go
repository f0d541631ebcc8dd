// Package oauth signs the proxy in to a remote MCP server, and keeps it signed in.
//
// Discovery, registration, PKCE and the exchange of a code are the MCP SDK's. What
// is here is what a command adds: the browser, a private file for each server, and
// refreshing from several processes without spending a refresh token twice.
package oauth

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A Transport adds the user's token to requests for one server. It is safe for
// concurrent use.
type Transport struct {
	Base http.RoundTripper
	URL  string // of the server's endpoint
	// Browser, if set, signs the user in whenever the server asks for that.
	// Otherwise the server's refusal is the response.
	Browser *Browser

	renewing sync.Mutex // so that one refusal of many requests brings one renewal
	// failure is why the last sign-in failed, and failedAt when. Requests that were
	// waiting for it share it, or the user would have to refuse a page for each.
	failure  error
	failedAt time.Time
}

// maxRenewals stops a server that is never satisfied from opening page after page.
const maxRenewals = 2

// RoundTrip implements [http.RoundTripper]. A request that has a credential of its
// own, or that could not be sent again, is not signed in for.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Authorization") != "" {
		return t.Base.RoundTrip(r)
	}
	asked := time.Now()
	g, err := load(t.URL)
	if err == nil && g.isDue() {
		g, err = refresh(r.Context(), t.Base, t.URL, g)
	}
	for renewals := 0; err == nil; renewals++ {
		var response *http.Response
		if response, err = t.send(r, g, renewals > 0); err != nil {
			return nil, err
		}
		canRepeat := r.Body == nil || r.Body == http.NoBody || r.GetBody != nil
		if !asksForToken(response) || renewals == maxRenewals || !canRepeat {
			return response, nil
		}
		refused := g
		if g, err = t.renew(r, refused, response, renewals > 0, asked); err == nil && g.accessToken() == refused.accessToken() {
			return response, nil
		}
		response.Body.Close()
	}
	return nil, fmt.Errorf("signing in failed: %w", err)
}

func (t *Transport) send(r *http.Request, g grant, again bool) (_ *http.Response, err error) {
	r = r.Clone(r.Context())
	if again && r.GetBody != nil {
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	if token := g.accessToken(); token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return t.Base.RoundTrip(r)
}

// renew returns a grant in place of one that was refused, or the same if there is
// none to be had. It tries another process's, then refreshing, then the browser.
func (t *Transport) renew(r *http.Request, refused grant, response *http.Response, wasNew bool, asked time.Time) (g grant, err error) {
	t.renewing.Lock()
	defer t.renewing.Unlock()
	ctx := r.Context()
	if g, err = load(t.URL); err != nil || g.accessToken() != refused.accessToken() && g.accessToken() != "" {
		return g, err
	}
	if response.StatusCode == http.StatusForbidden && g.Token != nil {
		// The next sign-in, now or by the login command, asks for these too.
		g, err = update(ctx, t.URL, func(g grant) (grant, error) { return g.withScopes(challenge(response, "scope")), nil })
	} else if !wasNew {
		g, err = refresh(ctx, t.Base, t.URL, g)
	}
	// Only a POST is worth a page: the other requests listen, or say goodbye.
	if err != nil || t.Browser == nil || r.Method != http.MethodPost || g.accessToken() != refused.accessToken() && g.accessToken() != "" {
		return g, err
	}
	if t.failedAt.After(asked) {
		return g, t.failure
	}
	if g, err = t.Browser.signIn(ctx, t.Base, t.URL, response); err != nil && ctx.Err() == nil {
		t.failure, t.failedAt = err, time.Now()
	}
	return g, err
}

func asksForToken(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusForbidden && challenge(response, "error") == "insufficient_scope"
}

// Login signs the user in to a server, whether or not they already are.
func (b *Browser) Login(ctx context.Context, base http.RoundTripper, url string) error {
	const maxRedirects = 5
	probe, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	if err != nil {
		return err
	}
	probe.Header.Set("Content-Type", "application/json")
	probe.Header.Set("Accept", "application/json, text/event-stream")
	withinOrigin := func(next *http.Request, via []*http.Request) error { // another would be told the URL, as the referrer
		if next.URL.Scheme != probe.URL.Scheme || next.URL.Host != probe.URL.Host || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}
	response, err := (&http.Client{Transport: base, Timeout: requestTimeout, CheckRedirect: withinOrigin}).Do(probe)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	asked := response.StatusCode == http.StatusUnauthorized
	response.StatusCode = http.StatusUnauthorized // some servers ask only when a tool is called
	if _, err = b.signIn(ctx, base, url, response); err != nil && !asked {
		return fmt.Errorf("the server answered %s rather than ask for a sign-in, and offers none that works: %w", response.Status, err)
	}
	return err
}

// withoutBody lets the SDK, which drains a response, read only its challenge.
func withoutBody(response *http.Response) *http.Response {
	return &http.Response{StatusCode: response.StatusCode, Header: response.Header, Body: io.NopCloser(http.NoBody)}
}
