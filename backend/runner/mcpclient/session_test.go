package mcpclient

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
)

const token = "tok-5d1c8e72b04a"

func TestMain(m *testing.M) {
	mcpserver.ServeIfAsked()
	os.Unsetenv("SHELL")
	os.Exit(m.Run())
}

// overStdio is the JSON members that run the test server.
func overStdio(extra ...string) string { return running(mcpserver.Command(extra...)) }

func holding(pairs ...string) Secrets {
	return func(name string) (secret.Text, bool, error) {
		value := Env(pairs...)(name)
		return secret.Hide(value), value != "", nil
	}
}

func fileRow(content string) string {
	return `{"encoding":"base64","mode":511,"data":"` + base64.StdEncoding.EncodeToString([]byte(content)) + `"}`
}

func connect(t *testing.T, members string, secrets Secrets) *Session {
	t.Helper()
	return connectWith(t, members, Options{Secrets: secrets})
}

func connectWith(t *testing.T, members string, options Options) *Session {
	t.Helper()
	// The session must outlive this context.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := Connect(ctx, named(members), options)
	OK(t, err)
	t.Cleanup(func() { OK(t, s.Close()) })
	return s
}

func call(t *testing.T, s *Session, tool, args string) string {
	t.Helper()
	result, isError, err := s.Call(t.Context(), "mcp_s_"+tool, args)
	OK(t, err)
	equal(t, isError, false)
	return result
}

func remoteAt(t *testing.T, handler http.Handler) (*httptest.Server, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server, `"transport":"http","url":"` + server.URL + `/mcp?key=` + token + `"`
}

// withOneShortCall keeps the server's time limit for the call that should meet it, so that a busy machine fails no other.
func withOneShortCall(t *testing.T, members string) (_ *Session, timesOut func(tool, arguments string)) {
	s := connect(t, members+`,"tool_call_timeout_ms":1500`, holding())
	short := s.server.CallTimeout
	s.server.CallTimeout = time.Minute
	return s, func(tool, arguments string) {
		t.Helper()
		s.server.CallTimeout = short
		_, _, err := s.Call(t.Context(), tool, arguments)
		Fails(t, err, fault.Failed, "did not answer within 1.5s")
		s.server.CallTimeout = time.Minute
	}
}

func TestCalls(t *testing.T) {
	_, overHTTP := remoteAt(t, mcpserver.Handler())
	for _, members := range []string{overStdio(), overHTTP} {
		s, timesOut := withOneShortCall(t, members)
		echo := s.Tools()[slices.IndexFunc(s.Tools(), func(tool Tool) bool { return tool.Name == "mcp_s_echo" })]
		equal(t, echo.Description != "" && strings.Contains(string(echo.Schema), `"text"`), true)

		result, isError, err := s.Call(t.Context(), "mcp_s_fail", `{"text":"no luck"}`)
		equal(t, fmt.Sprint(result, isError, err), "no lucktrue <nil>")
		_, _, err = s.Call(t.Context(), "echo", "")
		Fails(t, err, fault.Usage, "has no tool")
		_, _, err = s.Call(t.Context(), "mcp_s_echo", "{")
		Fails(t, err, fault.Usage, "not a JSON object")
		timesOut("mcp_s_hang", "")

		equal(t, call(t, s, "echo", `{"text":"héllo"}`), "héllo")
		equal(t, s.Ended(), false)
		OK(t, s.Close())
		_, _, err = s.Call(t.Context(), "mcp_s_echo", "")
		Fails(t, err, fault.Failed, "has been closed")
	}
}

func TestWhatAProgramIsGiven(t *testing.T) {
	t.Setenv("KEYWARD_SECRET_KEY", "canary")
	s := connect(t, overStdio()+`,"npm_package":"pkg",
		"env":{"PLAIN":"clear","BOTH":"clear","HOME":"/elsewhere","NODE_OPTIONS":"x","LD_AUDIT=y":"x"},
		"env_keys":["BOTH","BY_NAME","ABSENT","LD_PRELOAD"],"env_schema":[{"key":"MINE","scope":"agent"},{"key":"APPS","scope":"app"}],
		"credential_files":[{"path":"~/.config/s/key.json"},{"path":"~/absent"}]`,
		holding("mcp:pkg:BOTH", "package", "mcp:s:BOTH", "name", "mcp:s:BY_NAME", "name", "mcp:s:MINE", "mine", "mcp:s:APPS", "x",
			"mcp:s:UNLISTED", "x", "mcp:s:LD_PRELOAD", "x", "mcp:pkg:file:~/.config/s/key.json", fileRow(token)))
	for name, want := range map[string]string{
		"PLAIN": "clear", "BOTH": "package", "BY_NAME": "name", "MINE": "mine", "PATH": os.Getenv("PATH"), "HOME": s.program.Load().home,
		"APPS": "", "UNLISTED": "", "NODE_OPTIONS": "", "LD_PRELOAD": "", "LD_AUDIT": "", "KEYWARD_SECRET_KEY": "",
	} {
		equal(t, name+"="+call(t, s, "env", `{"name":"`+name+`"}`), name+"="+want)
	}
	equal(t, call(t, s, "read", `{"path":".config/s/key.json"}`), token)
	equal(t, strings.Contains(fmt.Sprintf("%+v %+v", s, s.credentials), token), false)
	OK(t, s.Close())
	_, err := os.Stat(s.program.Load().home)
	equal(t, errors.Is(err, os.ErrNotExist), true)
}

