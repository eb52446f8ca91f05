//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"keyward/backend/agent"
	. "keyward/internal/bench/floor"
	"keyward/internal/testkit"
)

func envFile(names int) []byte {
	var file []byte
	for i := range names {
		file = fmt.Appendf(file, "SERVICE_%03d_KEY=%s-%03d\n", i, secretValue, i)
	}
	return file
}

func benchKeys(w *workshop) {
	keyward, one, many := w.build("keyward/cmd/keyward"), w.newAgent().Path(), Must(agent.Create(w.me(), w.nextFile(), ""))
	Must(many.Import(envFile(50), agent.ImportOptions{}))
	Check(os.WriteFile(w.path("50.env"), envFile(50), 0o600))
	Check(os.WriteFile(w.path("500.env"), envFile(500), 0o600))
	printing := func(want, program string, args ...string) task {
		return just(func() { require(string(Must(w.command(program, args...).Output())) == want, "print the secret") })
	}
	last := secretValue + "-049\n"
	execAll := printing(last, keyward, "exec", many.Path(), "--all", "--", "printenv", "SERVICE_049_KEY")
	compare("`exec --all` with 50 secrets", 300, execAll, printing(secretValue, keyward, "secret", "get", one, secretName),
		"for the cold read of one", 1.3)

	writing := func(verb, argument string) task {
		return func() func() {
			command := w.command(keyward, "secret", verb, w.newAgent().Path(), argument)
			command.Stdin = strings.NewReader(secretValue)
			return func() { Check(command.Run()) }
		}
	}
	compare("Import 500 secrets", 100, writing("import", w.path("500.env")), writing("set", "SERVICE_KEY"), "for setting one", 3)

	peer := filepath.Join(testkit.NpmPackage("@dotenvx/dotenvx", "2.38.2"), ".bin", "dotenvx")
	// It is spared its services and key stores, and has nothing to decrypt.
	dotenvx := printing(last, peer,
		"run", "--quiet", "--no-armor", "--no-native", "--no-1password",
		"--no-bitwarden", "-f", w.path("50.env"), "--", "printenv", "SERVICE_049_KEY")
	compare("`exec --all` with 50 secrets", 30, execAll, dotenvx, "for dotenvx's `run` on a plain `.env`", 0.1)
}
