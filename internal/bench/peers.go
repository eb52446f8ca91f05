//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "keyward/internal/bench/floor"
	"keyward/internal/testkit"
)

// dotenvx is spared its services and the system's key stores.
func dotenvx(verb string, args ...string) []string {
	program := filepath.Join(testkit.NpmPackage("@dotenvx/dotenvx", "2.38.2"), ".bin", "dotenvx")
	return append([]string{program, verb, "--quiet", "--no-armor", "--no-native", "--no-1password", "--no-bitwarden"}, args...)
}

func (w *workshop) printing(want string, call ...string) task {
	return just(func() { require(string(Must(w.command(call[0], call[1:]...).Output())) == want, "print the secret") })
}

// benchPeers gives each program one encrypted secret, and its key in a plain file.
func benchPeers(w *workshop) {
	ours := w.printing(secretValue, w.build("keyward/cmd/keyward"), "secret", "get", w.newAgent().Path(), secretName)
	beside := func(rounds int, peer task, name string) {
		times := medians(rounds, ours, peer)
		reportUntargeted("Read one secret from a cold process", times[0], times[1], "for "+name)
	}

	Check(exec.Command("age-keygen", "-o", w.path("age.key")).Run())
	sealing := exec.Command("age", "-e", "-i", w.path("age.key"), "-o", w.path("secret.age"))
	sealing.Stdin = strings.NewReader(secretValue)
	Check(sealing.Run())
	beside(300, w.printing(secretValue, "age", "-d", "-i", w.path("age.key"), w.path("secret.age")), "`age -d`")

	Check(os.WriteFile(w.path(".env"), []byte("KEY="+secretValue+"\n"), 0o600))
	files := []string{"-f", w.path(".env"), "-fk", w.path(".env.keys")}
	encrypting := dotenvx("encrypt", files...)
	Check(exec.Command(encrypting[0], encrypting[1:]...).Run())
	require(!strings.Contains(string(Must(os.ReadFile(w.path(".env")))), secretValue), "have dotenvx encrypt")
	beside(30, w.printing(secretValue+"\n", dotenvx("get", append([]string{"KEY"}, files...)...)...), "`dotenvx get`")
}
