package confine

import (
	"slices"
	"strings"
)

// All names here are in lower case, and are compared so: a disk may not tell cases apart.

// TemporaryPrefix begins the name of a file that Keyward is writing beside its place.
const TemporaryPrefix = ".keyward-"

// folded goes through capitals, since some disks take a long s for an s.
func folded(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// runLater are the files and folders whose content the owner's tools run without being told to.
func runLater() []string {
	return []string{
		".gitconfig", ".gitmodules", ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml",
		".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".envrc",
		".ripgreprc", ".vscode", ".idea", ".mcp.json", ".claude", ".codex", ".cursor", ".gemini",
	}
}

// steersGit are the entries of a git folder that name commands, or another folder that does.
func steersGit() []string {
	return []string{"config", "config.worktree", "hooks", "commondir", "gitdir"}
}

// sidecarEndings follow an agent file's name in those of the files that SQLite keeps beside it.
func sidecarEndings() []string { return []string{"-wal", "-shm", "-journal"} }

// exampleEndings mark a .env file that is meant to be read.
func exampleEndings() []string { return []string{".example", ".sample", ".template", ".dist"} }

// holdsPackages is true for the folders that installers delete and fill again. A package's own .env or .vscode is not the
// owner's, and could not be deleted if it were guarded.
func holdsPackages(name string) bool { return name == "node_modules" || name == "site-packages" }

// withoutSidecarEnding is the database that a path belongs to.
func withoutSidecarEnding(path string) string {
	for _, ending := range sidecarEndings() {
		if database, found := strings.CutSuffix(path, ending); found {
			return database
		}
	}
	return path
}

func isAgentFile(name string) bool { return strings.HasSuffix(withoutSidecarEnding(name), ".adf") }

func isEnvFile(name string) bool {
	rest, begins := strings.CutPrefix(name, ".env")
	if !begins {
		return strings.HasSuffix(name, ".env")
	}
	isExample := slices.ContainsFunc(exampleEndings(), func(ending string) bool { return strings.HasSuffix(rest, ending) })
	return !isExample && (rest == "" || strings.HasPrefix(rest, "rc") || strings.ContainsAny(rest[:1], ".-_~"))
}
