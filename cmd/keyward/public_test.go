//go:build unix

package main

import (
	"net"
	"os"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

func (h host) fails(code int, env string, args ...string) string {
	h.Helper()
	command := h.command(args...)
	command.Env, command.Stdin = append(command.Env, env), strings.NewReader("hello")
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		h.Errorf("keyward %s: %s, want %d\n%s", args, command.ProcessState, code, output)
	}
	return string(output)
}

func TestServeAndDoctorListEveryUnsafeSettingAtOnce(t *testing.T) {
	t.Parallel()
	h, held := newHost(t), Must(net.Listen("tcp", "127.0.0.1:0"))
	defer held.Close()
	h.run("", "new", "a.adf")
	h.run("", "config", "set", "a.adf", "messaging.visibility", `"public"`)
	h.run("", "permit", "mode", "a.adf", "auto")
	h.run("", "permit", "caps", "a.adf", "--day", "0")
	outside := strings.Replace(held.Addr().String(), "127.0.0.1", "0.0.0.0", 1)
	for name, code := range map[string]int{"serve": 5, "doctor": 1} {
		output := h.fails(code, "KEYWARD_ENV=production", name, "a.adf", "--listen", outside, "--control", outside)
		t.Log("\n" + output)
		for _, cure := range []string{
			"identity move", "--tls-cert", "--gateway-secret", "allow_unsigned false", "permit mode a.adf", "permit caps a.adf",
		} {
			if !strings.Contains(output, cure) {
				t.Errorf("%s does not name %q", name, cure)
			}
		}
	}
	if output := h.fails(1, "KEYWARD_ENV=", "doctor", "--json"); !strings.Contains(output, "a.adf faces outward") {
		t.Errorf("with no paths: %s", output)
	}
}

func TestSendAndDiscoverPresentAGatewayKey(t *testing.T) {
	t.Parallel()
	const key = "q0D7mXw1Zk9+Lr4TbV2sYh8e\n"
	h := newHost(t)
	h.run("", "new", "a.adf")
	h.run("", "new", "gate.adf")
	h.run(key, "secret", "set", "gate.adf", "friends")
	OK(t, os.WriteFile(h.path("key"), []byte(key), 0o600))
	daemon := h.serve("a.adf", "--gateway-agent", "gate.adf", "--gateway-secret", "friends")
	if output := h.fails(4, "KEYWARD_ENV=", "card", "discover", daemon.listen); !strings.Contains(output, "--gateway-key-file") {
		t.Errorf("without a key: %s", output)
	}
	card := h.json("card", "discover", daemon.listen, "--gateway-key-file", "key").Items()[0].Get("address").Str()
	h.run("hello", "send", "gate.adf", "--address", card, "--gateway-key-file", "key")
	id := h.json("inbox", "a.adf").Items()[0].Get("id").Str()
	output := h.fails(2, "KEYWARD_ENV=", "send", "a.adf", "--reply="+id, "--gateway-key-file", "key")
	if !strings.Contains(output, "an address that you give") {
		t.Errorf("to the sender's choice of address: %s", output)
	}
	if bans := h.json("gateway", "bans").JSON(); bans != "[]" {
		t.Errorf("the bans are %s", bans)
	}
	h.fails(1, "KEYWARD_ENV=", "gateway", "unban", "192.0.2.1")
	daemon.stop()
}