func TestAFailedStartLeavesNothing(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	const file = `,"credential_files":[{"path":"~/k","required":true}]`
	stored := holding("mcp:s:file:~/k", fileRow(token))
	locked := func(string) (secret.Text, bool, error) {
		return secret.Text{}, false, fault.New(fault.Locked, "it is locked")
	}
	fails := func(ctx context.Context, members string, secrets Secrets, kind fault.Kind, words string) {
		t.Helper()
		_, err := Connect(ctx, named(members), Options{Secrets: secrets})
		Fails(t, err, kind, words)
		equal(t, len(Must(os.ReadDir(temporary))), 0)
	}
	fails(t.Context(), overStdio()+file, holding(), fault.Failed, "needs the secret mcp:s:file:~/k")
	fails(t.Context(), overStdio()+file, holding("mcp:s:file:~/k", "{}"), fault.Failed, "damaged")
	fails(t.Context(), overStdio()+`,"env_keys":["K"]`, locked, fault.Locked, "cannot be read: it is locked")
	fails(t.Context(), overStdio()+`,"env_schema":[{"key":"K","scope":"agent","required":true}]`, stored, fault.Failed,
		"needs the secret mcp:s:K")
	fails(t.Context(), `"command":"keyward-no-such-program"`+file, stored, fault.Failed, "was not found")
	fails(t.Context(), overStdio()+`,"args":["-no-such-flag"]`+file, stored, fault.Failed, "has ended (exit status 2); it last wrote")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	fails(ctx, overStdio(mcpserver.Silent)+file, stored, fault.Failed, "stopped waiting")
}

func TestAProgramThatDies(t *testing.T) {
	s := connect(t, overStdio()+`,"env_keys":["K"]`, holding("mcp:s:K", token))
	// Its child keeps the pipes open.
	call(t, s, "spawn", "")
	for range 2 {
		_, _, err := s.Call(t.Context(), "mcp_s_exit", `{"text":"`+strings.Repeat("noise ", 50_000)+`bad key `+token+`\u001b[2J"}`)
		Fails(t, err, fault.Failed, "has ended (exit status 3)")
		Fails(t, err, fault.Failed, "bad key [redacted]")
		equal(t, len(err.Error()) < 1000 && !strings.Contains(err.Error(), "\x1b") && s.Ended(), true)
	}
}

func TestHeaders(t *testing.T) {
	tools := mcpserver.Handler()
	_, members := remoteAt(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization")+r.Header.Get("X-Team")+r.Header.Get("X-Plain"), "Bearer "+token+"bluevalue")
		tools.ServeHTTP(w, r)
	}))
	s := connect(t, members+`,"bearer_token_env_var":"T","header_env":[{"header":"X-Team","env":"TEAM"}],"headers":{"X-Plain":"value"}`,
		holding("mcp:s:T", token+"\n", "mcp:s:TEAM", "blue"))
	equal(t, call(t, s, "echo", `{"text":"hi"}`), "hi")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var reached atomic.Bool
	elsewhere, _ := remoteAt(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	_, members := remoteAt(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	following := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return nil }}
	_, err := Connect(t.Context(), named(members+`,"bearer_token_env_var":"T"`),
		Options{Secrets: holding("mcp:s:T", token), Client: following})
	Fails(t, err, fault.Refused, "redirects are not followed")
	equal(t, reached.Load(), false)
}

func TestARemoteServerThatFails(t *testing.T) {
	var failing atomic.Bool
	tools := mcpserver.Handler()
	_, members := remoteAt(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if failing.Load() {
			panic(http.ErrAbortHandler)
		}
		tools.ServeHTTP(w, r)
	}))
	s := connect(t, members, holding())
	failing.Store(true)
	_, _, err := s.Call(t.Context(), "mcp_s_echo", "")
	Fails(t, err, fault.Failed, "the MCP server s failed")
	equal(t, strings.Contains(err.Error(), token), false)
}
