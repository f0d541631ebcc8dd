package repocheck

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// pages build reports, which may advise a command, though their errors may not.
var pages = []string{
	"internal/base/render",          // CSS variables look like flags
	"internal/cut/engine/notice.go", // it gives an agent the command for the rest
	"internal/measure/compare",
	"internal/measure/traffic",
	"internal/prove/experiment/forecast.go",
	"internal/prove/scorecard",
	"internal/relay/clients", // it writes our command lines into clients' settings
}

// foreignFlags belong to other programs.
var foreignFlags = []string{"--chat-template", "--patch", "--to-stdout"}

func TestErrorsBelowAppNameNoFlag(t *testing.T) {
	flag := regexp.MustCompile(`\B--[a-z][a-z-]*`)
	for _, name := range files(t) {
		layer := layerOf(path.Dir(name))
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") ||
			layer < 0 || layer >= layerOf("internal/app") {
			continue
		}
		isPage := slices.ContainsFunc(pages, func(tree string) bool { return within(name, tree) })
		ast.PreorderStack(parseSource(t, name), nil, func(n ast.Node, stack []ast.Node) bool {
			if text, ok := n.(*ast.BasicLit); ok && (!isPage || slices.ContainsFunc(stack, makesError)) {
				for _, found := range flag.FindAllString(text.Value, -1) {
					if !slices.Contains(foreignFlags, found) {
						t.Errorf("%s names %s; pass a remedy.Setting to remedy.Errorf instead", name, found)
					}
				}
			}
			return true
		})
	}
}

func TestEverySettingHasAFlag(t *testing.T) {
	for n := range ast.Preorder(parseSource(t, "internal/base/remedy/settings.go")) {
		if text, ok := n.(*ast.BasicLit); ok {
			if setting, _ := strconv.Unquote(text.Value); wording.Flags[remedy.Setting(setting)] == "" {
				t.Errorf("wording.Flags has no flag for %s", text.Value)
			}
		}
	}
}

func makesError(n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	function, ok := call.Fun.(*ast.SelectorExpr)
	return ok && (function.Sel.Name == "Errorf" || function.Sel.Name == "New")
}

func parseSource(t *testing.T, name string) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testenv.Root(t), name), nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}
