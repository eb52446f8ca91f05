// Package confine runs a program in the system's sandbox: it can change one folder, read the system and the toolchains, and
// reach nothing else. Where there is no sandbox, Start fails, and the program does not run.
//
// Call Start, and always Wait. A program that links this package needs no set-up: its copies that serve a sandbox never reach main.
package confine

import (
	"context"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
)

// Spec says what to run, and within which bounds.
type Spec struct {
	// Command is looked up inside the sandbox.
	Command []string
	// Environment is added to PATH, HOME, the language and the terminal's type. Nothing else is inherited.
	Environment []string

	// Folder is the one place that the program can change. It has the same path inside.
	Folder string
	// ReadOnly takes away even that.
	ReadOnly bool
	// Dir is where the program starts, if that is inside Folder. Otherwise it starts in Folder.
	Dir string
	// Readable are further files and folders to read.
	Readable []string
	// Writable are further folders to change, guarded as Folder is.
	Writable []string
	// Granted says that Folder, Readable and Writable had no links when the owner chose them. One that has a link now is refused.
	Granted bool
	// Cache is a folder that Keyward made for this program alone, and that nothing outside a sandbox runs. It is not guarded.
	Cache string
	// Path is the PATH whose toolchains are shown, if that is not this process's.
	Path string
	// Profile is the folder with the owner's keys. A Folder that holds it is refused.
	Profile string
	// Managed says that Keyward made Folder for this, inside Profile. Nothing else of the profile is shown.
	Managed bool
	// Hidden are files to hide wherever they are, beyond those that are known by their names.
	Hidden []string
	// Protected are files that it may not change, if they lie where it could.
	Protected []string

	// A stream that is nil is Terminal, or else empty. The program gets only pipes, never these themselves.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal is the program's side of a pseudo-terminal that was made for it. It must never be the owner's own.
	Terminal *os.File

	Limits Limits
	// Proxy is the only way out. With none there is no network.
	Proxy *Proxy

	// Starting, if set, is called when the folder has been searched, which can take a while, and before the program runs.
	Starting func()
}

// Proxy serves the connections that a program makes. Its listeners are closed when the program ends.
type Proxy struct {
	// Serve gets the connections of clients that obey the proxy variables.
	Serve func(net.Listener)
	// ServeDirect gets those of other clients to Hosts. They carry no CONNECT.
	ServeDirect func(listener net.Listener, port uint16)
	Hosts       []Host
	// Sought hears of each other name that such a client looks up, in vain.
	Sought func(name string)
	// Bundle holds the certificates to trust, as PEM.
	Bundle []byte
	// Environment gives the variables that name the proxy's address and the bundle's path.
	Environment func(address, bundle string) []string
}

// Host is a name or an IP address, with a port.
type Host struct {
	Name string
	Port uint16
}

// PrivateProxy says that only the program can reach a Proxy's listeners. Elsewhere the proxy must ask for a password.
const PrivateProxy = runtime.GOOS == "linux"

// Result is how a program ended.
type Result struct {
	Status syscall.WaitStatus
	// Exceeded is the limit that ended it, if one did.
	Exceeded Limit
	// Notes tell the owner what was done about files that the program left, or that could not be checked.
	Notes []string
	// ClosedPort says that a connection inside found nobody listening.
	ClosedPort bool
}

// Probe starts an empty sandbox. Its error says what this computer lacks.
func Probe(ctx context.Context) error {
	folder, remove, err := durable.Scratch()
	if err != nil {
		return fault.New(fault.Failed, "cannot make a folder to try the sandbox in: %w", err)
	}
	defer remove()
	process, err := Start(ctx, Spec{Command: []string{"true"}, Folder: folder, ReadOnly: true})
	if err != nil {
		return err
	}
	_, err = process.Wait()
	return err
}

func unavailable(format string, args ...any) *fault.Error {
	return fault.New(fault.Refused, "the sandbox cannot start, so nothing was run: "+format, args...)
}
