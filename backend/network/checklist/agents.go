package checklist

import (
	"fmt"
	"net/url"
	"slices"

	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/network/netguard"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

// agentRule is one thing that must hold for a served agent.
type agentRule struct {
	id, title string
	// problem follows the file's name, and cure has a place for it.
	problem, cure string
	broken        func(*custody.State) bool
	// covers picks the agents that it holds for.
	covers func(*custody.State) bool
}

func agentRules() []agentRule {
	return []agentRule{{
		"signed_messages", "Outward-facing agents must take only signed messages",
		"faces outward and takes unsigned messages", "keyward config set %s security.allow_unsigned false",
		func(state *custody.State) bool { return !message.RequiresSignature(state.Config) }, takesOutsideMail,
	}, {
		"permission_mode", "Outward-facing agents must ask before they act",
		"faces outward and runs in auto mode", "keyward permit mode %s default",
		func(state *custody.State) bool { return state.Grants().Mode == receipt.Auto }, facesOutward,
	}, {
		// A cap on one run bounds nothing when strangers can start runs.
		"spending_cap", "Outward-facing agents must have a daily spending cap",
		"faces outward and has no daily spending cap", "keyward permit caps %s --day 200000",
		func(state *custody.State) bool { return state.Grants().DayTokens <= 0 }, facesOutward,
	}, {
		"native_shell", "No agent may have a shell outside the sandbox",
		"has a shell with no sandbox", "keyward workspace rm %s",
		func(state *custody.State) bool { return state.Seat().HasNativeShell() }, everyAgent,
	}, {
		"real_screen", "No agent may use your real screen",
		"may use the real screen", "keyward permit screen %s off",
		func(state *custody.State) bool { return state.Seat().Screen == receipt.RealScreen }, everyAgent,
	}, {
		// An outsider could have it say anything in a voice that the owner allowed for good.
		"voice_samples", "Outward-facing agents must not send voice samples",
		"faces outward and may send voice samples", "keyward media off %s speech", sendsVoiceSamples, facesOutward,
	}, {
		"voice_transport", "Voice sessions must reach LiveKit over TLS",
		"holds voice sessions at an address without TLS", "keyward voice set %s --url wss://HOST",
		func(state *custody.State) bool { return crossesNetworkInClear(state.Grants().Voice.URL) }, everyAgent,
	}}
}

func (r agentRule) apply(agents ...*custody.State) (findings []Finding) {
	for _, state := range agents {
		if r.covers(state) && r.broken(state) {
			finding := fail(state.FileName()+" "+r.problem, "").
				typed("As its owner, run `" + fmt.Sprintf(r.cure, text.Pasteable(state.FileName(), "FILE")) + "`.")
			finding.Path = state.Path
			findings = append(findings, finding)
		}
	}
	return findings
}

// everyAgent includes those that outsiders reach only through another agent.
func everyAgent(*custody.State) bool { return true }

// facesOutward counts voice, since whoever is handed a room token can have the agent act.
func facesOutward(state *custody.State) bool {
	return takesOutsideMail(state) || state.Grants().Voice.On()
}

func crossesNetworkInClear(address string) bool {
	parsed, err := url.Parse(address)
	return address != "" && (err != nil || parsed.Scheme != "wss" && !netguard.IsLoopbackName(parsed.Hostname()))
}

// takesOutsideMail does not ask where the daemon listens: a proxy that nobody declared can reach any address.
func takesOutsideMail(state *custody.State) bool {
	visibility := mesh.VisibilityOf(state.Config)
	return visibility == mesh.LAN || visibility == mesh.Public
}

// CheckAgent says why public mode does not serve an agent as it is now.
func CheckAgent(state *custody.State) error {
	var unsafe Unsafe
	for _, rule := range agentRules() {
		unsafe = append(unsafe, rule.apply(state)...)
	}
	if len(unsafe) == 0 {
		return nil
	}
	return fault.New(fault.Refused, "public mode does not serve it: %w", unsafe).WithHint("%s", unsafe.cures())
}

// servedAgents only warns of a file that would not be served, or else anyone who could add one could stop the daemon.
func (e examination) servedAgents() (agents []*custody.State, unjudged []Finding) {
	skip := func(path string, why Finding) {
		why.Path = path
		unjudged = append(unjudged, why)
	}
	paths, problems := fleet.Of(e.Profile).Files(e.Paths)
	for _, problem := range problems {
		skip(problem.Path, warn(problem.Message, "Agents there were not checked. Make it readable, or leave it out."))
	}
	lacksSlot := e.slotCheck()
	for _, path := range paths {
		switch state, err := e.survey(path); {
		case err != nil:
			skip(path, findingOf(Warn, err))
		case state.Approval == nil && (e.install != nil || e.Owner != ""):
			skip(path, warn(state.FileName()+" is not approved, and so is neither checked nor served", "").
				typed("Its owner reviews it with `keyward accept` or `keyward claim`.").curedBy(Review))
		default:
			if lacksSlot(state) {
				skip(path, warn(state.FileName()+" has no slot for this daemon, and so is not served", "").
					typed("Run `keyward daemons key` here and `keyward daemons trust` on the owner's computer, then bring it here again."))
			}
			agents = append(agents, state)
		}
	}
	return agents, unjudged
}

// slotCheck reads the daemon's key once, for all the agents.
func (e examination) slotCheck() (lacksSlot func(*custody.State) bool) {
	if e.install != nil {
		return func(*custody.State) bool { return false }
	}
	key, err := e.daemonKey()
	return func(state *custody.State) bool {
		if err != nil {
			return true
		}
		return !slices.Contains(state.Daemons(), envelope.DaemonLabel(key.Recipient()))
	}
}

// survey needs no key: the config is in the clear, and a receipt is checked with its owner's DID.
func (e examination) survey(path string) (*custody.State, error) {
	if e.install != nil {
		return custody.Read(e.install, path)
	}
	readAs := func(owner identity.DID) (*custody.State, error) {
		install, err := agent.Source{Profile: e.Profile, Headless: &custody.Headless{Owner: owner}}.Install()
		if err != nil {
			return nil, err
		}
		return custody.Read(install, path)
	}
	state, err := readAs(e.Owner)
	if err != nil || e.Owner != "" {
		return state, err
	}
	// The missing owner fails by itself. Taking the file's word shows what else will.
	return readAs(state.Owner)
}
