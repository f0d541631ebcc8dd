package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/tokpare/tokpare/internal/base/atomicfile"
)

// A receipt lists the files that were changed, and what each cannot say of how it
// was before. It holds no value of the user's. Without it, unwrapping gives
// settings that mean the same, if not always the same bytes.
type receipt struct {
	Files map[string]fileNote `json:"files"` // by identity

	path string
}

type fileNote struct {
	Client  string                `json:"client"`
	Project string                `json:"project,omitempty"`
	Servers map[string]serverNote `json:"servers,omitempty"` // by server.id
	Hook    *hookNote             `json:"hook,omitempty"`
}

type serverNote struct {
	Name   string `json:"name"`   // finds the note once the user has renamed the entry
	Digest string `json:"digest"` // of what the user agreed to start
	// NoArgs is how its arguments are spelled when there are none, and is empty if it had no such list.
	NoArgs string `json:"no_args,omitempty"`

	// Spellings are a remote server's keys and type as they were, by what took their place.
	Spellings map[string]string `json:"spellings,omitempty"`
}

type hookNote struct {
	Program string  `json:"program"`          // in case its name does not say that it is tokpare
	Made    int     `json:"made"`             // how many of "hooks" and its event's list were absent
	Empty   string  `json:"empty,omitempty"`  // the brackets that were filled, if they held only space
	Blank   *string `json:"blank,omitempty"`  // the file, if it held only space
	File    bool    `json:"file,omitempty"`   // the file was made
	Folder  bool    `json:"folder,omitempty"` // and its folder
}

// unnoted is what is assumed of a hook whose note is lost.
func unnoted() *hookNote { return &hookNote{Made: 2} }

func loadReceipt(p Places) (*receipt, error) {
	r := &receipt{path: filepath.Join(p.Apps, "tokpare", "wrapped.json")}
	text, err := read(r.path)
	if text != nil {
		if err := json.Unmarshal(text, r); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w; delete it, and try again", r.path, err)
		}
	}
	if r.Files == nil {
		r.Files = make(map[string]fileNote)
	}
	return r, err
}

// noteOn returns a copy of a file's note, to be changed along with the file.
func (r *receipt) noteOn(f file) *fileNote {
	was := r.Files[identity(f.path)]
	note := &fileNote{Client: f.client.ID, Project: f.project, Servers: make(map[string]serverNote), Hook: was.Hook}
	maps.Copy(note.Servers, was.Servers)
	return note
}

// put stores a file's note. The receipt goes when its last note does.
func (r *receipt) put(ctx context.Context, f file, note *fileNote) error {
	if r.Files[identity(f.path)] = *note; note.isEmpty() {
		delete(r.Files, identity(f.path))
	}
	if len(r.Files) == 0 {
		if err := os.Remove(r.path); !errors.Is(err, fs.ErrNotExist) && err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(r.path)) // unless something else of ours is there
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(ctx, r.path, 0o600, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	})
}

func (n *fileNote) isEmpty() bool { return len(n.Servers) == 0 && n.Hook == nil }

// on returns the note on a server that is behind the proxy, and whether there is one.
func (n *fileNote) on(s server) (serverNote, bool) {
	if note, found := n.Servers[s.id()]; found {
		return note, true
	}
	for _, note := range n.Servers {
		if note.Name == s.flag("--name") {
			return note, true
		}
	}
	return serverNote{}, false
}
