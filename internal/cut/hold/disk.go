package hold

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The bounds of a [Disk].
const (
	DiskBytes    = 256 << 20
	DiskEntries  = 4096
	DiskLifetime = 24 * time.Hour // since an entry was last stored
)

// Disk is a [Cache] for handles that must outlive their process: a folder that
// only its user can read, shared by any number of processes. The zero Disk is
// in the user's cache directory. Nothing is created until something is stored.
type Disk struct{ Dir string }

func (d Disk) dir() (string, error) {
	if d.Dir != "" {
		return d.Dir, nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "tokpare", "held"), err
}

// Put implements [Cache].
func (d Disk) Put(_ context.Context, handle string, entry []byte) error {
	if len(entry) > DiskBytes {
		return ErrTooLarge
	}
	dir, err := d.create()
	if err != nil {
		return err
	}
	sweep(dir, DiskBytes-int64(len(entry)))
	return place(dir, entry, func(temporary string) error { return os.Rename(temporary, filepath.Join(dir, handle)) })
}

// Get implements [Cache].
func (d Disk) Get(_ context.Context, handle string) ([]byte, error) {
	dir, err := d.dir()
	if err != nil {
		return nil, err
	}
	sweep(dir, DiskBytes)
	entry, err := os.ReadFile(filepath.Join(dir, handle))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entry, err
}

// KeyVariable names the environment variable that gives replicas one [Vault.Key].
const KeyVariable = "TOKPARE_HANDLE_KEY"

// Key returns a secret for a [Vault] that serves strangers: the environment's,
// or else the user's own, which is made on first use.
func (d Disk) Key() ([]byte, error) {
	if key := os.Getenv(KeyVariable); key != "" {
		return []byte(key), nil
	}
	dir, err := d.create()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, keyFile)
	if _, err := os.Stat(path); err != nil {
		// A link, unlike a rename, leaves in place the key of a process that came first.
		err := place(dir, []byte(rand.Text()), func(temporary string) error { return os.Link(temporary, path) })
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	key, err := os.ReadFile(path)
	if key = bytes.TrimSpace(key); err == nil && len(key) == 0 {
		err = fmt.Errorf("%s is empty", path)
	}
	return key, err
}

const keyFile, temporaryPattern = "key", ".new-*"

func (d Disk) create() (string, error) {
	dir, err := d.dir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = os.Chmod(dir, 0o700)
	}
	return dir, err
}

// place writes a private file whole, and has it put under its name. It does not
// wait for the disk: a handle shows an entry that a crash has damaged.
func place(dir string, content []byte, name func(temporary string) error) error {
	f, err := os.CreateTemp(dir, temporaryPattern)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return name(f.Name())
}

// sweep removes what has expired, and the oldest of the rest beyond the bounds.
// Another process may be doing the same, so it ignores failures.
func sweep(dir string, room int64) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		abandoned, _ := filepath.Match(temporaryPattern, entry.Name())
		if info, err := entry.Info(); err == nil && (abandoned || IsHandle(entry.Name())) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if room -= file.Size(); room < 0 || i >= DiskEntries || time.Since(file.ModTime()) > DiskLifetime {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
