// Package o200k provides OpenAI's o200k_base encoding, which is used by
// GPT-4o, GPT-4.1, GPT-5 and the o-series.
//
// The vocabulary is OpenAI's, published with tiktoken under the MIT licence;
// see the file NOTICE in package token.
package o200k

import (
	_ "embed"
	"sync"

	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/split"
)

//go:generate go run -C ../peers ./internal/gentable o200k_base ../o200k/o200k_base.bin

//go:embed o200k_base.bin
var table []byte

var encoding = sync.OnceValue(func() *token.Encoding {
	return (*token.Encoding)(engine.New("o200k_base", nil, split.O200k(), bpe.Open(table)))
})

// Encoding returns o200k_base. There is nothing to load: its tables are read
// where they lie in the binary.
func Encoding() *token.Encoding { return encoding() }
