// Package httpguard keeps a listener to this machine, and to the hosts and origins
// that its user has named.
package httpguard

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/remedy"
)

// ListenAddress completes an address that names no host, as in 8080 or :8080,
// with loopback. To be reachable from other machines, one must be named.
func ListenAddress(address string) string {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if host, port, err := net.SplitHostPort(address); err == nil && host == "" {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}

// A Guard keeps web pages from using a listener on their visitor's behalf. A
// page on another site gives itself away by its Origin, and one whose name has
// been rebound to our address by its Host.
type Guard struct {
	Hosts   []string     // names to accept besides localhost and the address that was dialled
	Origins []string     // origins to accept besides those on this machine and our own
	Names   remedy.Names // of those two settings, for a refusal

	// Refuse writes a refusal in the form that clients expect. By default it is [http.Error].
	Refuse func(w http.ResponseWriter, message string, status int)
}

// Wrap returns a handler that refuses with 403 what the guard does not accept.
func (g Guard) Wrap(next http.Handler) http.Handler {
	if g.Refuse == nil {
		g.Refuse = http.Error
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); !g.acceptsOrigin(origin, r.Host) {
			g.Refuse(w, fmt.Sprintf("the origin %q is not allowed; see %s", origin, g.Names.Of(remedy.AllowedOrigins)), http.StatusForbidden)
		} else if !g.acceptsHost(r) {
			g.Refuse(w, fmt.Sprintf("the host %q is not allowed; see %s", r.Host, g.Names.Of(remedy.AllowedHosts)), http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// acceptsOrigin leaves a page that claims to be our own to the check of its host.
func (g Guard) acceptsOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	return origin == "" || err == nil && (IsLoopback(u.Host) || u.Host != "" && u.Host == host) ||
		slices.ContainsFunc(g.Origins, func(o string) bool { return strings.EqualFold(strings.TrimSuffix(o, "/"), origin) })
}

func (g Guard) acceptsHost(r *http.Request) bool {
	host := hostname(r.Host)
	local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return IsLoopback(r.Host) || known && hostname(local.String()) == host ||
		slices.ContainsFunc(g.Hosts, func(h string) bool { return hostname(h) == host })
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// IsLoopback reports whether a host, with or without a port, is this machine's
// name for itself. It looks nothing up. An IPv6 address is in brackets, as in a URL.
func IsLoopback(hostPort string) bool {
	host := hostname(hostPort)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
