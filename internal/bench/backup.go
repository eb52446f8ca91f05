//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"filippo.io/age"

	. "keyward/internal/bench/floor"
)

func benchBackup(w *workshop) {
	w.newFleet(1000)
	keyward, out := w.build("keyward/cmd/keyward"), w.path("backup.tar.age")
	writing := func(program string, args ...string) task {
		return func() func() {
			Check(os.RemoveAll(out))
			return func() { Check(w.command(program, args...).Run()) }
		}
	}
	recipient := Must(age.GenerateX25519Identity()).Recipient().String()
	// Keyward waits for the disk, so the floor does too.
	piped := writing("sh", "-c", `tar -C "$0" -cf - agents home | age -r "$1" -o "$2" && sync "$2"`, w.folder, recipient, out)
	compare("Back up 1,000 agents", 7, writing(keyward, "backup", "create", out), piped, "tar piped to age", 2)

	megabytes := func() float64 {
		writing("time", "-f", "%M", "-o", w.path("peak"), keyward, "backup", "create", out)()()
		return Must(strconv.ParseFloat(strings.TrimSpace(string(Must(os.ReadFile(w.path("peak"))))), 64)) / 1024
	}
	usual := megabytes()
	Check(os.Truncate(w.newAgent().Path(), 1<<30))
	large := megabytes()
	require(Must(os.Stat(out)).Size() > 1<<30, "back up the large agent")
	report("Its peak memory, with a 1 GiB agent too", fmt.Sprintf("%.0f MiB", large), fmt.Sprintf("%.0f MiB without", usual),
		large/usual, "64 MiB", large <= 64)
}
