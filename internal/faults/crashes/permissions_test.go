package crashes

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/profile"
	"keyward/backend/runner"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/setup"
	"keyward/backend/timers"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/mcpserver"
	"keyward/internal/testkit/model"
)

func permit(kind, value string) step {
	return func(_ stage, a *agent.Agent) error { return a.Allow(agent.Grant{Kind: kind, Value: value}) }
}

func switchTool(on bool) step {
	return func(_ stage, a *agent.Agent) error {
		return errorOf(setup.SetTools(a, []string{"fs_read"}, setup.ToolChange{On: &on}))
	}
}

// allowRefusedHost also takes the host off the profile's list of those that were refused.
func allowRefusedHost() operation {
	const origin = "https://registry.example.net"
	op := edit("workspace allow", permit(agent.ConnectionGrant, origin), nil, func(s stage, a *agent.Agent) error {
		return s.person().RecordRefusal(a.DID(), profile.Refusal{Origin: origin, Program: "npm"})
	})
	op.finished = func(t *testing.T, s stage) {
		if refused := Must(s.person().Refusals(s.person().Open(t, s.file("a")).DID())); len(refused) > 0 {
			t.Fatalf("%v is still listed as refused", refused)
		}
	}
	return op
}

// forgetSample starts from a turn in which the owner allowed a voice sample, since nothing else can.
func forgetSample() operation {
	op := edit("media forget", func(_ stage, a *agent.Agent) error { return errorOf(runner.ForgetSamples(a, "talk.wav")) }, nil)
	op.prepare = func(t *testing.T, s stage) {
		const address = "https://speech.example.com/v1"
		maker := model.Strict(t, model.AsVLLM, callThenAnswer("media_speak", `{"text":"Hi","sample":"talk.wav","sample_text":"Hello"}`))
		prepareOne(t, s)
		useModel(t, s, address)
		a := s.person().Open(t, s.file("a"))
		Must(setup.Put(a, []setup.Incoming{{Path: "talk.wav", Content: model.WAV(1)}}, false, nil))
		Must(runner.SetMedia(a, runner.MediaChoice{Kind: "speech", Model: "m", Samples: true, Provider: runner.Provider{ID: "p"}}))
		OK(t, running(func(r *runner.Runner) error {
			r.ModelTransport = maker.Transport()
			return errorOf(r.Chat(t.Context(), "Say it as I would.", func(event runner.Event) {
				if event.Kind == runner.QuestionEvent {
					OK(t, r.Board.Answer(event.Question.ID, gate.Always))
				}
			}))
		})(s))
	}
	return op
}

func signIn() operation {
	var remote *mcpserver.Remote
	var issued string
	op := edit("mcp login", nil, usualSecrets("mcp:m:oauth", anyValue))
	op.prepare = func(t *testing.T, s stage) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux takes its certificates from SSL_CERT_FILE")
		}
		remote = mcpserver.Strict{Version: mcpserver.Modern, OAuth: true}.Serve(t)
		t.Setenv("SSL_CERT_FILE", remote.CertFile)
		prepareOne(t, s)
		Must(mcpsetup.Add(s.person().Open(t, s.file("a")).Source(), mcpsetup.Typed{Name: "m", URL: remote.Address}))
	}
	op.run = running(func(r *runner.Runner) error {
		ctx := context.Background()
		return r.SignIn(ctx, "m", "", func(page string) {
			response, err := http.DefaultClient.Do(Must(http.NewRequestWithContext(ctx, http.MethodGet, page, nil)))
			if err != nil {
				panic(err)
			}
			_ = response.Body.Close()
		})
	})
	op.slowStart = func(t *testing.T, _ *trial) {
		last := issued
		await(t, "it was given no token", func() bool {
			issued, _ = remote.Authority.Tokens()
			return issued != last
		})
	}
	return op.killed(slowKills)
}

// pauseTimersHere also resumes them, many times over, since one pause ends with its commit and leaves a kill no time after it.
func pauseTimersHere() operation {
	resume := func(_ stage, a *agent.Agent) error { return timers.Resume(a.Source()) }
	op := edit("timer pause here", func(s stage, a *agent.Agent) error {
		s.leaveSign()
		for range 8 {
			if err := cmp.Or(resume(s, a), timers.Pause(a.Source(), true)); err != nil {
				return err
			}
		}
		return nil
	}, nil, addTimer, resume)
	op.shows = func(t *testing.T, s stage) string {
		return fmt.Sprint(Must(s.person().TimerSeat(s.person().Open(t, s.file("a")).DID())))
	}
	op.files, op.slowStart, op.kills = nil, awaitSign, fewKills
	return op
}

// permissionChanges give an agent a right, or take one away.
func permissionChanges() []operation {
	withServer := usualSecrets("mcp:m:TOKEN", "sk-for-the-server")
	return rarely(
		edit("permit tool", permit(agent.ToolGrant, "fs_write"), nil),
		edit("permit command", permit(agent.CommandGrant, "server --stdio"), nil),
		edit("permit listener", permit(agent.ListenerGrant, "peer.example.net:7295"), nil),
		allowRefusedHost(),
		edit("permit screen", func(_ stage, a *agent.Agent) error { return errorOf(workspace.SetScreen(a.Source(), "virtual")) }, nil),
		edit("deauthorize", func(_ stage, a *agent.Agent) error { return a.Deauthorize("filter.js") }, nil, putFilter, authorize),
		edit("tools on", switchTool(true), nil, switchTool(false)),
		edit("mcp sandbox", func(_ stage, a *agent.Agent) error {
			allowed := config.Sandbox{Hosts: []string{"api.example.net"}}
			return errorOf(mcpsetup.Confine(a.Source(), "m", "", mcpsetup.Confinement{Allow: allowed}))
		}, withServer, importServers).from(withServer),
		signIn(),
		forgetSample(),
		pauseTimersHere(),
	)
}
