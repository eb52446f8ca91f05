package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/front"
)

// isolated is a host with a network of its own, which ends with the process whose id is returned.
func isolated(t *testing.T) (_ host, pid string) {
	holder := exec.Command("cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	input := Must(holder.StdinPipe())
	if err := holder.Start(); err != nil {
		t.Skipf("cannot make a network namespace, which takes root: %v", err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = holder.Wait()
	})
	h, pid := newHost(t), strconv.Itoa(holder.Process.Pid)
	h.through = []string{"nsenter", "--net", "--target", pid}
	return h, pid
}

func (h host) ip(commands ...string) {
	command := exec.Command(h.through[0], slices.Concat(h.through[1:], []string{"ip", "-batch", "-"})...)
	command.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	if output, err := command.CombinedOutput(); strings.Contains(string(output), "Unknown device type") {
		h.Skip("this kernel has no veth devices")
	} else if err != nil {
		h.Fatalf("ip: %v\n%s", err, output)
	}
}

func TestTwoHostsReplyToEachOther(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"ip", "nsenter"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s, which `scripts/setup test` installs", program)
		}
	}
	alice, _ := isolated(t)
	bob, bobsNetwork := isolated(t)
	alice.ip("link add wire type veth peer name wire netns " + bobsNetwork)
	var daemons []*served
	for i, h := range []host{alice, bob} {
		h.ip("link set lo up", fmt.Sprintf("address add 10.77.0.%d/24 dev wire", i+1), "link set wire up")
		h.run("", "new", "agent.adf")
		h.run("", "config", "set", "agent.adf", "messaging.visibility", `"lan"`)
		h.run("", "config", "set", "agent.adf", "security.level", "2")
		// Neither has the default port, so a guessed address reaches nobody.
		daemons = append(daemons, h.serve("agent.adf", "--listen", fmt.Sprintf("0.0.0.0:800%d", i+1)))
	}
	newest := func(h host, text, replyAddress string) (id string) {
		t.Helper()
		got := h.json("inbox", "agent.adf", "--limit", "1").Items()[0]
		if got.Get("content").Str() != text || got.Get("address").Str() != replyAddress || !got.Get("verified").Truthy() ||
			!got.Get("encrypted").Truthy() {
			t.Fatalf("want %q from %s, got %s", text, replyAddress, got.JSON())
		}
		return got.Get("id").Str()
	}
	const atAlice, atBob = "http://10.77.0.1:8001/agents/agent/inbox", "http://10.77.0.2:8002/agents/agent/inbox"
	alice.run("Lunch?", "send", "agent.adf", "--address", "10.77.0.2:8002/agents/agent/card")
	bob.run("Where?", "send", "agent.adf", "--reply="+newest(bob, "Lunch?", atAlice))
	asked := newest(alice, "Where?", atBob)
	alice.run("Downstairs.", "send", "agent.adf", "--reply="+asked)
	newest(bob, "Downstairs.", atAlice)

	// A daemon that was killed had no chance to say that it is gone.
	OK(t, daemons[0].process.Process.Kill())
	_ = daemons[0].process.Wait()
	alice.run("I am off.", "send", "agent.adf", "--reply="+asked)
	newest(bob, "I am off.", "")
	daemons[1].stop()
}

func TestTheRelayWorksThroughTLSAndThroughNginx(t *testing.T) {
	t.Parallel()
	const gatewayKey = "q0D7mXw1Zk9+Lr4TbV2sYh8e"
	owner, server := newHost(t), newHost(t)
	for name, content := range map[string]string{
		"passphrase": "the agent's passphrase", "relay": "the relay's passphrase", "key": gatewayKey,
	} {
		OK(t, os.WriteFile(owner.path(name), []byte(content), 0o600))
	}
	owner.run("", "daemons", "trust", server.run("", "daemons", "key"), "--yes")
	owner.run("", "new", "scout.adf")
	owner.run(gatewayKey, "secret", "set", "scout.adf", "friends")
	owner.run("", "private", "on", "scout.adf", "--password-file", "passphrase", "--yes")
	owner.run("", "private", "relay", "scout.adf", "--password-file", "passphrase", "--new-password-file", "relay")
	owner.deliver("scout.adf", server)
	did := owner.json("identity", "show").Get("owner_did").Str()
	serving := []string{"scout.adf", "--owner", did, "--gateway-agent", "scout.adf", "--gateway-secret", "friends"}
	connect := func(t *testing.T, daemon *served, certificates string, address ...string) *exec.Cmd {
		relay := owner.command(append([]string{"relay", "--password-file", "relay", "--gateway-key-file", "key"}, address...)...)
		relay.Env, relay.Stderr = append(relay.Env, "SSL_CERT_FILE="+filepath.Join(certificates, "fullchain.pem")), t.Output()
		OK(t, relay.Start())
		t.Cleanup(func() {
			_ = relay.Process.Kill()
			_ = relay.Wait()
		})
		daemon.logged("a relay unlocked a private agent")
		return relay
	}

	t.Run("TLS", func(t *testing.T) {
		certificates := t.TempDir()
		files, _ := front.Certify(t, certificates)
		daemon := host{T: t, folder: server.folder}.serve(append(serving, "--tls-cert", files.TLSCert, "--tls-key", files.TLSKey)...)
		OK(t, connect(t, daemon, certificates, daemon.listen).Process.Signal(syscall.SIGTERM))
		daemon.logged("private agents are locked again")
		connect(t, daemon, certificates) // to the address that it remembers
		daemon.stop()
	})

	t.Run("nginx", func(t *testing.T) {
		certificates := t.TempDir()
		daemon := host{T: t, folder: server.folder}.serve(append(serving, "--trusted-proxy", "127.0.0.2")...)
		proxy, _ := front.StartNginx(t, certificates, front.SampleSite(), daemon.listen)
		relay := connect(t, daemon, certificates, proxy)
		if inbox := daemon.call("GET", "/agents/scout/inbox", "", "X-Keyward-Gateway-Key", gatewayKey); strings.TrimSpace(inbox) != "[]" {
			t.Errorf("it is not unlocked: %s", inbox)
		}
		// Withdrawing the gateway's key ends the connection that it let in, and the relay gives up.
		owner.run("another key, just as long", "secret", "set", "scout.adf", "friends", "--password-file", "passphrase")
		owner.deliver("scout.adf", server)
		daemon.logged("private agents are locked again")
		if _ = relay.Wait(); relay.ProcessState.ExitCode() != 4 {
			t.Errorf("the relay ended with %v", relay.ProcessState)
		}
		daemon.stop()
	})
}
