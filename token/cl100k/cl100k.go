// Package cl100k provides OpenAI's cl100k_base encoding, which is used by
// GPT-4, GPT-3.5 and the text-embedding-3 models.
//
// The vocabulary is OpenAI's, published with tiktoken under the MIT licence;
// see the file NOTICE in package token.
package cl100k

import (
	_ "embed"
	"sync"

	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/split"
)

//go:generate go run -C ../peers ./internal/gentable cl100k_base ../cl100k/cl100k_base.bin

//go:embed cl100k_base.bin
var table []byte

var encoding = sync.OnceValue(func() *token.Encoding {
	return (*token.Encoding)(engine.New("cl100k_base", nil, split.Cl100k(), bpe.Open(table)))
})

// Encoding returns cl100k_base. There is nothing to load: its tables are read
// where they lie in the binary.
func Encoding() *token.Encoding { return encoding() }
