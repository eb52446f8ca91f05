package structure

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

	. "keyward/internal/testkit"
	"keyward/internal/testkit/source"
)

// keysIn are the places where a file selects something called Keys.
func keysIn(file *ast.File) (found []*ast.SelectorExpr) {
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == "Keys" && types.ExprString(selector.X) != "maps" {
			found = append(found, selector)
		}
	}
	return found
}

// Many types have a field of that name, so this rule goes by the type and not by the spelling.
func TestOnlyCustodyTouchesAStatesKeys(t *testing.T) {
	const custody = "keyward/backend/internal/custody"
	paths, suspects := map[string][]string{}, map[string]bool{}
	for _, file := range source.Product() {
		name := "keyward/" + path.Dir(file.Path)
		if paths[name] = append(paths[name], file.Path); len(keysIn(file.File)) > 0 {
			suspects[name] = true
		}
	}
	// Files for two systems declare the same names, which is an error that does not matter here.
	checker := types.Config{Importer: source.Compiled(t, Root(), slices.Collect(maps.Keys(suspects))...), Error: func(error) {}}
	usesAtHome := 0
	for name := range suspects {
		positions, info := token.NewFileSet(), &types.Info{Uses: map[*ast.Ident]types.Object{}}
		var files []*ast.File
		for _, path := range paths[name] {
			files = append(files, Must(parser.ParseFile(positions, filepath.Join(Root(), path), nil, parser.SkipObjectResolution)))
		}
		_, _ = checker.Check(name, positions, files, info)
		for _, file := range files {
			for _, selector := range keysIn(file) {
				switch used := info.Uses[selector.Sel]; {
				case used == nil:
					t.Errorf("%s: there is no telling whose Keys these are", positions.Position(selector.Pos()))
				case used.Type().String() != custody+".Keyring":
				case name == custody:
					usesAtHome++
				default:
					t.Errorf("%s uses a State's Keys, which are for custody alone", positions.Position(selector.Pos()))
				}
			}
		}
	}
	if usesAtHome == 0 {
		t.Error("nothing uses State.Keys any more, so this rule needs the new name")
	}
}
