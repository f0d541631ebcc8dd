// Package peers holds package token to tiktoken-go, and generates its tables. It
// is a module of its own so that programs that import token do not depend on that library.
package peers
