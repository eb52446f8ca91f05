package released

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

// checkNames covers the packages that other programs may import, and those whose types they expose.
func checkNames(t *testing.T, tree string) {
	module := func(top string) string {
		return strings.Fields(string(Must(os.ReadFile(filepath.Join(top, "go.mod")))))[1]
	}
	if module(Root()) != module(tree) {
		t.Errorf("the module was %s", module(tree))
	}
	const names = "identity envelope attest claim agent fleet profile adf message fault jsonv secret keystore private reach receipt"
	for name := range strings.FieldsSeq(names) {
		now := exportedNames(filepath.Join(Root(), "backend", name))
		for exported, was := range exportedNames(filepath.Join(tree, "backend", name)) {
			if is, kept := now[exported]; !kept || is != was {
				t.Errorf("%s.%s was %q, and is now %q", name, exported, was, is)
			}
		}
	}
}

// exportedNames gives each with its type, where the source writes one.
func exportedNames(folder string) map[string]string {
	names := map[string]string{}
	note := func(owner string, name *ast.Ident, kind ast.Expr) {
		if name.IsExported() && (owner == "" || ast.IsExported(owner)) {
			names[strings.TrimPrefix(owner+"."+name.Name, ".")] = typeText(kind)
		}
	}
	for _, path := range Must(filepath.Glob(filepath.Join(folder, "*.go"))) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for node := range ast.Preorder(topLevel(path)) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				owner := ""
				if node.Recv != nil {
					owner = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")
				}
				note(owner, node.Name, node.Type)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					note("", name, nil)
				}
			case *ast.TypeSpec:
				fields, isStruct := node.Type.(*ast.StructType)
				if !isStruct {
					note("", node.Name, node.Type)
					continue
				}
				note("", node.Name, nil)
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						note(node.Name.Name, name, field.Type)
						if field.Tag != nil && name.IsExported() && node.Name.IsExported() {
							inJSON, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
							names[node.Name.Name+"."+name.Name+" in JSON"] = inJSON
						}
					}
				}
			}
		}
	}
	return names
}

// topLevel is a file without the bodies of its functions.
func topLevel(path string) *ast.File {
	file := Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
	return file
}

// typeText leaves out the names of a function's parameters, which no caller depends on.
func typeText(kind ast.Expr) (text string) {
	function, isFunction := kind.(*ast.FuncType)
	switch {
	case kind == nil:
		return ""
	case !isFunction:
		return types.ExprString(kind)
	}
	for _, list := range []*ast.FieldList{function.Params, function.Results} {
		if text += "; "; list != nil {
			for _, field := range list.List {
				text += strings.Repeat(typeText(field.Type)+" ", max(len(field.Names), 1))
			}
		}
	}
	return text
}
