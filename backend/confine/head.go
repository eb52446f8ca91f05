package confine

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
)

// Head is where a checkout stands. Commit is empty if there is none, and Branch if it is on none.
type Head struct{ Branch, Commit string }

func (h Head) String() string {
	return fmt.Sprintf("%.10s on %.100s", h.Commit, cmp.Or(h.Branch, "no branch"))
}

// HeadOf runs no git, since a program may have written the checkout's settings.
func HeadOf(checkout string) (head Head) {
	own, common := gitFoldersOf(checkout)
	commit := strings.TrimSpace(string(readPlain(filepath.Join(own, "HEAD"), 4096)))
	if branch, named := strings.CutPrefix(commit, "ref: refs/heads/"); named && filepath.IsLocal(branch) {
		head.Branch = branch
		if commit = strings.TrimSpace(string(readPlain(filepath.Join(common, "refs", "heads", branch), 4096))); commit == "" {
			refs := string(readPlain(filepath.Join(common, "packed-refs"), 64<<20))
			if above, _, packed := strings.Cut(refs, " refs/heads/"+branch+"\n"); packed {
				commit = above[strings.LastIndexByte(above, '\n')+1:]
			}
		}
	}
	if id, err := hex.DecodeString(commit); err == nil && (len(id) == 20 || len(id) == 32) {
		head.Commit = commit
	}
	return head
}
