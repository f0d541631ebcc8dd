// Package e2e holds only tests. They run tokpare proxy as a process, between
// real clients and servers, and measure it beside a direct connection.
package e2e
