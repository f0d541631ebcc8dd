package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

func withEveryPlatform(t *testing.T) release {
	r := release{version: "1.2.3"}
	if err := r.readLibraries(os.DirFS(filepath.Join(testenv.Root(t), "sdk"))); err != nil {
		t.Fatal(err)
	}
	for _, p := range platforms {
		r.builds = append(r.builds, build{p, []byte(p.String())})
	}
	return r
}

func TestEveryPlatformIsPackaged(t *testing.T) {
	r := withEveryPlatform(t)
	contents := make(map[string][]string)
	for _, b := range r.packages() {
		for _, f := range b.files {
			if f.executable {
				contents[b.name] = append(contents[b.name], f.name+"="+string(f.data))
			}
		}
	}
	if len(contents) != 1+3*len(platforms) {
		t.Errorf("%d packages have an executable", len(contents))
	}
	for name, want := range map[string]string{
		"tokpare-win32-x64-1.2.3.tgz":                  "package/tokpare.exe=windows/amd64",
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

func TestNpmPackageNamesEachBinary(t *testing.T) {
	r := withEveryPlatform(t)
	for forRegistry, want := range map[bool]string{false: "file:tokpare-darwin-arm64-1.2.3.tgz", true: "1.2.3"} {
		r.forRegistry = forRegistry
		files := r.npmPackage().files
		var manifest struct{ OptionalDependencies map[string]string }
		if err := json.Unmarshal(files[slices.IndexFunc(files, func(f file) bool { return f.name == "package/package.json" })].data, &manifest); err != nil {
			t.Fatal(err)
		}
		if got := manifest.OptionalDependencies; len(got) != len(platforms) || got["@tokpare/darwin-arm64"] != want {
			t.Errorf("the optional dependencies are %v, want %s among them", got, want)
		}
	}
}

// Each block of code in the libraries' pages follows a link to the example that it is from, which TestPeerAdapters runs.
func TestDocsQuoteTheExamples(t *testing.T) {
	block := regexp.MustCompile("(?s)(?:\\]\\((\\S+)\\)[:.]\n\n)?```(?:python|js|go|yaml)\n(.*?)```")
	dir := filepath.Join(testenv.Root(t), "docs", "build")
	page, err := os.ReadFile(filepath.Join(dir, "agents.md"))
	blocks := block.FindAllStringSubmatch(string(page), -1)
	if err != nil || len(blocks) == 0 {
		t.Fatalf("found no code: %v", err)
	}
	for _, b := range blocks {
		source, err := os.ReadFile(filepath.Join(dir, b[1]))
		for paragraph := range strings.SplitSeq(b[2], "\n\n") {
			if err != nil || !strings.Contains(string(source), paragraph) {
				t.Errorf("%q does not have this (%v):\n%s", b[1], err, paragraph)
			}
		}
	}
}
