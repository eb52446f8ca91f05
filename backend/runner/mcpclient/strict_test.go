package mcpclient

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

func running(command string, args []string) string {
	return fmt.Sprintf(`"command":%s,"args":%s`, Must(json.Marshal(command)), Must(json.Marshal(args)))
}

func at(remote *mcpserver.Remote) string { return `"transport":"http","url":"` + remote.Address + `"` }

func everyKind() (kinds []mcpserver.Strict) {
	for _, version := range mcpserver.Versions() {
		kinds = append(kinds, mcpserver.Strict{Version: version})
	}
	for _, habit := range []mcpserver.Habit{mcpserver.BadParams, mcpserver.Silence, mcpserver.Exit} {
		kinds = append(kinds, mcpserver.Strict{Version: "2025-03-26", Probed: habit})
	}
	return kinds
}

// works also sees that a new tool appears at a refresh, and not before.
func works(t *testing.T, s *Session, version string) {
	t.Helper()
	equal(t, s.Protocol()+call(t, s, "echo", `{"text":" hi"}`), version+" hi")
	call(t, s, "grow", "")
	equal(t, len(s.Tools()), 4)
	s.Refresh(t.Context())
	equal(t, call(t, s, "grown", ""), "done")
}

func TestEveryVersionOfAProgram(t *testing.T) {
	for _, kind := range everyKind() {
		works(t, connect(t, running(kind.Command()), holding()), kind.Version)
	}
}

func TestEveryVersionOfARemoteServer(t *testing.T) {
	refusals := []string{"405", "400", "400", "400", "", "-32602", "silence", "exit"}
	for i, kind := range everyKind() {
		if probeTimeout = time.Minute; kind.Probed == mcpserver.Silence {
			probeTimeout = time.Second
		}
		remote := kind.Serve(t)
		works(t, connectWith(t, at(remote), Options{Secrets: holding(), Client: remote.Client}), kind.Version)
		if got := remote.Refusals(); !strings.Contains(got, refusals[i]) || (refusals[i] == "" && got != "") {
			t.Errorf("%+v refused with %q, want %q", kind, got, refusals[i])
		}
	}
}

func TestTheStandInRefusesWhatKeywardNeverSends(t *testing.T) {
	remote := mcpserver.Strict{Version: mcpserver.Modern}.Serve(t)
	for _, version := range []string{"2025-11-25", mcpserver.Modern} {
		body := `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + version +
			`"}}}`
		response, err := remote.Client.Post(remote.Address, "application/json", strings.NewReader(body))
		OK(t, err)
		OK(t, response.Body.Close())
	}
	equal(t, remote.Refusals(), "-32020 -32022")
}

func TestBannersGoToTheLog(t *testing.T) {
	for banner, logged := range map[string]string{
		"Server listening on stdio\n": "Server listening on stdio", "ready> ": "ready>", "\ufeff": "", "\r\n\n": "",
		`{"level":30,"msg":"up"}` + "\r\n": `"msg":"up"`, "[1]\n42\n": "42", "key " + token + "\n": "key [redacted]",
	} {
		s := connect(t, running(mcpserver.Strict{Version: "2025-06-18", Banner: banner}.Command())+`,"env_keys":["K"]`,
			holding("mcp:s:K", token))
		if equal(t, call(t, s, "echo", `{"text":"hi"}`), "hi"); !strings.Contains(s.Log(), logged) {
			t.Errorf("after %q the log is %q", banner, s.Log())
		}
	}
}

func TestAnExpiredSessionIsBegunAgain(t *testing.T) {
	remote := mcpserver.Strict{Version: "2025-06-18"}.Serve(t)
	s := connectWith(t, at(remote), Options{Secrets: holding(), Client: remote.Client})
	remote.Restart()
	equal(t, call(t, s, "echo", `{"text":"hi"}`), "hi")
	remote.Restart()
	s.Refresh(t.Context())
	equal(t, fmt.Sprint(s.Ended(), " ", remote.Refusals()), "false 400 404")
}

func TestAReferenceIsFilledOnlyAtTheStart(t *testing.T) {
	s := connect(t, running(mcpserver.Strict{Version: "2025-06-18"}.Command("--token=${secret:T},${T}")), holding("mcp:s:T", token))
	equal(t, call(t, s, "args", ""), "--token="+token+",${T}")
}

