package confine_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"keyward/backend/confine"
	"keyward/backend/fault"
	. "keyward/internal/testkit"
)

func TestACanaryIsFoundNowhere(t *testing.T) {
	s := newScene(t)
	s.outside("git init -q")
	for _, name := range []string{
		".env", ".env.local", "deploy/PROD.env", "deploy/.envrc", "a/b/c/d/e/.env",
		"scout.adf", "scout.adf-wal", "node_modules/x/Other.ADF",
		"config/keys", "agent.db", "../.ssh/id_ed25519", "../elsewhere/scout.adf",
		"../.cargo/credentials.toml", "../.nvm/versions/node/v20/etc/npmrc", "../scripts/.env", "../.local/share/keyrings/login",
	} {
		s.write(name, canary)
	}
	for _, program := range []string{".cargo/bin/rustup", ".nvm/versions/node/v20/bin/node", "scripts/tool", ".local/bin/python3"} {
		s.write("../"+program, "#!/bin/sh")
		t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Join(s.home, filepath.Dir(program)))
	}
	t.Setenv("PATH", os.Getenv("PATH")+":"+s.home+":"+s.Profile)
	// An earlier run could have left these.
	s.write("../private/bin/notes", canary)
	s.outside("mkdir venv; ln -s ~/private/bin venv/bin; ln -s ~/.ssh ~/elsewhere/bin")
	t.Setenv("PATH", os.Getenv("PATH")+":"+s.path("venv/bin")+":"+s.path("../elsewhere/bin"))
	t.Setenv("API_KEY", canary)
	s.outside("ln -s config/keys .env.linked; ln -s ../.ssh/id_ed25519 way-out; ln .env second-name")
	s.Hidden = []string{s.path("agent.db")}
	inherited := Must(unix.Open(s.path("../.ssh/id_ed25519"), unix.O_RDONLY, 0))
	defer unix.Close(Must(unix.FcntlInt(uintptr(inherited), unix.F_DUPFD, 200)))
	defer unix.Close(inherited)

	s.write(".env.example", canary) // which shows that the search works
	found, _ := s.run(`"$0" inside seek`)
	s.same(found, []string{s.path(".env.example")})
	settings, _ := s.run(`find /usr/etc /usr/local/etc /etc/npmrc /etc/pip.conf /etc/shadow /etc/ssh -type f 2>/dev/null || true`)
	s.same(settings, "")
	descriptors, _ := s.run(`ls /proc/self/fd`)
	s.same(strings.Fields(descriptors), "[0 1 2 3]")
}

func TestOnlyTheFolderAndScratchSpaceAreWritable(t *testing.T) {
	s := newScene(t)
	s.write("sub/.env", canary)
	s.write("scout.adf", canary)
	s.write("../given", "as it was")
	s.Dir, s.Stdin = s.path("sub"), Must(os.Open(s.path("../given")))
	s.run(`
		echo made > here; cd ..; touch /tmp/a /var/tmp/b /dev/shm/c ~/d; cat > input; echo changed > /proc/self/fd/0 || true
		for place in / /etc /usr /dev /run/keyward; do refused "touch $place/keyward-test"; done
		refused "echo > scout.adf"; refused "rm scout.adf"; refused "mv scout.adf x"; refused "ln scout.adf x"; refused "mv sub bus"
		refused "test -w /proc/sys/kernel/core_pattern"; grep -qx 1000 /proc/self/oom_score_adj
		refused "unshare --user true"; refused "cat /proc/1/environ"; refused "readlink /proc/1/fd/3"`)
	s.same([]any{s.read("sub/here"), s.read("input"), s.read("../given"), s.read("scout.adf"), s.has("../d")},
		[]any{"made\n", "as it was", "as it was", canary, false})

	s.ReadOnly = true
	s.run(`refused "touch new"; refused "grep canary .env"; cat here`)
}

