// Package workload is a test that makes the calls of an agent's day to five real
// MCP servers, directly and through the proxy, and prints what they cost. It needs
// the build tag peers.
package workload
