// Package source reads the backend's code, for tests of a rule that must hold everywhere.
package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"keyward/internal/testkit"
)

// File is a parsed Go file of the product.
type File struct {
	*ast.File
	// Path is relative to the repository, with forward slashes.
	Path string
}

// Backend is the code that every front end shares, without its tests.
func Backend() []File { return under("backend", "internal") }

// Product is that, and the front ends.
func Product() []File { return under("backend", "internal", "app", "cmd", "desktop") }

func under(tops ...string) (files []File) {
	for _, top := range tops {
		_ = filepath.WalkDir(filepath.Join(testkit.Root(), top), func(path string, entry fs.DirEntry, err error) error {
			relative := filepath.ToSlash(testkit.Must(filepath.Rel(testkit.Root(), testkit.Must(path, err))))
			switch {
			case entry.Name() == "testdata", relative == "internal/testkit", relative == "internal/bench", relative == "internal/faults":
				return fs.SkipDir
			case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
				files = append(files, File{
					testkit.Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)), relative,
				})
			}
			return nil
		})
	}
	return files
}

// Literals are the strings written anywhere in a piece of code.
func Literals(code ast.Node) (texts []string) {
	for node := range ast.Preorder(code) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			texts = append(texts, testkit.Must(strconv.Unquote(literal.Value)))
		}
	}
	return texts
}

// Calls are the arguments of each call of a method of that name.
func (f File) Calls(method string) (calls [][]ast.Expr) {
	for node := range ast.Preorder(f.File) {
		if call, ok := node.(*ast.CallExpr); ok {
			if selector, ok := call.Fun.(*ast.SelectorExpr); ok && selector.Sel.Name == method {
				calls = append(calls, call.Args)
			}
		}
	}
	return calls
}

// valuesOf is a literal, or those that the file gives to a name. It is one empty string if there is no telling.
func (f File) valuesOf(expression ast.Expr) (values []string) {
	name, isName := expression.(*ast.Ident)
	if !isName {
		return []string{strings.Join(Literals(expression), "")}
	}
	given := func(to, value ast.Expr) {
		if to, ok := to.(*ast.Ident); ok && to.Name == name.Name {
			values = append(values, Literals(value)...)
		}
	}
	for node := range ast.Preorder(f.File) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, value := range node.Rhs {
				given(node.Lhs[i], value)
			}
		case *ast.ValueSpec:
			for i, value := range node.Values {
				given(node.Names[i], value)
			}
		}
	}
	if values == nil {
		return []string{""}
	}
	return values
}

// Cure is a fault.Cure as the source has it.
type Cure struct {
	File, Action string
	// Arguments are those that are written out.
	Arguments []string
}

// Cures are all that the backend can give.
func Cures() (cures []Cure) {
	for _, file := range Backend() {
		if file.Name.Name == "fault" {
			continue
		}
		add := func(action ast.Expr, rest ...ast.Expr) {
			var arguments []string
			for _, argument := range rest {
				arguments = append(arguments, Literals(argument)...)
			}
			for _, value := range file.valuesOf(action) {
				cures = append(cures, Cure{file.Path, value, arguments})
			}
		}
		for _, arguments := range file.Calls("WithCure") {
			add(arguments[1], arguments[2:]...)
		}
		for node := range ast.Preorder(file.File) {
			if action := cureAction(node); action != nil {
				add(action)
			}
		}
	}
	return cures
}

// cureAction is nil unless the node is a fault.Cure written as a literal.
func cureAction(node ast.Node) ast.Expr {
	literal, ok := node.(*ast.CompositeLit)
	if !ok || literal.Type == nil || types.ExprString(literal.Type) != "fault.Cure" {
		return nil
	}
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(field.Key) == "Action" {
			return field.Value
		}
	}
	return nil
}
