package httpguard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost:80": true, "127.0.0.1": true, "127.8.0.1:80": true, "[::1]": true, "[::1]:80": true, "[::ffff:127.0.0.1]:80": true,
		"": false, ":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1": false, "localhost.example": false, "127.0.0.1.example": false,
	} {
		if IsLoopback(host) != want {
			t.Errorf("IsLoopback(%q) is not %t", host, want)
		}
	}
}

func TestListenAddress(t *testing.T) {
	for address, want := range map[string]string{"80": "127.0.0.1:80", ":80": "127.0.0.1:80", "[::]:80": "[::]:80"} {
		if got := ListenAddress(address); got != want {
			t.Errorf("%s became %s", address, got)
		}
	}
}

func TestRefusalsNameTheSetting(t *testing.T) {
	handler := Guard{}.Wrap(http.NotFoundHandler())
	for _, c := range []struct {
		host, origin, says string
		status             int
	}{
		{"localhost:80", "http://[::1]:6274", "not found", http.StatusNotFound},
		{"other.example", "", "see the allowed hosts", http.StatusForbidden},
		{"localhost:80", "https://other.example", "see the allowed origins", http.StatusForbidden},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Host = c.host
		r.Header.Set("Origin", c.origin)
		if handler.ServeHTTP(w, r); w.Code != c.status || !strings.Contains(w.Body.String(), c.says) {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
}
