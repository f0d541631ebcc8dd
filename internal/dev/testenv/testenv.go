// Package testenv finds what tests need from outside their packages: the public
// data in ../shared, the real peers that .ci/run installs, and the built command.
package testenv

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Root returns the repository's root directory, also from a nested module.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "tokpare", "main.go")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("the working directory is outside the repository")
		}
		dir = parent
	}
}

// Shared returns a path inside ../shared. Where it is absent the test is
// skipped, except in CI, where it fails.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("public test data is missing: %v", err)
		}
		t.Skipf("needs public test data beside the checkout: %v", err)
	}
	return path
}

// ReadShared returns the content of a file inside ../shared.
func ReadShared(t testing.TB, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(Shared(t, elem...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Payload is one real API response, as compact JSON.
type Payload struct {
	Name string
	JSON []byte
}

// Payloads returns the real payloads in name order.
func Payloads(t testing.TB) []Payload {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(Shared(t, "data", "payloads"), "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no payloads found: %v", err)
	}
	payloads := make([]Payload, len(paths))
	for i, path := range paths {
		name := filepath.Base(path)
		payloads[i] = Payload{name, bytes.TrimSpace(ReadShared(t, "data", "payloads", name))}
	}
	return payloads
}

// SamplePayloads is [Payloads] for a slow test. Under -short, which is how the
// race detector is run, it returns only the four smallest.
func SamplePayloads(t testing.TB) []Payload {
	t.Helper()
	payloads := Payloads(t)
	if !testing.Short() {
		return payloads
	}
	slices.SortFunc(payloads, func(a, b Payload) int { return len(a.JSON) - len(b.JSON) })
	return payloads[:4]
}

// Peer returns a path inside the directory into which the scripts in
// .ci/peers install. Only tests built with the tag "peers" call it, so a
// missing peer is a failure.
func Peer(t testing.TB, elem ...string) string {
	t.Helper()
	dir := os.Getenv("TOKPARE_PEERS")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			t.Fatal(err)
		}
		dir = filepath.Join(home, ".cache", "tokpare-peers")
	}
	path := filepath.Join(dir, filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("a peer is not installed; run its script in .ci/peers: %v", err)
	}
	return path
}
