//go:build linux

package main

import (
	"crypto/ecdh"
	"crypto/x509"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fleet"
	"keyward/backend/keystore"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/bench/floor"
)

const secretName, secretValue = "provider:openai:apiKey", "sk-0123456789abcdefghijklmnopqrstuvwxyz"

// workshop is a throwaway folder with a profile whose keys are in a plain file.
type workshop struct {
	folder string
	home   *profile.Profile
	// key is the install's, for the floor.
	key   *ecdh.PrivateKey
	files int
}

func newWorkshop() *workshop {
	w := &workshop{folder: Must(os.MkdirTemp("", "keyward-bench-"))}
	Check(os.Setenv(keystore.ChoiceVariable, string(keystore.PlainFile)))
	w.home = profile.At(w.path("home"), keystore.ThisHost())
	install, _, err := w.home.EnsureInstall()
	Check(err)
	w.key = Must(x509.ParsePKCS8PrivateKey(Must(install.Runtime()).Encryption.RevealPKCS8())).(*ecdh.PrivateKey)
	Check(os.Mkdir(w.path("agents"), 0o700))
	return w
}

func (w *workshop) path(name string) string { return filepath.Join(w.folder, name) }

func (w *workshop) me() *profile.Install { return Must(w.home.Install()) }

func (w *workshop) nextFile() string {
	w.files++
	return w.path(fmt.Sprintf("agents/agent-%05d.adf", w.files))
}

func (w *workshop) newAgent() *agent.Agent {
	created := Must(agent.Create(w.me(), w.nextFile(), ""))
	Check(created.SetSecret(secretName, secret.Hide(secretValue)))
	return created
}

// copyOf waits for the disk, so that a timed commit does not pay for the copy.
func (w *workshop) copyOf(path string) string {
	file := Must(os.Create(w.nextFile()))
	Must(file.Write(Must(os.ReadFile(path))))
	Check(file.Sync())
	Check(file.Close())
	return file.Name()
}

// newFleet dates its files back, since the index distrusts a file that changed a moment ago.
func (w *workshop) newFleet(agents int) *fleet.Fleet {
	for range agents {
		w.newAgent()
	}
	Each(w.path("agents"), func(path string) { Check(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))) })
	syscall.Sync()
	Must(fleet.Of(w.home).Track(w.path("agents")))
	return fleet.Of(w.home)
}

// build compiles a program as a release is compiled, and installs it. Straight from
// the linker it lies in larger cache pages, and more of it counts as resident.
func (w *workshop) build(source string, flags ...string) string {
	program := w.path(filepath.Base(source) + ".bin")
	build := exec.Command("go",
		append(append([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", program + ".linked"}, flags...), source)...)
	if build.Stderr = os.Stderr; len(flags) == 0 {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	Check(build.Run())
	Check(exec.Command("install", program+".linked", program).Run())
	return program
}

func (w *workshop) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), profile.HomeVariable+"="+w.home.Home)
	return command
}

func require(holds bool, what string) {
	if !holds {
		panic("the benchmark did not " + what)
	}
}
