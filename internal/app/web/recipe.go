package web

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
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

// file returns what the commands call the document. Once edited it is no longer the
// file that was opened, and the page offers to save it under this name.
func (q question) file(format string) string {
	if q.name == "" {
		return unnamed + "." + format
	} else if !q.edited {
		return q.name
	}
	name := q.name
	if packing := strings.ToLower(path.Ext(name)); packing == ".gz" || packing == ".zst" {
		name = name[:len(name)-len(packing)]
	}
	return strings.TrimSuffix(name, path.Ext(name)) + "-edited" + path.Ext(name)
}

// command returns the command that prints the same figures.
func (q question) command(format string) string {
	line := []string{"tokpare", "compare"}
	if q.from != "" {
		line = append(line, "--from", q.from)
	}
	usual := tokenizers.Default
	if q.model != nil {
		usual = cmp.Or(tokenizers.OfModel(parseModel(q.model.Name).Name), usual)
	}
	return shellLine(slices.Concat(line, modelFlags(q.model), q.tokenizerFlags(usual), selectionFlags(q.policy()), []string{fileArgument(q.file(format))})...)
}

// shapeCommand returns the command that prints the same bytes.
func (q question) shapeCommand(file string) string {
	line := slices.Concat([]string{"tokpare", "shape"}, q.tokenizerFlags(tokenizers.Default), selectionFlags(q.shapeRule().Policy))
	if q.maxTokens > 0 {
		line = append(line, "--max-tokens", strconv.Itoa(q.maxTokens))
	}
	if q.jq != "" {
		line = append(line, "--jq", q.jq)
	}
	return shellLine(append(line, fileArgument(file))...)
}

func (q question) tokenizerFlags(usual string) []string {
	if q.tokenizerFlag == usual {
		return nil
	}
	return []string{"--tokenizer", q.tokenizerFlag}
}

func selectionFlags(p policy.Policy) (flags []string) {
	if len(p.Omit) > 0 {
		flags = append(flags, "--omit", commaList(p.Omit))
	}
	if p.Limit > 0 {
		flags = append(flags, "--limit", strconv.Itoa(p.Limit))
	}
	return flags
}

func fileArgument(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

// commaList joins paths as a flag takes them: as a row of CSV, in which only quotes
// keep the spaces around one.
func commaList(paths []string) string {
	row := slices.Clone(paths)
	for i, field := range row {
		if strings.ContainsAny(field, ",\"\r\n") || strings.TrimSpace(field) != field {
			row[i] = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
		}
	}
	return strings.Join(row, ",")
}

// shellLine quotes words for a POSIX shell.
func shellLine(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,/:"
	line := slices.Clone(words)
	for i, word := range line {
		if word == "" || strings.Trim(word, plain) != "" {
			line[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(line, " ")
}
