package main

import (
	"encoding/json"
	"io/fs"
	"strings"
)

// readLibraries takes from the sdk directory what is shipped of it.
func (r *release) readLibraries(sdk fs.FS) (err error) {
	if r.python, err = readFiles(sdk, "python/", "tokpare/*.py", "tokpare/py.typed"); err != nil {
		return err
	}
	if r.javascript, err = readFiles(sdk, "js/", "bin/*.cjs", "lib/*js", "types/*.d.ts"); err != nil {
		return err
	}
	manifest, err := fs.ReadFile(sdk, "js/package.json")
	if err != nil {
		return err
	}
	// Its members stay as text, since the order of an export's conditions matters.
	return json.Unmarshal(manifest, &r.manifest)
}

func readFiles(sdk fs.FS, dir string, patterns ...string) (files []file, err error) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(sdk, dir+pattern) // the patterns are well formed
		for _, name := range names {
			data, err := fs.ReadFile(sdk, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{strings.TrimPrefix(name, dir), data, strings.HasPrefix(pattern, "bin/")})
		}
	}
	return files, nil
}
