//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"

	"keyward/backend/agent"
	. "keyward/internal/bench/floor"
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
	last := secretValue + "-049\n"
	execAll := w.printing(last, keyward, "exec", many.Path(), "--all", "--", "printenv", "SERVICE_049_KEY")
	compare("`exec --all` with 50 secrets", 300, execAll, w.printing(secretValue, keyward, "secret", "get", one, secretName),
		"for the cold read of one", 1.3)

	writing := func(verb, argument string) task {
		return func() func() {
			command := w.command(keyward, "secret", verb, w.newAgent().Path(), argument)
			command.Stdin = strings.NewReader(secretValue)
			return func() { Check(command.Run()) }
		}
	}
	compare("Import 500 secrets", 100, writing("import", w.path("500.env")), writing("set", "SERVICE_KEY"), "for setting one", 3)

	peer := w.printing(last, dotenvx("run", "-f", w.path("50.env"), "--", "printenv", "SERVICE_049_KEY")...)
	compare("`exec --all` with 50 secrets", 30, execAll, peer, "for dotenvx's `run` on a plain `.env`", 0.1)
}
