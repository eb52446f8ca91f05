package confine_test

import (
	"strings"
	"testing"
)

const stoppedRebase = `
	for n in 1 2; do echo $n > $n.c; git add $n.c; git commit -qm $n; done
	GIT_SEQUENCE_EDITOR="sed -i 1s/pick/edit/" git rebase -qi HEAD~2 2>&1`

func TestAnUnfinishedRebaseRunsNothingOutside(t *testing.T) {
	s := newCheckout(t)
	_, notes := s.run(stoppedRebase + `
		cd .git; printf ' \tx touch ran\n' >> rebase-merge/git-rebase-todo; echo planted > rebase-merge/strategy; chmod 400 rebase-merge
		mkdir rebase-apply sequencer; echo "'--unsafe-paths'" > rebase-apply/apply-opt
		echo 'exec touch ran' > sequencer/todo; printf '[options]\nStrategy = planted\n' > sequencer/opts`)
	var reported []string
	for _, note := range notes {
		name, _, _ := strings.Cut(note, " appeared during the run, and was renamed")
		reported = append(reported, strings.TrimPrefix(name, ".git/"))
	}
	s.same(reported, "[rebase-apply/apply-opt rebase-merge/git-rebase-todo rebase-merge/strategy sequencer/opts sequencer/todo]")
	s.outside("rm -r .git/rebase-apply .git/sequencer; git rebase --continue || git rebase --abort")
	s.same([]any{s.has("ran"), s.outside("git log --format=%s main | xargs; git branch --show-current")}, "[false 2 1 first\nmain]")
}

func TestAPlainRebaseAndTheOwnersOwnCanBeContinued(t *testing.T) {
	s := newCheckout(t)
	_, notes := s.run(stoppedRebase)
	s.same(notes, "[]")
	s.outside("echo 'exec touch ran' >> .git/rebase-merge/git-rebase-todo")
	_, notes = s.run("git status")
	s.outside("git rebase --continue")
	s.same([]any{notes, s.has("ran"), s.has("2.c")}, "[[] true true]")
}
