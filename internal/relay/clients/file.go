package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tokpare/tokpare/internal/data/inplace"
)

// MaxFileBytes is the size of the largest settings file that is read.
const MaxFileBytes = 64 << 20

// A Scope says whose settings to work on.
type Scope struct {
	Places
	Clients []*Client // by default, all
	Config  string    // if set, the only file of servers; it is the first client's, if there is one
}

// A file is where a client may keep servers, a hook or both.
type file struct {
	client              *Client
	path                string
	project             string // the folder that it is for, if it is not the user's own
	hasServers, hasHook bool
}

// files returns those of a scope that exist or may get a hook, each once. They
// include any that the receipt says were wrapped from another folder.
func (s Scope) files(r *receipt) ([]file, error) {
	var found []file
	places := make(map[string]int)
	add := func(f file) {
		if i, seen := places[identity(f.path)]; seen {
			found[i].hasHook = found[i].hasHook || f.hasHook
		} else if f.hasHook || exists(f.path) {
			places[identity(f.path)], found = len(found), append(found, f)
		}
	}
	chosen := s.Clients
	if s.Config != "" {
		path, err := filepath.Abs(s.Config)
		if err == nil {
			_, err = os.Stat(s.Config)
		}
		if err != nil {
			return nil, err
		}
		if len(chosen) == 0 {
			chosen = []*Client{guess(path, s.Places)}
		}
		add(file{client: chosen[0], path: path, hasServers: true})
	} else if len(chosen) == 0 {
		chosen = append(slices.Clone(catalog), other)
	}
	for _, c := range chosen {
		if s.Config == "" {
			for _, f := range s.serverFiles(c, r) {
				add(f)
			}
		}
		if c.hookFile == nil {
			continue
		}
		isInstalled := exists(c.user(s.Places)) || exists(filepath.Dir(c.hookFile.path(s.Places)))
		if len(s.Clients) > 0 || s.Config == "" && isInstalled {
			add(file{client: c, path: c.hookFile.path(s.Places), hasHook: true})
		}
	}
	return found, nil
}

func (p Places) serverFiles(c *Client, r *receipt) (files []file) {
	if c.user != nil {
		files = append(files, file{client: c, path: c.user(p), hasServers: true})
	}
	if c.project != "" {
		files = append(files, file{client: c, path: filepath.Join(p.Project, c.project), project: p.Project, hasServers: true})
	}
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		if noted := r.Files[path]; noted.Client == c.ID && len(noted.Servers) > 0 {
			files = append(files, file{client: c, path: path, project: noted.Project, hasServers: true})
		}
	}
	return files
}

// identity returns the one path that all links to a file lead to, even before it exists.
func identity(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if dir := filepath.Dir(path); dir != path {
		return filepath.Join(identity(dir), filepath.Base(path))
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// read returns a file's text, which is nil if there is no such file.
func read(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > MaxFileBytes:
		return nil, fmt.Errorf("%s: larger than %d MiB", path, MaxFileBytes>>20)
	}
	return os.ReadFile(path)
}

// parse takes a blank text for one with no settings.
func (f file) parse(text []byte) (doc *inplace.Document, err error) {
	if isTOML(f.path) || inplace.IsBlank(text) {
		return inplace.ParseTOML(f.path, text)
	}
	if doc, err = inplace.ParseJSON(f.path, text); err == nil && !doc.Root.Is(inplace.Object) {
		return nil, fmt.Errorf("%s: the settings are not an object", f.path)
	}
	return doc, err
}

func (f file) load() (*inplace.Document, error) {
	text, err := read(f.path)
	if err != nil {
		return nil, err
	}
	return f.parse(text)
}
