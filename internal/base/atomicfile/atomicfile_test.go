//go:build unix

package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

// withOldFile moves to a directory that holds only the file "out".
func withOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("out", []byte("old"), 0o600))
}

func wantFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func wantMode(t *testing.T, name string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(name)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
	}
}

func TestPermissions(t *testing.T) {
	withOldFile(t)
	defer syscall.Umask(syscall.Umask(0o022))
	must(t, os.Chmod("out", 0o660))
	must(t, Write(t.Context(), "out", 0o666, writeNew))
	wantFile(t, "out", "new")
	wantMode(t, "out", 0o660)
	must(t, Write(t.Context(), "fresh", 0o666, writeNew))
	wantMode(t, "fresh", 0o644)
}

func TestFailureLeavesNoTrace(t *testing.T) {
	failure := errors.New("failed")
	for name, fail := range map[string]func(context.CancelCauseFunc) error{
		"error":     func(context.CancelCauseFunc) error { return failure },
		"interrupt": func(cancel context.CancelCauseFunc) error { cancel(failure); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			withOldFile(t)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			err := Write(ctx, "out", 0o666, func(w io.Writer) error {
				must(t, writeNew(w))
				wantFile(t, "out", "old")
				return fail(cancel)
			})
			if !errors.Is(err, failure) {
				t.Errorf("got %v, want %v", err, failure)
			}
			wantFile(t, "out", "old")
			if entries, _ := os.ReadDir("."); len(entries) != 1 {
				t.Errorf("the directory holds %v", entries)
			}
		})
	}
}

func TestLinksAreFollowed(t *testing.T) {
	withOldFile(t)
	must(t, os.MkdirAll("a/b", 0o777))
	must(t, os.Symlink("a/b", "shortcut"))
	for link, target := range map[string]string{"link": "out", "dangling": "absent"} {
		must(t, os.Symlink("../../"+target, "a/b/"+link))
		must(t, Write(t.Context(), "shortcut/"+link, 0o666, writeNew))
		wantFile(t, target, "new")
		if _, err := os.Readlink("a/b/" + link); err != nil {
			t.Errorf("the link was replaced: %v", err)
		}
	}
}

func TestFIFO(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("fifo", 0o600))
	done := make(chan error)
	go func() { done <- Write(t.Context(), "fifo", 0o666, writeNew) }()
	wantFile(t, "fifo", "new")
	must(t, <-done)
	wantMode(t, "fifo", fs.ModeNamedPipe|0o600)
}

func TestDescriptorIsAppendedTo(t *testing.T) {
	withOldFile(t)
	f, err := os.OpenFile("out", os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer f.Close()
	must(t, Write(t.Context(), fmt.Sprint("/dev/fd/", f.Fd()), 0o666, writeNew))
	wantFile(t, "out", "oldnew")
}

func TestErrorsNameTheUsersFile(t *testing.T) {
	withOldFile(t)
	must(t, os.Mkdir("folder", 0o777))
	must(t, os.Symlink("loop", "loop"))
	for _, name := range []string{"absent/out", "out/below", "folder", "loop"} {
		err := Write(t.Context(), name, 0o666, writeNew)
		if err == nil || !strings.HasPrefix(err.Error(), "write "+name+": ") || strings.Contains(err.Error(), ".tokpare-") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
