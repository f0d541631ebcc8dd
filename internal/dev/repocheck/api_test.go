package repocheck

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

var update = flag.Bool("update", false, "add new names to testdata/api.txt")

func TestGoAPIIsAsPromised(t *testing.T) {
	var offered []string
	for _, name := range files(t) {
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "internal/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testenv.Root(t), name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if file.Name.Name == "main" || !ast.FileExports(file) {
			continue
		}
		for _, decl := range file.Decls {
			for _, line := range describeDecl(decl) {
				offered = append(offered, path.Dir(name)+": "+line)
			}
		}
	}
	testenv.CheckPromises(t, "testdata/api.txt", offered, *update)
}

func describeDecl(decl ast.Decl) (lines []string) {
	if fn, ok := decl.(*ast.FuncDecl); ok {
		return describeFunc(fn)
	}
	group := decl.(*ast.GenDecl)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			lines = append(lines, describeType(spec)...)
		case *ast.ValueSpec:
			for i, name := range spec.Names {
				line := group.Tok.String() + " " + name.Name
				if spec.Type != nil {
					line += " " + types.ExprString(spec.Type)
				}
				if group.Tok == token.CONST && i < len(spec.Values) {
					line += " = " + types.ExprString(spec.Values[i])
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func describeFunc(fn *ast.FuncDecl) []string {
	line := "func "
	if fn.Recv != nil {
		if !token.IsExported(strings.TrimPrefix(typeList(fn.Recv), "*")) {
			return nil
		}
		line += "(" + typeList(fn.Recv) + ") "
	}
	line += fn.Name.Name
	if fn.Type.TypeParams != nil {
		line += "[" + typeList(fn.Type.TypeParams) + "]"
	}
	return []string{line + "(" + typeList(fn.Type.Params) + ") (" + typeList(fn.Type.Results) + ")"}
}

// describeType leaves out what a type is made of unless a caller can depend on that.
func describeType(spec *ast.TypeSpec) []string {
	lines := []string{"type " + spec.Name.Name}
	switch underlying := spec.Type.(type) {
	case *ast.Ident:
		lines[0] += " " + underlying.Name
	case *ast.InterfaceType:
		// A method can no more be added than removed, so all are on one line.
		var methods []string
		for _, method := range underlying.Methods.List {
			methods = append(methods, describeFunc(&ast.FuncDecl{Name: method.Names[0], Type: method.Type.(*ast.FuncType)})...)
		}
		lines[0] += " interface { " + strings.Join(methods, "; ") + " }"
	case *ast.StructType:
		for _, field := range underlying.Fields.List {
			for _, name := range field.Names {
				lines = append(lines, "field "+spec.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
			}
		}
	}
	return lines
}

// typeList leaves out the names, which may change.
func typeList(fields *ast.FieldList) string {
	var list []string
	if fields != nil {
		for _, field := range fields.List {
			for range max(1, len(field.Names)) {
				list = append(list, types.ExprString(field.Type))
			}
		}
	}
	return strings.Join(list, ", ")
}
