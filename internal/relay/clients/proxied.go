package clients

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// Proxied returns the keys of a client's servers that may be behind the proxy when
// it works in a project. A file that cannot be read counts as having none.
func (c *Client) Proxied(p Places) (keys []string) {
	paths := []string{c.user(p)}
	for dir, below := p.Project, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		paths = append(paths, filepath.Join(dir, c.project))
	}
	for _, path := range paths {
		text, _ := read(path)
		texts, f := [][]byte{text}, file{client: c, path: path, hasServers: true}
		if strings.HasSuffix(path, ".claude.json") {
			texts = serverLists(text)
		}
		for _, text := range texts {
			if bytes.Contains(text, []byte("proxy")) {
				keys = append(keys, f.proxied(text)...)
			}
		}
	}
	return keys
}

func (f file) proxied(text []byte) (keys []string) {
	doc, err := f.parse(text)
	if err != nil {
		return nil
	}
	for _, s := range f.servers(doc) {
		if IsProxy(s.line()) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

// serverLists returns each list of servers in Claude Code's state, whatever its
// project, as settings of its own. That file grows to megabytes, which a hook has
// the time to search but not to skim. Inside a string the key's quotes would be escaped.
func serverLists(state []byte) (lists [][]byte) {
	const key = `"` + usualKey + `"`
	for {
		// A quote is the commonest byte here, so the search starts after it.
		_, rest, found := bytes.Cut(state, []byte(key[1:]))
		if !found {
			return lists
		}
		state = bytes.TrimLeft(rest, ": \t\r\n")
		if end, whole, _ := (&rawjson.Skimmer{MaxDepth: 100}).End(state); whole {
			lists, state = append(lists, []byte("{"+key+":"+string(state[:end])+"}")), state[end:]
		}
	}
}
