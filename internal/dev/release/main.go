// Command release builds all that a release consists of: an archive for each
// platform, the Python and JavaScript libraries with their binaries, and
// checksums. Run it from the repository's root:
//
//	go run ./internal/dev/release -version 0.1.0
//
// It publishes nothing. The same source and toolchain give the same bytes.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	version := flag.String("version", "0.1.0", "the version, as MAJOR.MINOR.PATCH")
	dir := flag.String("o", "dist", "the directory to write to")
	only := flag.String("platforms", "", "build only these, such as linux/amd64,darwin/arm64")
	forRegistry := flag.Bool("registry", false, "have the npm package get its binary from a registry, not from the file beside it")
	flag.Parse()
	if err := run(release{version: *version, forRegistry: *forRegistry}, *dir, *only); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

const summary = "Measure what tool results and definitions cost a language model, cut that cost, and prove that answers stay right"

// A release is what its packages have in common.
type release struct {
	version string
	readme  []byte
	legal   []file
	builds  []build

	python, javascript []file                     // the libraries
	manifest           map[string]json.RawMessage // the npm package's, less what a release fills in
	forRegistry        bool
}

func run(r release, dir, only string) error {
	if !regexp.MustCompile(`^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}$`).MatchString(r.version) {
		return fmt.Errorf("the version %q is not MAJOR.MINOR.PATCH, which npm and Python both accept", r.version)
	}
	chosen, err := choosePlatforms(only)
	if err != nil {
		return err
	}
	if r.readme, err = os.ReadFile("README.md"); err != nil {
		return errors.Join(errors.New("run this from the repository's root"), err)
	}
	if err := r.readLibraries(os.DirFS("sdk")); err != nil {
		return err
	}
	if r.legal, err = legalFiles(chosen); err != nil {
		return err
	}
	for _, p := range chosen {
		fmt.Fprintln(os.Stderr, "building", p)
		b, err := compile(p, r.version)
		if err != nil {
			return err
		}
		r.builds = append(r.builds, b)
	}
	return write(dir, r.packages())
}

func (r release) packages() []bundle {
	bundles := []bundle{r.npmPackage()}
	for _, b := range r.builds {
		bundles = append(bundles, r.archive(b), r.wheel(b), r.npmBinary(b))
	}
	slices.SortFunc(bundles, func(a, b bundle) int { return strings.Compare(a.name, b.name) })
	return bundles
}

func write(dir string, bundles []bundle) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, b := range bundles {
		data, err := b.pack()
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		path := filepath.Join(dir, b.name)
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(data), b.name)
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), checksums, 0o644)
}
