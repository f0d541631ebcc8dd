package web

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/token/o200k"
)

// What the recipes call the things that have no name here.
const (
	unnamed     = "data"
	exampleTool = "your_tool"
)

// policyFile returns the policy with which the proxy makes the same cut.
func (q question) policyFile(format string) string {
	rule := policy.Rule{Policy: q.policy()}
	rule.Format = format
	return fmt.Sprintf("version: %d\ntools:\n%s", policyfile.Version, policyfile.Entry(exampleTool, rule))
}

// command returns the command that prints the same figures, for a POSIX shell.
func (q question) command(format string) string {
	words := []string{"tokpare", "compare"}
	if q.from != "" {
		words = append(words, "--from", q.from)
	}
	if q.tokenizer != o200k.Encoding() {
		words = append(words, "--tokenizer", q.tokenizer.Name())
	}
	if len(q.omit) > 0 {
		words = append(words, "--omit", commaList(q.omit))
	}
	if q.limit > 0 {
		words = append(words, "--limit", strconv.Itoa(q.limit))
	}
	file := cmp.Or(q.name, unnamed+"."+format)
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	words = append(words, file)
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}

// commaList joins values as a flag takes them, which is as a row of CSV.
func commaList(values []string) string {
	var row strings.Builder
	_ = csv.NewWriter(&row).WriteAll([][]string{values}) // a Builder never fails
	return strings.TrimSuffix(row.String(), "\n")
}

func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,/"
	if strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