func TestAProgramIsFoundOnTheLoginShellsPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no login shell")
	}
	home, cache := t.TempDir(), t.TempDir()
	command, args := mcpserver.Command()
	OK(t, os.Symlink(command, filepath.Join(home, "only-at-login")))
	OK(t, os.WriteFile(filepath.Join(home, ".profile"), []byte("printf Welcome\nexport PATH=$HOME:$PATH\n"), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("SHELL", "/bin/sh")
	s := connectWith(t, running("only-at-login", args), Options{Secrets: holding(), Cache: cache})
	equal(t, strings.Contains(call(t, s, "env", `{"name":"PATH"}`), home), true)
	equal(t, call(t, s, "env", `{"name":"npm_config_cache"}`), filepath.Join(cache, "npm"))
}

// vault stands for the agent's secrets.
func vault(remote *mcpserver.Remote) Options {
	var stored sync.Map
	return Options{
		Client: remote.Client,
		Keep:   func(name string, value secret.Text) error { stored.Store(name, value); return nil },
		Secrets: func(name string) (secret.Text, bool, error) {
			value, _ := stored.Load(name)
			text, found := value.(secret.Text)
			return text, found, nil
		},
	}
}

func signInAt(t *testing.T, remote *mcpserver.Remote, options Options) error {
	return SignIn(t.Context(), named(at(remote)), options, "", func(address string) {
		// A stray visit to the loopback address must not end the wait.
		stray := Must(http.NewRequest(http.MethodGet, address, nil)).URL.Query().Get("redirect_uri") + "?error=stray"
		for _, page := range []string{stray, address} {
			response, err := remote.Client.Get(page)
			OK(t, err)
			OK(t, response.Body.Close())
		}
	})
}

func TestASignInIsRenewedUntilItIsRevoked(t *testing.T) {
	for _, kind := range []mcpserver.Strict{{Version: mcpserver.Modern}, {Version: "2025-06-18", PathOnly: true}, {Version: "2024-11-05"}} {
		kind.OAuth = true
		remote := kind.Serve(t)
		options := vault(remote)
		_, err := Connect(t.Context(), named(at(remote)), options)
		Fails(t, err, fault.Failed, "needs you to sign in")
		OK(t, signInAt(t, remote, options))

		// The second session finds what the first has renewed, since its own refresh token is spent.
		sessions := []*Session{connectWith(t, at(remote), options), connectWith(t, at(remote), options)}
		remote.Authority.Expire(false)
		for _, s := range sessions {
			equal(t, call(t, s, "echo", `{"text":"hi"}`), "hi")
		}
		remote.Authority.Expire(true)
		_, _, err = sessions[0].Call(t.Context(), "mcp_s_echo", "")
		Fails(t, err, fault.Failed, "no longer takes your sign-in")
	}
}

func TestTokensGoOnlyWhereTheyWereIssuedFor(t *testing.T) {
	first := mcpserver.Strict{Version: mcpserver.Modern, OAuth: true}.Serve(t)
	options := vault(first)
	OK(t, signInAt(t, first, options))
	tools := mcpserver.Handler()
	_, moved := remoteAt(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "")
		tools.ServeHTTP(w, r)
	}))
	equal(t, call(t, connectWith(t, moved, options), "echo", `{"text":"hi"}`), "hi")
}

func TestASignInThatFailsKeepsNothing(t *testing.T) {
	remote := mcpserver.Strict{Version: mcpserver.Modern, OAuth: true}.Serve(t)
	options := Options{Client: remote.Client} // keeping anything would panic
	remote.Authority.Impostor = "https://other.test"
	Fails(t, signInAt(t, remote, options), fault.Failed, "does not match expected issuer")
	remote.Authority.Denies = true
	Fails(t, signInAt(t, remote, options), fault.Failed, "access_denied")
	Fails(t, signInAt(t, mcpserver.Strict{Version: mcpserver.Modern}.Serve(t), options), fault.Failed, "could not sign in")
	Fails(t, SignIn(t.Context(), named(`"transport":"http","url":"http://mcp.test"`), options, "", nil), fault.Refused, "unencrypted")
}
