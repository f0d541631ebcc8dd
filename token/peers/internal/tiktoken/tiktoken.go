// Package tiktoken makes the tables of the built-in encodings from OpenAI's
// rank files. Only the generator and tests import it.
package tiktoken

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/pkoukk/tiktoken-go-loader/assets"

	"github.com/tokpare/tokpare/token/internal/bpe"
)

// publishedHash has the SHA-256 that OpenAI's tiktoken expects of each rank file.
var publishedHash = map[string]string{
	"o200k_base":  "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
	"cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}

// Table returns the named encoding's table, for bpe.Open.
func Table(name string) ([]byte, error) {
	tokens, err := readRanks(name)
	if err != nil {
		return nil, err
	}
	ranks := make(map[string]bpe.ID, len(tokens))
	for rank, token := range tokens {
		ranks[string(token)] = bpe.ID(rank)
	}
	def := bpe.Definition{Words: tokens, Spellings: tokens}
	for b := range def.Bytes {
		def.Bytes[b] = ranks[string([]byte{byte(b)})]
	}
	for _, token := range tokens {
		def.Merges = append(def.Merges, lastMerge(token, ranks))
	}
	vocabulary, err := bpe.Compile(def)
	if err != nil {
		return nil, err
	}
	return vocabulary.Table(), nil
}

// readRanks returns the tokens in order of rank, as the file lists them.
func readRanks(name string) ([][]byte, error) {
	file, err := assets.Assets.ReadFile(name + ".tiktoken")
	if err != nil {
		return nil, err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(file)); got != publishedHash[name] {
		return nil, fmt.Errorf("the rank file of %s has SHA-256 %s, but OpenAI's has %q", name, got, publishedHash[name])
	}
	var tokens [][]byte
	for line := range bytes.Lines(file) {
		encoded, _, _ := bytes.Cut(line, []byte(" "))
		token, err := base64.StdEncoding.AppendDecode(nil, encoded)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

// lastMerge returns the merge that completes a token.
//
// A rank file lets any two tokens merge that spell a third. But whenever a
// token forms, no merge has crossed its edges, so it forms just as it would
// alone. One pair a token is therefore all that can ever apply.
func lastMerge(token []byte, ranks map[string]bpe.ID) bpe.Merge {
	edges := make([]int, len(token)+1)
	for i := range edges {
		edges[i] = i
	}
	for len(edges) > 3 {
		best, lowest := 0, bpe.None
		for i := 1; i < len(edges)-1; i++ {
			if rank, ok := ranks[string(token[edges[i-1]:edges[i+1]])]; ok && rank < lowest {
				best, lowest = i, rank
			}
		}
		if lowest == bpe.None {
			break
		}
		edges = slices.Delete(edges, best, best+1)
	}
	if len(edges) != 3 {
		return bpe.Merge{Left: bpe.None}
	}
	left, right := token[:edges[1]], token[edges[1]:]
	return bpe.Merge{Left: ranks[string(left)], Right: ranks[string(right)], Result: ranks[string(token)]}
}
