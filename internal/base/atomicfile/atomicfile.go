// Package atomicfile writes a file whole or not at all, so that a failure never
// costs the user the file that was there before, and a command's output may be
// its own input.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is the longest chain of symbolic links that Linux follows.
const maxLinks = 40

// Write replaces the file at path with what write produces. If write fails or
// ctx ends, the file stays as it was. The writer is not buffered.
//
// An existing file keeps its permissions, and a new one gets perm less the
// umask. A symbolic link stays, and its target is replaced. What cannot be
// replaced, such as a FIFO or /dev/stdout, is written to directly.
func Write(ctx context.Context, path string, perm fs.FileMode, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return named(path, err)
	}
	if old != nil && !old.Mode().IsRegular() || isDescriptor(path) {
		return writeThrough(path, write)
	}
	if old != nil {
		// Renaming would succeed over a file that the user has made read-only.
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return named(path, err)
		}
		_ = f.Close()
		perm = old.Mode().Perm()
	}
	target, err := followLinks(path)
	if err != nil {
		return named(path, err)
	}

	dir, _ := filepath.Split(target)
	temp, err := os.OpenFile(dir+".tokpare-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return named(path, err)
	}
	discard := func() {
		_ = temp.Close()
		_ = os.Remove(temp.Name())
	}
	defer discard()
	// This makes the next write fail, and leaves nothing behind if the user
	// goes on to kill the process.
	defer context.AfterFunc(ctx, discard)()
	if old != nil {
		// Undo the umask. Some file systems have no permissions to set.
		_ = temp.Chmod(perm)
	}

	err = write(namedWriter{temp, path})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return named(path, err)
	}
	return named(path, os.Rename(temp.Name(), target))
}

// isDescriptor reports whether path names something that the process has open.
// That may be a regular file, which the shell has opened for appending.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func writeThrough(path string, write func(io.Writer) error) error {
	switch path { // opening these anew would lose the shell's offset, and fails on a socket
	case "/dev/stdout":
		return write(os.Stdout)
	case "/dev/stderr":
		return write(os.Stderr)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return named(path, err)
	}
	if err := write(f); err != nil {
		_ = f.Close()
		return err
	}
	return f.Close()
}

// followLinks is like filepath.EvalSymlinks, but the file at the end of the
// chain need not exist.
func followLinks(path string) (string, error) {
	for range maxLinks {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil //nolint:nilerr // a file that is absent is about to be made
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(target) {
			// Not filepath.Join: it would cancel ".." against a linked directory.
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	return "", errors.New("too many levels of symbolic links")
}

// named puts the user's name for the file in place of the temporary one.
func named(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

type namedWriter struct {
	file *os.File
	path string
}

func (w namedWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, named(w.path, err)
}
