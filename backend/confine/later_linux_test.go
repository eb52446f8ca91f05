package confine_test

import (
	"os"
	"strings"
	"testing"

	"keyward/backend/confine"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestALinkThatOneRunLeavesShowsTheNextNothing(t *testing.T) {
	for name, prepare := range map[string]string{
		"git's ignore file, by a relative name": "git config --global core.excludesfile chosen",
		"git's ignore file, through a link":     `mkdir ~/.config/git; ln -s "$PWD/chosen" ~/.config/git/ignore`,
		"a program that the PATH links to":      `ln -s "$PWD/chosen" ~/bin/tool`,
		"a folder on the PATH":                  `rmdir ~/bin; ln -s "$PWD/bin" ~/bin`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.write("../private/bin/deploy", canary)
			s.outside("mkdir ~/bin; " + prepare)
			t.Setenv("PATH", s.home+"/bin:/usr/bin")
			s.run("ln -s ~/private/bin/deploy chosen; ln -s ~/private/bin bin")
			s.run(`refused "cat chosen"; refused "grep canary /run/keyward/gitignore"`)
		})
	}
}

func TestALinkThatTheOwnerReliesOnIsPutBack(t *testing.T) {
	s := newScene(t)
	s.write("../data/set", "given")
	s.write("../scout.adf", canary)
	s.write("inner/set", "given")
	s.write("shared/pre-commit", "")
	s.outside(`git init -q; mkdir tools; ln -s ../shared tools/hooks; git config core.hooksPath tools/hooks; ln -s ../data ../scout.adf .`)
	s.Readable = append(s.Readable, s.path("data"), s.path("inner"))
	_, notes := s.run(`
		rm data scout.adf; ln -s ~/.ssh data; ln -s ~/other.adf scout.adf; refused "mv inner moved"; refused "touch inner/new"
		mkdir -p planted/hooks; touch planted/hooks/pre-commit; mv tools old; ln -s planted tools`)
	s.same([]any{len(notes), s.has("tools/hooks/pre-commit"), s.outside("readlink data scout.adf")}, "[3 false ../data\n../scout.adf]")
}

func TestALinkThatAKilledReviewHadNotYetPutBackIsPutBack(t *testing.T) {
	s := newScene(t)
	s.write("../scout.adf", canary)
	s.outside("ln -s ../scout.adf .")
	_, notes := s.run("mv scout.adf scout.adf.from-sandbox")
	s.same([]any{len(notes), s.outside("readlink scout.adf")}, "[1 ../scout.adf]")
}

func TestKeywardInTheFolderCannotBeReplaced(t *testing.T) {
	s := newScene(t)
	OK(t, os.Chmod(Copy(t, Must(os.Executable()), s.path("keyward")), 0o755))
	child := NewChild("confined", s.Folder, "sh", "-c", "rm keyward; echo tried")
	child.Path = s.path("keyward")
	OK(t, child.Ready())
	child.Go()
	Must(child.Line())
	_, _ = child.Result()
	s.same(s.has("keyward"), true)
}

func TestAFolderThatItsOwnerClosedStaysClosed(t *testing.T) {
	s := newScene(t)
	s.write("closed/notes", "")
	s.outside("chmod 100 closed")
	defer s.outside("chmod 700 closed")
	s.run("true")
	s.same(s.outside("stat -c %a closed"), "100")
}

func TestDataBesideTheOwnersProgramsIsNotShown(t *testing.T) {
	s := newScene(t)
	t.Setenv("XDG_DATA_HOME", "")
	s.write("../disk/local/bin/python3", "#!/bin/sh")
	s.write("../disk/local/share/tool/token", canary)
	s.write("../disk/local/share/keyrings/login.keyring", canary)
	s.outside("ln -s disk/local ~/.local")
	t.Setenv("PATH", s.home+"/.local/bin:/usr/bin")
	s.run(`python3; refused "ls ~/disk/local/share/tool"`)

	s.Readable = append(s.Readable, s.home+"/.local/share")
	found, _ := s.run("grep -rl canary ~/disk")
	s.same(strings.TrimPrefix(found, s.home), "/disk/local/share/tool/token")
}

func TestAProfileAmongAToolchainIsNotShownForItsOwnFolder(t *testing.T) {
	s := newScene(t)
	s.write("../tools/bin/node", "#!/bin/sh")
	s.write("../tools/share/keyward/phrase", canary)
	s.write("../tools/share/keyward/workspace/file", "")
	t.Setenv("PATH", s.home+"/tools/bin:/usr/bin")
	s.Profile = s.home + "/tools/share/keyward"
	s.run(`refused "cat ~/tools/share/keyward/phrase"`)

	_, err := confine.Start(t.Context(), confine.Spec{
		Folder: s.Profile + "/workspace", Profile: s.Profile, Managed: true, Command: []string{"true"},
	})
	Fails(t, err, fault.Refused, "the profile, where your keys are")
}

func TestAConfigIsSetAsideAsItIsAndTakesNoMoreRoom(t *testing.T) {
	s := newScene(t)
	s.run("git init -q p; git -C p config core.pager less; chmod 600 p/.git/config; ln p/.git/config same")
	s.same(s.outside("stat -c %a p/.git/config.from-sandbox; test same -ef p/.git/config.from-sandbox && echo one"), "600\none")
}
