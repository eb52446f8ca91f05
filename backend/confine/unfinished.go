package confine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxOrders bounds what is read of one of the ordersToGit. A larger one is set aside.
const maxOrders = 16 << 20

// ordersToGit are the files that git obeys when the owner continues a rebase, a cherry-pick, a revert or an am.
// They cannot be frozen, since the program's own git writes them.
func ordersToGit(gitFolders []string) (paths []string) {
	for _, folder := range gitFolders {
		for _, name := range []string{
			"rebase-merge/git-rebase-todo", "rebase-merge/strategy", "rebase-apply/strategy", "rebase-apply/apply-opt",
			"sequencer/todo", "sequencer/opts",
		} {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func readOrders(path string) (orders string, isWhole bool) {
	info, err := os.Lstat(path)
	content := readPlain(path, maxOrders)
	return string(content), err == nil && info.Mode().IsRegular() && info.Size() == int64(len(content))
}

func digestOf(orders string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(orders))) }

// recordOrders lets the review leave alone what the owner had begun.
func (g *guards) recordOrders() {
	g.Orders = map[string]string{}
	for _, path := range ordersToGit(g.GitFolders) {
		if orders, isWhole := readOrders(path); isWhole {
			g.Orders[path] = digestOf(orders)
		}
	}
}

func (g *guards) areHarmlessOrders(path string) bool {
	orders, isWhole := readOrders(path)
	if !isWhole || g.Orders[path] == digestOf(orders) {
		return isWhole
	}
	switch filepath.Base(path) {
	case "strategy": // any other is a program's name
		return orders == "ort\n" || orders == "recursive\n"
	case "opts":
		return !strings.Contains(folded(orders), "strategy")
	case "apply-opt": // some of these write outside the checkout
		return strings.TrimSpace(orders) == ""
	}
	steps := strings.Fields("pick p revert reword r edit e squash s fixup f drop d break b label l reset t merge m update-ref u noop")
	for line := range strings.Lines(orders) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' && !slices.Contains(steps, words[0]) {
			return false
		}
	}
	return true
}
