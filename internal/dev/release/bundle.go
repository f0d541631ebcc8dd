package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"
)

// A bundle is one file of a release. Its name says how it is packed.
type bundle struct {
	name  string
	files []file
}

type file struct {
	name       string
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// under returns the files moved into a directory.
func under(dir string, files ...file) (moved []file) {
	for _, f := range files {
		f.name = dir + "/" + f.name
		moved = append(moved, f)
	}
	return moved
}

// fixedTime makes bundles reproducible.
var fixedTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (b bundle) pack() ([]byte, error) {
	var packed bytes.Buffer
	write := writeZip
	if strings.HasSuffix(b.name, "gz") {
		write = writeTarball
	}
	err := write(&packed, b.files)
	return packed.Bytes(), err
}

func writeTarball(w io.Writer, files []file) error {
	compressor := gzip.NewWriter(w)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode()), Size: int64(len(f.data)), ModTime: fixedTime}); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressor.Close())
}

func writeZip(w io.Writer, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: fixedTime}
		header.SetMode(f.mode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
