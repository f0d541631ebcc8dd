package oauth

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"
)

// A provider is an MCP server and its authorization server. Like the strictest real
// ones, it withdraws the grant if a refresh token is used twice.
type provider struct {
	*httptest.Server
	t *testing.T

	mu                       sync.Mutex
	issued, pages            int
	access, refresh          string
	scope, needs, challenged string
	deadToken                string // its word for one
}

func newProvider(t *testing.T) *provider {
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	p := &provider{t: t, needs: "read"}
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/mcp":
		if w.Header().Set("WWW-Authenticate", `Bearer scope="read"`); r.Header.Get("Authorization") != "Bearer "+p.access {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !strings.Contains(p.scope, p.needs) {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+p.needs+`"`)
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.Copy(w, r.Body)
	case "/.well-known/oauth-protected-resource/mcp":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, p.URL)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",
			"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, p.URL)
	case "/register":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"c","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		p.pages, p.scope, p.challenged = p.pages+1, r.FormValue("scope"), r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=x&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	case "/token":
		proved := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == p.challenged || r.FormValue("refresh_token") == cmp.Or(p.refresh, "none")
		if !proved || r.FormValue("resource") != p.URL+"/mcp" || r.FormValue("client_id") != "c" {
			p.access, p.refresh = "none", ""
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":%q}`, cmp.Or(p.deadToken, "invalid_grant"))
			return
		}
		p.issued++
		p.access, p.refresh = fmt.Sprint("a", p.issued), fmt.Sprint("r", p.issued)
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, p.access, p.refresh)
	default:
		http.NotFound(w, r)
	}
}

func (p *provider) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// browser first gets a forged answer, as it might from any page that is open.
func (p *provider) browser() *Browser {
	return &Browser{Show: func(address string) {
		page, _ := url.Parse(address)
		for _, target := range []string{page.Query().Get("redirect_uri") + "?error=forged&state=x", address} {
			if response, err := http.Get(target); err == nil {
				response.Body.Close()
			}
		}
	}}
}

func (p *provider) login() {
	if err := p.browser().Login(p.t.Context(), http.DefaultTransport, p.URL+"/mcp"); err != nil {
		p.t.Fatal(err)
	}
}

// expect makes a request as a process of its own would, sharing only the file.
func (p *provider) expect(status int, browser *Browser) {
	p.t.Helper()
	client := http.Client{Transport: &Transport{Base: http.DefaultTransport, URL: p.URL + "/mcp", Browser: browser}}
	response, err := client.Post(p.URL+"/mcp", "text/plain", strings.NewReader("body"))
	if err != nil {
		p.t.Error(err)
		return
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != status || string(body) != "body" {
		p.t.Errorf("got %s and %q, want %d", response.Status, body, status)
	}
}

func TestOneLoginServesManyProcessesThroughARefresh(t *testing.T) {
	p := newProvider(t)
	p.expect(http.StatusUnauthorized, nil)
	p.login()
	path, _ := pathOf(p.URL + "/mcp/")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the tokens are not private: %v", err)
	}
	p.change(func() { p.access = "expired" })
	var wg sync.WaitGroup
	for range 12 {
		wg.Go(func() { p.expect(http.StatusOK, nil) })
	}
	if wg.Wait(); p.issued != 2 || p.pages != 1 || IsSignedIn(p.URL+"/other") {
		t.Errorf("%d tokens and %d pages", p.issued, p.pages)
	}
	if had, err := Logout(t.Context(), p.URL+"/mcp"); !had || err != nil {
		t.Errorf("logging out gave %v, %v", had, err)
	}
	p.expect(http.StatusUnauthorized, nil)
}

func TestAGrantThatFallsShortIsAskedForAgain(t *testing.T) {
	p := newProvider(t)
	p.login()
	p.change(func() { p.needs = "write" })
	p.expect(http.StatusForbidden, nil)
	if p.login(); p.scope != "read write" && p.scope != "write read" {
		t.Errorf("the next login asked for %q", p.scope)
	}
	p.change(func() { p.access, p.refresh = "withdrawn", "" })
	p.expect(http.StatusUnauthorized, nil)
	p.expect(http.StatusOK, p.browser())
}

func TestAnyWordForADeadTokenLeadsToASignIn(t *testing.T) {
	p := newProvider(t)
	p.login()
	p.change(func() { p.access, p.refresh, p.deadToken = "withdrawn", "", "invalid_request" })
	p.expect(http.StatusUnauthorized, nil)
	p.expect(http.StatusOK, p.browser())
}

func TestLogoutOutlastsARefresh(t *testing.T) {
	p := newProvider(t)
	p.login()
	var wg sync.WaitGroup
	_, err := update(t.Context(), p.URL+"/mcp", func(g grant) (grant, error) {
		wg.Go(func() { _, _ = Logout(t.Context(), p.URL+"/mcp") })
		time.Sleep(50 * time.Millisecond)
		return g, nil
	})
	if wg.Wait(); err != nil || IsSignedIn(p.URL+"/mcp") {
		t.Errorf("the tokens are back: %v", err)
	}
}

func TestOneRefusedPageAnswersAllWhoWaited(t *testing.T) {
	p := newProvider(t)
	var pages atomic.Int32
	transport := &Transport{Base: http.DefaultTransport, URL: p.URL + "/mcp", Browser: &Browser{Show: func(address string) {
		pages.Add(1)
		page, _ := url.Parse(address)
		if response, err := http.Get(page.Query().Get("redirect_uri") + "?error=access_denied&state=" + page.Query().Get("state")); err == nil {
			response.Body.Close()
		}
	}}}
	request := httptest.NewRequest(http.MethodPost, transport.URL, nil)
	refusal := &http.Response{StatusCode: http.StatusUnauthorized}
	asked := time.Now()
	for i, tt := range []struct {
		asked time.Time
		pages int32
	}{{asked, 1}, {asked, 1}, {asked.Add(time.Hour), 2}} {
		if _, err := transport.renew(request, grant{}, refusal, false, tt.asked); !strings.Contains(fmt.Sprint(err), "access_denied") || pages.Load() != tt.pages {
			t.Errorf("request %d: %d pages, and %v", i, pages.Load(), err)
		}
	}
}

func TestAURLMayHaveMoreThanTheServerNames(t *testing.T) {
	p := newProvider(t)
	for _, path := range []string{"/mcp?tools=all", "/mcp/", "/mcp/?tools=all"} {
		if err := p.browser().Login(t.Context(), http.DefaultTransport, p.URL+path); err != nil || !IsSignedIn(p.URL+path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestLoginFollowsNoRedirectToAnotherOrigin(t *testing.T) {
	p := newProvider(t)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it was asked, from %q", r.Referer()) }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/mcp", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	moved := httptest.NewServer(routes)
	defer moved.Close()
	if err := p.browser().Login(t.Context(), http.DefaultTransport, moved.URL+"/mcp?key=k"); !strings.Contains(fmt.Sprint(err), "307") {
		t.Errorf("got %v", err)
	}
}
