package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"keyward/internal/testkit"
)

// Typed is some of the product's files, with what each name in them means.
type Typed struct {
	Files     []File
	Positions *token.FileSet
	*types.Info
}

// Package is the import path of the file's package.
func (f File) Package() string { return "keyward/" + path.Dir(f.Path) }

// WithTypes checks these files, each package's together.
func WithTypes(t testing.TB, files []File) Typed {
	t.Helper()
	typed := Typed{Positions: token.NewFileSet(), Info: &types.Info{
		Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{},
	}}
	packages := map[string][]*ast.File{}
	for _, file := range files {
		full := filepath.Join(testkit.Root(), file.Path)
		file.File = testkit.Must(parser.ParseFile(typed.Positions, full, nil, parser.SkipObjectResolution))
		typed.Files, packages[file.Package()] = append(typed.Files, file), append(packages[file.Package()], file.File)
	}
	// Files for two systems declare the same names, which is an error that does not matter here.
	checker := types.Config{Importer: Compiled(t, testkit.Root(), slices.Collect(maps.Keys(packages))...), Error: func(error) {}}
	for name, parsed := range packages {
		_, _ = checker.Check(name, typed.Positions, parsed, typed.Info)
	}
	return typed
}
