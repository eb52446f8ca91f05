package writes

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/source"
)

// A site is a call of one of the writers, or a function that is handed one of the transactions.
var (
	writers = regexp.MustCompile(`^(` + strings.Join([]string{
		`(os|\(\*os\.Root\))\.(WriteFile|Create|OpenFile|Rename|Remove|RemoveAll|Link|Symlink|Truncate|Chmod|CopyFS)`,
		`keyward/backend/internal/durable\.(Create|CreateWith|Replace|ReplaceLazily|Rename)`,
		`\(keyward/backend/keystore\.Store\)\.(Set|Delete)`,
		`github.com/zalando/go-keyring\.(Set|Delete)`,
		`\(keyward/backend/profile\.journal\[T\]\)\.(add|rewrite)`,
		`\(keyward/backend/workspace\.store\)\.save`,
	}, "|") + `)$`)
	transactions = regexp.MustCompile(`^\*keyward/backend/(adf\.Tx|adf\.Work|adf\.Replica|internal/custody\.Edit|profile\.Settings)$`)
)

type site struct {
	// function is as "backend/agent Agent.SetSecret", and place as "backend/agent/secrets.go:12:3".
	function, place string
	file            source.File
	// before and after are what to write around the bytes from start to end, for a process to record that it came here.
	start, end    int
	before, after string
}

func builtHere(file source.File) bool {
	return !strings.HasPrefix(file.Path, "desktop/") && Must(build.Default.MatchFile(filepath.Split(filepath.Join(Root(), file.Path))))
}

func findSites(t *testing.T) (sites []site) {
	typed := source.WithTypes(t, slices.DeleteFunc(source.Product(), func(file source.File) bool { return !builtHere(file) }))
	for _, file := range typed.Files {
		for _, declaration := range file.Decls {
			add := func(start, end token.Pos, before, after string) {
				at := typed.Positions.Position(start)
				place := fmt.Sprintf("%s:%d:%d", file.Path, at.Line, at.Column)
				sites = append(sites, site{
					function: filepath.Dir(file.Path) + " " + nameOf(declaration), place: place, file: file,
					start: at.Offset, end: typed.Positions.Position(end).Offset, before: fmt.Sprintf(before, place), after: after,
				})
			}
			body := func(of *ast.FuncType, block *ast.BlockStmt) {
				if takesTransaction(typed, of) {
					add(block.Lbrace+1, block.Lbrace+1, "reachedWrite(%q, 0);", "")
				}
			}
			for node := range ast.Preorder(declaration) {
				switch node := node.(type) {
				case *ast.FuncDecl:
					body(node.Type, node.Body)
				case *ast.FuncLit:
					body(node.Type, node.Body)
				case *ast.CallExpr:
					if writes(typed, node) {
						add(node.Fun.Pos(), node.Fun.End(), "reachedWrite(%q, ", ")")
					}
				}
			}
		}
	}
	return sites
}

func nameOf(declaration ast.Decl) string {
	function, ok := declaration.(*ast.FuncDecl)
	switch {
	case !ok:
		return "var"
	case function.Recv == nil:
		return function.Name.Name
	}
	return strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + function.Name.Name
}

func takesTransaction(typed source.Typed, function *ast.FuncType) bool {
	return slices.ContainsFunc(function.Params.List, func(parameter *ast.Field) bool {
		return transactions.MatchString(fmt.Sprint(typed.TypeOf(parameter.Type)))
	})
}

func writes(typed source.Typed, call *ast.CallExpr) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	function, ok := typed.Uses[selector.Sel].(*types.Func)
	if !ok || !writers.MatchString(function.Origin().FullName()) {
		return false
	}
	return function.Name() != "OpenFile" || !strings.Contains(types.ExprString(call.Args[1]), "O_RDONLY")
}