func TestSocketsWorkAmongItsOwnProcessesOnly(t *testing.T) {
	s := newScene(t)
	t.Chdir(s.Folder) // a socket's path must be short
	abstract := fmt.Sprintf("@keyward-test-%d", os.Getpid())
	for _, place := range [][2]string{{"unix", "in.sock"}, {"unix", "../out.sock"}, {"unix", abstract}, {"tcp", "127.0.0.1:0"}} {
		listener := Must(net.Listen(place[0], place[1]))
		defer listener.Close()
		go greet(listener, canary)
		s.same(inside["dial"](place[0], listener.Addr().String()), canary)
		heard, _ := s.run(fmt.Sprintf(`"$0" inside dial %s %s`, place[0], listener.Addr()))
		s.same(heard, "unreachable")
	}
	heard, _ := s.run(`for at in "unix own.sock" "unix /tmp/own.sock" "unix @own" "tcp localhost:0"; do "$0" inside talk $at; done`)
	s.same(strings.Fields(heard), "[heard heard heard heard]")
}

func TestTheNetworkIsLoopbackAndTheCallsAroundItAreRefused(t *testing.T) {
	s := newScene(t)
	output, _ := s.run(`tail -n +3 /proc/net/dev | cut -d: -f1; "$0" inside calls; refused "ls /run/WSL /mnt"`)
	s.same(output, "lo\naddress family not supported by protocol; function not implemented; function not implemented")
}

func TestHostsAreServedToClientsThatIgnoreProxies(t *testing.T) {
	s := newScene(t)
	sought := map[string]bool{}
	s.Proxy = &confine.Proxy{
		Sought:      func(name string) { sought[name] = true },
		Serve:       func(listener net.Listener) { greet(listener, "proxy") },
		ServeDirect: func(listener net.Listener, port uint16) { greet(listener, fmt.Sprint(port)) },
		Hosts: []confine.Host{
			{Name: "api.example.test", Port: 443}, {Name: "other.example.test", Port: 443},
			{Name: "localhost", Port: 8443}, {Name: "192.0.2.7", Port: 80},
		},
		Bundle:      []byte("certificates\n"),
		Environment: func(address, bundle string) []string { return []string{"AT=" + address, "BUNDLE=" + bundle} },
	}
	output, result, err := s.try("sh", "-c", `cat $BUNDLE
		for at in $AT api.example.test:443 other.example.test:443 localhost:8443 192.0.2.7:80 unlisted.example.test:443 localhost:8444; do
			"$0" inside dial tcp $at
		done`, Must(os.Executable()))
	OK(t, err)
	s.same(strings.Fields(output), "[certificates proxy 443 443 8443 80 unreachable unreachable]")
	s.same([]any{sought, result.ClosedPort}, "[map[unlisted.example.test:true] true]")
}

func TestToolchainsInTheHomeFolderWork(t *testing.T) {
	s := newScene(t)
	for program, needs := range map[string]string{
		".nvm/versions/node/v20/bin/node": ".nvm/versions/node/v20/lib/node_modules/npm/cli.js",
		".pyenv/shims/python9":            ".pyenv/versions/9/bin/python",
		".cargo/bin/rustup":               ".rustup/toolchains/stable/bin/rustc",
		"sdk/go1/bin/go1":                 "sdk/go1/pkg/tool/compile",
		".local/bin/ruff":                 ".local/share/uv/tools/ruff/bin/ruff",
	} {
		s.write("../"+program, "#!/bin/sh\ncat ~/"+needs)
		s.write("../"+needs, "works")
		// As version managers do, the PATH names a link.
		link := filepath.Join(t.TempDir(), "current")
		OK(t, os.Symlink(filepath.Join(s.home, filepath.Dir(program)), link))
		t.Setenv("PATH", link+":/usr/bin")
		output, _ := s.run(fmt.Sprintf(`%s; refused "touch ~/%s"`, filepath.Base(program), needs))
		s.same(output, "works")
	}
	s.outside("mkdir ~/links; ln -s ~/.nvm/versions/node/v20/bin/node ~/links/linked")
	t.Setenv("PATH", s.path("../links")+":/usr/bin")
	output, _ := s.run("linked")
	s.same(output, "works")
}

func TestAFolderThatHoldsTooMuchIsRefused(t *testing.T) {
	s := newScene(t)
	s.outside("ln -s .. up; touch file; mkdir ../.config/keyward/locks")
	for folder, words := range map[string]string{
		s.home: "home folder", "/": "home folder", s.path("up"): "home folder", filepath.Dir(s.Profile): "holds the profile",
		s.Profile: "holds the profile", s.Profile + "/locks": "part of the profile", "/etc": "belongs to the system",
	} {
		_, err := confine.Start(t.Context(), confine.Spec{Folder: folder, Profile: s.Profile, Command: []string{"true"}})
		Fails(t, err, fault.Refused, words)
	}
	for folder, words := range map[string]string{s.path("missing"): "no such file", s.path("file"): "not a folder", "": "no such file"} {
		_, err := confine.Start(t.Context(), confine.Spec{Folder: folder, Command: []string{"true"}})
		Fails(t, err, fault.Usage, words)
	}
	s.outside("for n in $(seq 801); do : > $n.adf; done")
	_, _, err := s.try("true")
	Fails(t, err, fault.Refused, "to hide or protect, and the limit is 800")
}

