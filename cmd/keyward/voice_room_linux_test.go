package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

// liveKitVersion is one that `go install` takes. The newest replace some of their dependencies, which it refuses.
const liveKitVersion = "v1.9.11"

// liveKitConfig names a STUN server only because clients are otherwise sent to public ones.
const liveKitConfig = `
port: 7880
bind_addresses: [127.0.0.1]
keys: {` + livekit.APIKey + `: ` + livekit.APISecret + `}
room: {auto_create: false}
rtc: {node_ip: 127.0.0.1, use_external_ip: false, udp_port: 7882, tcp_port: 0, enable_loopback_candidate: true,
  stun_servers: ["127.0.0.1:3478"]}
logging: {level: error}
`

// installLiveKit puts its server, and the example with its packages, into .tools.
func installLiveKit(t *testing.T) (server, example string) {
	install := func(command *exec.Cmd, env ...string) {
		command.Stderr, command.Env = os.Stderr, append(os.Environ(), env...)
		OK(t, command.Run())
	}
	folder := filepath.Join(Root(), ".tools", "livekit-server-"+liveKitVersion)
	if _, err := os.Stat(filepath.Join(folder, "server")); err != nil {
		install(exec.Command("go", "install", "github.com/livekit/livekit-server/cmd/server@"+liveKitVersion), "GOBIN="+folder)
	}
	example = exampleIn(t, filepath.Join(Root(), ".tools", "voice-worker"))
	install(exec.Command("npm", "install", "--prefix", example, "--ignore-scripts", "--no-audit", "--no-fund"))
	return filepath.Join(folder, "server"), example
}

// It runs in a network of its own that has only loopback addresses, since WebRTC tries every address that it finds.
func TestACallerTalksWithTheExampleWorkerThroughLiveKitsServer(t *testing.T) {
	if Stressed(0, 1) == 0 {
		t.Skip("it builds LiveKit's server and installs 300 MB from npm, so only make stress runs it")
	}
	h, _ := isolated(t)
	// The client passes over the device lo, so it gets a loopback address on another, whose two ends are both here.
	h.ip("link set lo up", "link add eth0 type veth peer name eth1", "link set eth0 addrgenmode none", "link set eth1 addrgenmode none",
		"address add 127.0.0.2/32 dev eth0", "link set eth0 up", "link set eth1 up")
	program, example := installLiveKit(t)
	server := exec.CommandContext(t.Context(), h.through[0], slices.Concat(h.through[1:], []string{program})...)
	server.Env, server.Stderr = append(os.Environ(), "LIVEKIT_CONFIG="+liveKitConfig), os.Stderr
	OK(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	h.giveVoice("ws://127.0.0.1:7880")
	daemon := h.serve("scout.adf")
	printed := h.run("", workerCommand(filepath.Join(example, "call.js"), daemon)...)
	const want = `> heard scout, of the kind AGENT
> a camera is refused
> disconnected: ROOM_DELETED
> The session ended: stopped.
> joining again is refused
> the worker takes the next session`
	if got := strings.Join(regexp.MustCompile(`(?m)^> .*`).FindAllString(printed, -1), "\n"); got != want {
		t.Errorf("the caller printed\n%s", printed)
	}
	daemon.stop()
	h.expectTheCallsHistory()
}
