package clients

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// Proxied returns the keys of a client's servers that are behind the proxy when it
// works in a project. A file that cannot be read counts as having none.
func (c *Client) Proxied(p Places) (keys []string) {
	paths, folders := []string{c.user(p)}, make(map[string]bool)
	for dir := p.Project; !folders[filepath.ToSlash(dir)]; dir = filepath.Dir(dir) {
		paths, folders[filepath.ToSlash(dir)] = append(paths, filepath.Join(dir, c.project)), true
	}
	for _, path := range paths {
		text, _ := read(path)
		if !bytes.Contains(text, []byte("proxy")) {
			continue
		}
		if strings.HasSuffix(path, ".claude.json") {
			text = serversAlone(text, folders)
		}
		f := file{client: c, path: path, hasServers: true}
		doc, err := f.parse(text)
		if err != nil {
			continue
		}
		for _, s := range f.servers(doc) {
			if IsProxy(s.line()) {
				keys = append(keys, s.Key)
			}
		}
	}
	return keys
}

// serversAlone skims Claude Code's state, which grows to megabytes, since a hook
// has no time to parse it. It keeps the user's servers, and those of some folders.
func serversAlone(state rawjson.Value, folders map[string]bool) []byte {
	const empty = "{}"
	kept, projects := rawjson.Value(empty), rawjson.Value(empty)
	for key, value := range rawjson.Value(bytes.TrimPrefix(state, []byte("\ufeff"))).Members() {
		if key == usualKey {
			kept = kept.With(value, key)
		} else if key == "projects" {
			for folder, project := range value.Members() {
				if !folders[filepath.ToSlash(folder)] {
					continue
				}
				if servers := project.Get(usualKey); servers != nil {
					projects = projects.With(rawjson.Value(empty).With(servers, usualKey), folder)
				}
			}
		}
	}
	return kept.With(projects, "projects")
}
