package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// legalFiles returns our licence, and the notices that must travel with the
// binary: those of each linked module, and those beside our embedded data.
func legalFiles(chosen []platform) ([]file, error) {
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	const pattern = `{{with .Module}}{{if .Main}}{{$.ImportPath}}{{"\t"}}{{$.Dir}}{{else}}{{.Path}}{{"\t"}}{{.Dir}}{{end}}{{end}}`
	dirs := make(map[string]string)
	for _, p := range chosen {
		listing, err := p.goCommand("list", "-deps", "-f", pattern, "./cmd/tokpare")
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(listing) {
			if name, dir, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
				dirs[name] = dir
			}
		}
	}
	goroot, err := chosen[0].goCommand("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	dirs["Go"] = strings.TrimSpace(goroot)

	var notices []byte
	for _, name := range slices.Sorted(maps.Keys(dirs)) {
		if notices, err = appendNotices(notices, name, dirs[name]); err != nil {
			return nil, err
		}
	}
	return []file{{name: "LICENSE", data: licence}, {name: "THIRD_PARTY_NOTICES", data: notices}}, nil
}

func appendNotices(dst []byte, owner, dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		base := strings.ToUpper(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())))
		if entry.IsDir() || !slices.Contains([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE"}, base) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		dst = fmt.Appendf(dst, "==== %s: %s\n\n%s\n", owner, entry.Name(), text)
	}
	return dst, nil
}
