package clients

import (
	"bufio"
	"bytes"
	"os"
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
		f := file{client: c, path: path, hasServers: true}
		if strings.HasSuffix(path, ".claude.json") {
			keys = append(keys, f.proxiedInState()...)
		} else if text, err := read(path); err == nil {
			keys = append(keys, f.proxied(text)...)
		}
	}
	return keys
}

func (f file) proxied(text []byte) (keys []string) {
	if !bytes.Contains(text, []byte("proxy")) {
		return nil
	}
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

// proxiedInState reads each list of servers in Claude Code's state, whatever its project.
// That file grows to megabytes, which a hook has the time to search but not to hold.
func (f file) proxiedInState() (keys []string) {
	state, err := os.Open(f.path)
	if err != nil {
		return nil
	}
	defer state.Close()
	lists := bufio.NewScanner(state)
	lists.Buffer(make([]byte, 64<<10), MaxFileBytes)
	for lists.Split(nextServerList); lists.Scan(); {
		keys = append(keys, f.proxied([]byte(`{"`+usualKey+`":`+lists.Text()+"}"))...)
	}
	return keys
}

// nextServerList is a [bufio.SplitFunc]. Inside a string, the quote after the key would be escaped.
func nextServerList(text []byte, atEOF bool) (advance int, list []byte, _ error) {
	const key, maxDepth = usualKey + `"`, 100
	start := bytes.Index(text, []byte(key))
	if start < 0 {
		return max(len(text)-len(key), 0), nil, nil
	}
	value := bytes.TrimLeft(text[start+len(key):], ": \t\r\n")
	switch end, whole, err := (&rawjson.Skimmer{MaxDepth: maxDepth}).End(value); {
	case whole:
		return len(text) - len(value) + end, value[:end], nil
	case err != nil || atEOF:
		return start + len(key), []byte{}, nil //nolint:nilerr // what is no list is passed over
	}
	return start, nil, nil
}