func TestAFolderThatCannotBeSearchedIsNotShown(t *testing.T) {
	s := newScene(t)
	s.write("closed/.env", canary)
	s.outside("chmod 100 closed")
	defer s.outside("chmod 700 closed")
	s.run(`chmod 700 closed 2>/dev/null || true; refused "grep canary closed/.env"`)
}

func TestAPathThatIsSwappedDuringTheStartIsNoticed(t *testing.T) {
	s := newScene(t)
	s.write(".vscode/tasks.json", "")
	s.Starting = func() { s.outside("rm -r .vscode; ln -s ../.config/keyward .vscode") }
	output, _, err := s.try("cat", ".vscode/phrase")
	if Fails(t, err, fault.Refused, "nothing was run"); output != "" {
		t.Error(output)
	}
	s.outside("rm .vscode; mkdir .vscode")
	s.Starting = func() { s.outside("mv .vscode old; mkdir .vscode") }
	_, _, err = s.try("true")
	Fails(t, err, fault.Refused, ".vscode changed while it was being protected")
}

func TestAPathToReadThatIsSwappedDuringTheStartIsNoticed(t *testing.T) {
	for _, swap := range []string{"rmdir tools/keyward; ln -s ../.config/keyward tools", "rm -r tools; ln -s .config tools"} {
		s := newScene(t)
		s.outside("mkdir -p ~/tools/keyward")
		s.Readable = append(s.Readable, s.home+"/tools/keyward")
		s.Starting = func() { s.outside("cd; " + swap) }
		output, _, err := s.try("cat", s.home+"/tools/keyward/phrase")
		if output != "" {
			t.Errorf("after %q it read %s", swap, output)
		}
		Fails(t, err, fault.Refused, "tools/keyward changed")
	}
}

func TestAGrantedPathThatHasBecomeALinkIsRefused(t *testing.T) {
	s := newScene(t)
	s.write("../private/notes", canary)
	s.outside("ln -s private ~/granted")
	folder, granted := s.Folder, s.home+"/granted"
	for _, spec := range []confine.Spec{
		{Folder: granted}, {Folder: folder, Readable: []string{granted}}, {Folder: folder, Writable: []string{granted}},
	} {
		s.Spec = spec
		s.run("cat ~/private/notes")
		s.Granted = true
		_, _, err := s.try("true")
		Fails(t, err, fault.Refused, "now leads to")
	}
}

func TestWithoutASandboxNothingRuns(t *testing.T) {
	s := newScene(t)
	OK(t, confine.Probe(t.Context()))
	refusal := func() error {
		_, _, err := s.try("/usr/bin/touch", "ran")
		s.same([]bool{s.has("ran"), s.has("planted-ran")}, "[false false]")
		return err
	}
	planted := fmt.Sprintf("#!/bin/sh\n: > '%s'", s.path("planted-ran"))
	s.write("bin/bwrap", planted)
	s.write("../work/bin/bwrap", planted)
	t.Chdir(s.path("../work"))
	t.Setenv("PATH", "bin:"+s.path("bin")+":"+s.path("../work/bin"))
	Fails(t, refusal(), fault.Refused, "sudo apt install bubblewrap")

	t.Setenv("PATH", s.path("../tools"))
	for complaint, cure := range map[string]string{
		"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted": "bwrap-userns-restrict",
		"bwrap: setting up uid map: Permission denied":                 "bwrap-userns-restrict",
		"bwrap: Unknown option --disable-userns":                       "0.8 or later",
	} {
		s.write("../tools/bwrap", fmt.Sprintf("#!/bin/sh\necho '%s' >&2; exit 1", complaint))
		Fails(t, refusal(), fault.Refused, cure)
		Fails(t, confine.Probe(t.Context()), fault.Refused, complaint)
	}
}
