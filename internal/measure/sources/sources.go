// Package sources finds the stores and logs of tool calls among the files and
// folders that a user names, and reads each of them once.
//
// A file that was named must be readable. One that was only met in a folder is
// skipped if it is not, and counted.
package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/calllog"
)

// stdin is the path that means standard input.
const stdin = "-"

// Access is how a [Set] reaches its files. S is an open store.
type Access[S io.Closer] struct {
	IsStore   func(path string) bool // asked only of regular files
	OpenStore func(ctx context.Context, path string) (S, error)
	// WithText calls read with the file opened as text.
	WithText func(ctx context.Context, path string, read func(*input.File) error) error
}

// A Set is the stores and logs that were found.
type Set[S io.Closer] struct {
	access       Access[S]
	stores, logs []file
	listed       map[string]bool
	skips        []calllog.Skip
	anyRead      bool
}

type file struct {
	path  string
	named bool // by the user, and not just met in a directory
}

// Find lists stores, which are taken to be such, and paths, each of which is a
// store, a log, a folder of them, or "-" for standard input.
func Find[S io.Closer](access Access[S], stores, paths []string) *Set[S] {
	s := &Set[S]{access: access, listed: make(map[string]bool)}
	for _, path := range stores {
		if s.isNew(path) {
			s.stores = append(s.stores, file{path, true})
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path != stdin && err == nil && info.IsDir() {
			s.walk(path)
		} else {
			s.add(file{path, true}, err == nil && info.Mode().IsRegular())
		}
	}
	return s
}

// add lists a file. Only a regular one can be looked into and then read again.
func (s *Set[S]) add(f file, isRegular bool) {
	switch {
	case !s.isNew(f.path):
	case isRegular && f.path != stdin && s.access.IsStore(f.path):
		s.stores = append(s.stores, f)
	default:
		s.logs = append(s.logs, f)
	}
}

// isNew keeps a file that is reached twice from being counted twice.
func (s *Set[S]) isNew(path string) bool {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path, _ = filepath.Abs(real)
	}
	defer func() { s.listed[path] = true }()
	return !s.listed[path]
}

// walk leaves out hidden files, among which agents keep their credentials, and
// the results that Claude Code saved in place of showing them.
func (s *Set[S]) walk(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.skip(dir, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		switch {
		case strings.HasPrefix(name, "."), strings.HasSuffix(name, "-wal"), strings.HasSuffix(name, "-shm"):
		case name == "tool-results", name == "node_modules":
		case entry.IsDir():
			s.walk(path)
		default:
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				s.add(file{path: path}, true)
			}
		}
	}
}

func (s *Set[S]) skip(path string, err error) {
	reason := "a file that cannot be read"
	if errors.Is(err, calllog.ErrNotALog) {
		reason = "a file that is not a log"
	}
	s.skips = append(s.skips, calllog.Skip{Reason: reason, Count: 1, First: path})
}

// TakeSkips returns the files that were skipped since it was last called.
func (s *Set[S]) TakeSkips() []calllog.Skip {
	skips := s.skips
	s.skips = nil
	return skips
}

// AnyRead reports whether a store or a log has been read.
func (s *Set[S]) AnyRead() bool { return s.anyRead }

// EachStore opens each store in turn, calls read, and closes it.
func (s *Set[S]) EachStore(ctx context.Context, read func(S) error) error {
	return s.EachStoreOr(ctx, read, func(_ string, err error) error { return err })
}

// EachStoreOr is [Set.EachStore], but calls failed for a named store that cannot be
// opened, and goes on if that returns nil.
func (s *Set[S]) EachStoreOr(ctx context.Context, read func(S) error, failed func(path string, err error) error) error {
	for _, f := range s.stores {
		db, err := s.access.OpenStore(ctx, f.path)
		if err != nil {
			if !f.named {
				s.skip(f.path, err)
			} else if err := failed(f.path, err); err != nil {
				return err
			}
			continue
		}
		if err := errors.Join(read(db), db.Close()); err != nil {
			return err
		}
		s.anyRead = true
	}
	return nil
}

// LogStamp changes when a log does. If one is a pipe, which can be read only once,
// it never changes.
func (s *Set[S]) LogStamp() string {
	stamp := []byte("files")
	for _, f := range s.logs {
		info, err := os.Stat(f.path)
		if f.path == stdin || err == nil && !info.Mode().IsRegular() {
			return "pipe"
		} else if err == nil {
			stamp = fmt.Appendln(stamp, f.path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(stamp)
}

// EachLog calls read, such as [calllog.Reader.Read], with each log. Call it after
// [Set.EachStore]: a named file that is no log is an error only if nothing else
// could be read.
func (s *Set[S]) EachLog(ctx context.Context, read func(ctx context.Context, name string, text io.Reader) error) error {
	failures := make([]error, len(s.logs))
	for i, f := range s.logs {
		failures[i] = s.access.WithText(ctx, f.path, func(text *input.File) error {
			return text.Explain(read(ctx, text.Name, text))
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	// A glob may well catch an empty session or a stray file among the logs.
	s.anyRead = s.anyRead || slices.Contains(failures, nil)
	var fatal []error
	for i, err := range failures {
		switch f := s.logs[i]; {
		case err == nil:
		case !f.named, s.anyRead && errors.Is(err, calllog.ErrNotALog):
			s.skip(f.path, err)
		default:
			fatal = append(fatal, err)
		}
	}
	return errors.Join(fatal...)
}
