package crashes

import (
	"context"
	"net/http"
	"os"
	"path/filepath"

	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/runner"
	"keyward/backend/runner/mcpsetup"
	"keyward/backend/setup"
	"keyward/backend/timers"
	"keyward/backend/voice"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

const filterCode = "export function main(data) { return data }"

func putFilter(_ stage, a *agent.Agent) error {
	return errorOf(setup.Put(a, []setup.Incoming{{Path: "filter.js", Content: []byte(filterCode)}}, false, nil))
}

func authorize(_ stage, a *agent.Agent) error { return a.Authorize("filter.js", []byte(filterCode)) }

func addFilter(_ stage, a *agent.Agent) error {
	return errorOf(setup.AddFilter(a, "inbox", "filter.js", nil))
}

func pauseTimers(_ stage, a *agent.Agent) error { return timers.Pause(a.Source(), false) }

func setMedia(_ stage, a *agent.Agent) error {
	choice := runner.MediaChoice{Kind: "transcription", Model: "whisper"}
	choice.Provider.ID, choice.Provider.BaseURL = "local", "https://speech.example.net/v1"
	return errorOf(runner.SetMedia(a, choice))
}

func setVoice(_ stage, a *agent.Agent) error {
	return errorOf(voice.Set(a.Source(), voice.Change{URL: "wss://voice.example.net", APIKey: "APIabc"}))
}

func (s stage) certificate() string { return filepath.Join(string(s), "certificate.json") }

func issueCertificate(s stage, a *agent.Agent) error {
	issued := Must(Must(agent.Create(s.person().Me(), filepath.Join(string(s), "issuer.adf"), "")).
		IssueCertificate(agent.PeerStatement{Subject: string(a.DID()), Role: "member"}))
	return os.WriteFile(s.certificate(), []byte(issued), 0o600)
}

func send(_ stage, a *agent.Agent) error {
	draft := message.Draft{To: string(identity.NewSigningKey().DID()), Content: jsonv.NewString("hello")}
	taken := func(context.Context, string, *jsonv.Value) (int, string, error) { return http.StatusAccepted, "", nil }
	sender := mesh.Of(a.Source())
	defer sender.Rest()
	return errorOf(sender.Send(context.Background(), draft, "http://peer.invalid/inbox", taken))
}

// settingChanges are the edits to what an agent knows and may do.
func settingChanges() []operation {
	change := func(name string, run step, earlier ...step) operation { return edit(name, run, nil, earlier...) }
	withWorker := usualSecrets("livekit:workerKey", anyValue)
	return rarely(
		change("send", send),
		change("attest add", func(s stage, a *agent.Agent) error {
			return a.AddCertificate(string(Must(os.ReadFile(s.certificate()))))
		}, issueCertificate),
		change("authorize", authorize, putFilter),
		change("config set", func(_ stage, a *agent.Agent) error { return a.SetConfig("description", `"It looks things up."`) }),
		change("files mv", func(_ stage, a *agent.Agent) error { return errorOf(setup.Rename(a, "notes/0", "moved", nil)) }, putFiles),
		change("files rm", func(_ stage, a *agent.Agent) error { return errorOf(setup.Remove(a, "notes/0", nil)) }, putFiles),
		change("files protect", func(_ stage, a *agent.Agent) error { return errorOf(setup.Protect(a, "notes/0", "read_only")) }, putFiles),
		change("secret note", func(_ stage, a *agent.Agent) error {
			return a.NoteSecret("key", agent.SecretNote{Text: new("for tests")})
		}),
		change("secret access", func(_ stage, a *agent.Agent) error { return a.SetCodeAccess("key", true) }),
		change("timer pause", pauseTimers, addTimer),
		change("timer resume", func(_ stage, a *agent.Agent) error { return timers.Resume(a.Source()) }, addTimer, pauseTimers),
		change("tools off", switchTool(false)),
		change("filters add", addFilter, putFilter, authorize),
		change("filters rm", func(_ stage, a *agent.Agent) error {
			return errorOf(setup.RemoveFilter(a, "inbox", "filter.js"))
		}, putFilter, authorize, addFilter),
		change("media set", setMedia),
		change("media off", func(_ stage, a *agent.Agent) error { return errorOf(runner.SwitchMediaOff(a, "transcription")) }, setMedia),
		edit("voice set", setVoice, withWorker),
		edit("voice off", func(_ stage, a *agent.Agent) error { return errorOf(voice.Off(a.Source())) }, nil, setVoice).from(withWorker),
		change("mcp add", func(_ stage, a *agent.Agent) error {
			return errorOf(mcpsetup.Add(a.Source(), mcpsetup.Typed{Name: "m", URL: "https://mcp.example.net"}))
		}),
		change("permit mode", func(_ stage, a *agent.Agent) error { return a.SetMode("read_only") }),
		change("edit", func(_ stage, a *agent.Agent) error {
			return errorOf(setup.Save(a, setup.Draft{Path: "notes/0", Text: "new", Version: Must(setup.Read(a, "notes/0")).Version}, nil))
		}, putFiles),
		change("permit caps", func(_ stage, a *agent.Agent) error { return a.SetCaps(1000, 5000) }),
		change("provider use", func(_ stage, a *agent.Agent) error { return a.SetModel("openai", "a-model", nil) },
			func(s stage, _ *agent.Agent) error { return putProvider("openai", canary)(s) }),
		change("workspace rm", func(_ stage, a *agent.Agent) error { return errorOf(workspace.Remove(a.Source(), true)) }, grantFolder),
	)
}
