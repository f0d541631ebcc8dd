package repocheck

import (
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

const module = "github.com/tokpare/tokpare/"

// layers lists the groups from the bottom up. No package may reach, by any chain
// of imports, one in a later group. A name covers the directories below it.
var layers = [][]string{
	{"internal/base", "examples"},
	{"internal/data", "toon", "dense", "token"},
	{"internal/model"},
	{"internal/cut", "shape", "reply"},
	{"internal/measure"},
	{"internal/relay", "sdk/mcpgo"},
	{"internal/prove"},
	{"internal/store"},
	{"internal/app", "cmd"},
	{"internal/dev"},
}

// owners names the only package that may import each of these dependencies.
var owners = map[string]string{
	"database/sql":                  "internal/store/sqlite",
	"github.com/ncruces/go-sqlite3": "internal/store/sqlite",
	"github.com/jackc/pgx":          "internal/store/postgres",
	"github.com/spf13/cobra":        "internal/app/cli",
}

func TestImportsRunOneWay(t *testing.T) {
	imports := readImports(t)
	for pkg := range imports {
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer; add it here and in docs/build/architecture.md", pkg)
		}
		for reached, chain := range imports.reach(pkg) {
			if layer := layerOf(pkg); layer >= 0 && layerOf(reached) > layer {
				t.Errorf("%s reaches a higher layer: %s", pkg, chain)
			}
		}
	}
}

func TestCodecsNeedOnlyTheStandardLibrary(t *testing.T) {
	imports := readImports(t)
	for _, pkg := range []string{"toon", "dense", "token", "token/o200k", "token/cl100k"} {
		for reached, chain := range imports.reach(pkg) {
			if host, _, _ := strings.Cut(reached, "/"); strings.Contains(host, ".") {
				t.Errorf("%s needs another module: %s", pkg, chain)
			}
		}
	}
}

// What a package's tests import ends up in the go.sum of every program that imports it.
func TestCodecsTestsNeedOnlyTheStandardLibrary(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-test", "-tags=peers", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}",
		"./toon", "./dense", "./token", "./token/o200k", "./token/cl100k")
	list.Dir = testenv.Root(t)
	modules, err := list.Output()
	if err != nil || len(modules) > 0 {
		t.Errorf("move the tests that need these into a nested module (%v):\n%s", err, modules)
	}
}

// Whatever shaping reaches is linked into every program that uses it.
func TestShapingLinksOnlyWhatItNeeds(t *testing.T) {
	reached := readImports(t).reach("shape")
	if reached["internal/cut/engine"] == "" {
		t.Fatal("the imports of shape were not read")
	}
	for _, unwanted := range []string{"internal/data/input", "internal/base/render", "net/http", "token/o200k"} {
		if chain := reached[unwanted]; chain != "" {
			t.Errorf("shape links %s: %s", unwanted, chain)
		}
	}
}

func TestDependenciesStayWithTheirOwners(t *testing.T) {
	for pkg, imported := range readImports(t) {
		for dependency, owner := range owners {
			uses := slices.ContainsFunc(imported, func(p string) bool { return within(p, dependency) })
			if uses && !within(pkg, owner) {
				t.Errorf("%s imports %s, which only %s may", pkg, dependency, owner)
			}
		}
	}
}

func TestCommandLinksNoCgoOrTestCode(t *testing.T) {
	reached := readImports(t).reach("cmd/tokpare")
	if reached["internal/data/tape"] == "" {
		t.Fatalf("the imports were not read: the command reaches only %v", slices.Sorted(maps.Keys(reached)))
	}
	for _, unwanted := range []string{"C", "testing"} {
		if chain := reached[unwanted]; chain != "" {
			t.Errorf("the command links %q: %s", unwanted, chain)
		}
	}
}

func within(pkg, tree string) bool {
	return pkg == tree || strings.HasPrefix(pkg, tree+"/")
}

// layerOf returns -1 for a package that is not listed.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool {
		return slices.ContainsFunc(layer, func(tree string) bool { return within(pkg, tree) })
	})
}

// importGraph holds what each package imports outside its tests. Our own
// packages are named by their directories.
type importGraph map[string][]string

// readImports parses the source rather than ask the go command, so that it
// sees the files of every operating system.
func readImports(t *testing.T) importGraph {
	root := os.DirFS(testenv.Root(t))
	graph := importGraph{}
	for _, name := range files(t) {
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
			continue
		}
		src, err := fs.ReadFile(root, name)
		if err != nil {
			t.Fatal(err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		if first, _, _ := strings.Cut(string(src), "\n"); constraint.IsGoBuild(first) && strings.HasSuffix(first, " ignore") {
			continue // a generator
		}
		for _, spec := range file.Imports {
			imported := strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module)
			graph[path.Dir(name)] = append(graph[path.Dir(name)], imported)
		}
	}
	return graph
}

// reach returns all that pkg depends on, each with the shortest chain to it.
func (g importGraph) reach(pkg string) map[string]string {
	chains := map[string]string{pkg: pkg}
	for queue := []string{pkg}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g[queue[0]] {
			if chains[next] == "" {
				chains[next] = chains[queue[0]] + " -> " + next
				queue = append(queue, next)
			}
		}
	}
	return chains
}

// files lists the checkout, without what git and builds leave in it.
func files(t *testing.T) []string {
	var names []string
	err := fs.WalkDir(os.DirFS(testenv.Root(t)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" || name == "dist" || name == "tokpare" || entry.Name() == "node_modules":
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
