// Package sshd runs OpenSSH's server for one test: on loopback, with its own keys, config and account.
package sshd

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "keyward/internal/testkit"
)

// Host is the name under which the client's config knows the server.
const Host = "office"

// Server takes connections until its test ends.
type Server struct {
	// Home is the account's folder. Its shell reads .bashrc there, and has only /usr/bin and /bin on its path, after Home/bin.
	Home string
	// Path is a PATH whose ssh is the system's, with a config that has only Host.
	Path string
	// CutAfter, if it is above 0, breaks each connection once that many bytes have passed in either direction.
	CutAfter atomic.Int64

	folder string
}

// Start skips the test if the server or bubblewrap is missing.
func Start(t *testing.T) *Server {
	unpacked := filepath.Join(Root(), ".tools", "sshd")
	program, err := exec.LookPath(filepath.Join(unpacked, "usr", "sbin", "sshd"))
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/sshd"); err != nil {
			t.Skip("needs sshd, which `scripts/setup test` fetches")
		}
	}
	if exec.Command("bwrap", "--unshare-user", "--dev-bind", "/", "/", "true").Run() != nil {
		t.Skip("needs bubblewrap and user namespaces")
	}
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	s := &Server{folder: t.TempDir()}
	s.Home, s.Path = s.file("home"), s.file("client")+string(os.PathListSeparator)+os.Getenv("PATH")
	s.configure(t, unpacked, listener.Addr().(*net.TCPAddr).Port)
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() { s.serve(t, program, connection) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return s
}

func (s *Server) file(name string) string { return filepath.Join(s.folder, name) }

func (s *Server) configure(t *testing.T, unpacked string, port int) {
	for _, folder := range []string{"home/bin", "client"} {
		OK(t, os.MkdirAll(s.file(folder), 0o700))
	}
	for _, key := range []string{"host-key", "user-key"} {
		OK(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.file(key)).Run())
	}
	// From OpenSSH 9.8 on, the server is several programs.
	var parts string
	for option, name := range map[string]string{"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"} {
		if part, err := exec.LookPath(filepath.Join(unpacked, "usr", "lib", "openssh", name)); err == nil {
			parts += fmt.Sprintf("%s %q\n", option, part)
		}
	}
	fill := strings.NewReplacer("FOLDER", s.folder, "PORT", fmt.Sprint(port))
	for name, content := range map[string]string{
		"passwd":      "operator:x:4242:4242::FOLDER/home:/bin/bash\n",
		"known_hosts": "[127.0.0.1]:PORT " + string(Must(os.ReadFile(s.file("host-key.pub")))),
		"sshd_config": parts + `HostKey "FOLDER/host-key"
			AuthorizedKeysFile "FOLDER/user-key.pub"
			AuthenticationMethods publickey
			StrictModes no
			LogLevel ERROR
			SetEnv "PATH=FOLDER/home/bin:/usr/bin:/bin"`,
		"ssh_config": "Host " + Host + `
			HostName 127.0.0.1
			Port PORT
			User operator
			IdentityFile "FOLDER/user-key"
			IdentityAgent none
			UserKnownHostsFile "FOLDER/known_hosts"
			KexAlgorithms curve25519-sha256
			RequestTTY force
			Host * !` + Host + `
			ProxyCommand false`,
		"client/ssh": fmt.Sprintf("#!/bin/sh\nexec '%s' -F 'FOLDER/ssh_config' \"$@\"", Must(exec.LookPath("ssh"))),
	} {
		OK(t, os.WriteFile(s.file(name), []byte(fill.Replace(content)+"\n"), 0o600))
	}
	OK(t, os.Chmod(s.file("client/ssh"), 0o700)) //nolint:gosec // it is a program
}

// serve starts a server for one connection, as inetd does. The user namespace gives it an account with no change to the system's.
func (s *Server) serve(t *testing.T, program string, connection net.Conn) {
	defer func() { _ = connection.Close() }()
	server := exec.Command("bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "4242", "--gid", "4242",
		"--ro-bind", s.file("passwd"), "/etc/passwd", program, "-i", "-e", "-f", s.file("sshd_config"))
	in, out := Must(server.StdinPipe()), Must(server.StdoutPipe())
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Errorf("sshd did not start: %v", err)
		return
	}
	pass := func(to io.Writer, from io.Reader) {
		if limit := s.CutAfter.Load(); limit > 0 {
			from = io.LimitReader(from, limit)
		}
		_, _ = io.Copy(to, from)
		_, _, _ = connection.Close(), in.Close(), out.Close()
	}
	go pass(in, connection)
	pass(connection, out)
	_ = server.Wait()
}
