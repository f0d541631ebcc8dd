// Package repocheck has only tests, of the repository as a whole: that imports
// run one way, that the Go API is as promised, that the documentation's commands
// work, and that its links lead somewhere.
package repocheck
