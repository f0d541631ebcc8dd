package main

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestEveryPlatformIsPackaged(t *testing.T) {
	r := release{version: "1.2.3"}
	for _, p := range platforms {
		r.builds = append(r.builds, build{p, []byte(p.String())})
	}
	contents := make(map[string][]string)
	for _, b := range r.packages() {
		for _, f := range b.files {
			if f.executable {
				contents[b.name] = append(contents[b.name], f.name+"="+string(f.data))
			}
		}
	}
	if len(contents) != 1+2*len(platforms) {
		t.Errorf("%d packages have an executable", len(contents))
	}
	for name, want := range map[string]string{
		"tokpare-1.2.3.tgz":                            "package/bin/win32-x64/tokpare.exe=windows/amd64",
		"tokpare-1.2.3-windows-arm64.zip":              "tokpare-1.2.3-windows-arm64/tokpare.exe=windows/arm64",
		"tokpare-1.2.3-darwin-amd64.tar.gz":            "tokpare-1.2.3-darwin-amd64/tokpare=darwin/amd64",
		"tokpare-1.2.3-py3-none-macosx_12_0_arm64.whl": "tokpare-1.2.3.data/scripts/tokpare=darwin/arm64",
	} {
		if !slices.Contains(contents[name], want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
}

func TestWheelKeepsItsScriptExecutable(t *testing.T) {
	data, err := release{version: "1.2.3"}.wheel(build{platforms[0], []byte("binary")}).pack()
	if err != nil {
		t.Fatal(err)
	}
	wheel, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	first, last := wheel.File[0], wheel.File[len(wheel.File)-1]
	if first.Mode() != 0o755 || !strings.HasSuffix(last.Name, "/RECORD") {
		t.Errorf("%s has mode %v, and the last file is %s", first.Name, first.Mode(), last.Name)
	}
}
