package structure

import (
	"go/ast"
	"go/types"
	"slices"
	"testing"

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
	files, suspects := source.Product(), map[string]bool{}
	for _, file := range files {
		if len(keysIn(file.File)) > 0 {
			suspects[file.Package()] = true
		}
	}
	typed := source.WithTypes(t, slices.DeleteFunc(files, func(file source.File) bool { return !suspects[file.Package()] }))
	usesAtHome := 0
	for _, file := range typed.Files {
		for _, selector := range keysIn(file.File) {
			switch used := typed.Uses[selector.Sel]; {
			case used == nil:
				t.Errorf("%s: there is no telling whose Keys these are", typed.Positions.Position(selector.Pos()))
			case used.Type().String() != custody+".Keyring":
			case file.Package() == custody:
				usesAtHome++
			default:
				t.Errorf("%s uses a State's Keys, which are for custody alone", typed.Positions.Position(selector.Pos()))
			}
		}
	}
	if usesAtHome == 0 {
		t.Error("nothing uses State.Keys any more, so this rule needs the new name")
	}
}
