// Package peers times package toon against sonic. It is a module of its own so
// that programs that import toon do not depend on that library.
package peers
