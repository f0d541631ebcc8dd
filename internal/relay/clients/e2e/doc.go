// Package e2e holds the tests that run real coding agents on wrapped settings. Each
// has an empty home, a dummy key and a scripted model on loopback.
package e2e
