package hold

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
	"time"
)

func TestADiskEntryIsPrivateWholeAndExpires(t *testing.T) {
	disk := Disk{Dir: filepath.Join(t.TempDir(), "held")}
	vault, entry := Vault{Cache: disk}, Entry{Server: "s", Tool: "t", Rule: "{}", Texts: [][]byte{[]byte("a\xff"), {}}}
	put := func() (handle, path string) {
		handle, err := vault.Put(t.Context(), "ann", entry)
		if err != nil {
			t.Fatal(err)
		}
		return handle, filepath.Join(disk.Dir, handle)
	}
	handle, path := put()
	if got, err := vault.Get(t.Context(), "ann", handle); err != nil || !reflect.DeepEqual(got, entry) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, name := range []string{disk.Dir, path} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is open to others: %v", name, err)
		}
	}
	old := time.Now().Add(-DiskLifetime - time.Minute)
	for name, spoil := range map[string]func() error{
		"expired": func() error { return os.Chtimes(path, old, old) },
		"damaged": func() error { return os.Truncate(path, 20) },
	} {
		put()
		if _, err := vault.Get(t.Context(), "ann", handle); err != nil || spoil() != nil {
			t.Fatal(err)
		} else if _, err := vault.Get(t.Context(), "ann", handle); !errors.Is(err, ErrUnknown) {
			t.Errorf("an entry that is %s gave %v", name, err)
		}
	}
	if _, err := vault.Get(t.Context(), "ann", "../../../../key"); !errors.Is(err, ErrUnknown) {
		t.Errorf("a path as a handle gave %v", err)
	}
}

func TestSweepingKeepsTheNewestAndTheKey(t *testing.T) {
	t.Setenv(KeyVariable, "")
	disk := Disk{Dir: t.TempDir()}
	key, _ := disk.Key()
	handles := []string{"aaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbb", "cccccccccccccccc"}
	for i, handle := range handles {
		at := time.Now().Add(-time.Duration(i) * time.Minute)
		if err := errors.Join(disk.Put(t.Context(), handle, make([]byte, 100)), os.Chtimes(filepath.Join(disk.Dir, handle), at, at)); err != nil {
			t.Fatal(err)
		}
	}
	sweep(disk.Dir, 250)
	for i, handle := range handles {
		if entry, _ := disk.Get(t.Context(), handle); (entry != nil) != (i < 2) {
			t.Errorf("entry %d has %d bytes", i, len(entry))
		}
	}
	if again, err := disk.Key(); err != nil || len(key) < 16 || !bytes.Equal(again, key) {
		t.Errorf("the key was %q, then %q, %v", key, again, err)
	}
}
