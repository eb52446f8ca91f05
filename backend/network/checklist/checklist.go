// Package checklist is the checklist for a daemon that faces the internet. It opens
// no port and makes no key, so it runs with or without a daemon. Start with Examine.
//
// In public mode a daemon does not start while any check fails.
package checklist

import (
	"slices"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/profile"
	"keyward/internal/advice"
	"keyward/internal/text"
)

// Setup is how a daemon is, or would be, started. Only Profile is required.
type Setup struct {
	Profile *profile.Profile
	// Paths are files and folders. With none, the profile's own fleet is judged.
	Paths []string
	Owner identity.DID
	// Listen and Control are host:port, or empty for no such port.
	Listen, Control string
	Edge            edge.Settings
	Gateway         gateway.Settings
	// Unlimited is set if requests have no rate limit.
	Unlimited bool
	// Now, if set, is the clock that the certificate is judged by.
	Now func() time.Time
}

// The statuses of a check. Only Fail stops a daemon in public mode.
const (
	Pass = "pass"
	Warn = "warn"
	Fail = "fail"
)

// Report is the whole checklist, always with the same checks in the same order.
type Report struct {
	PublicMode bool `json:"public_mode"`
	// Safe is set if no check fails.
	Safe   bool    `json:"safe"`
	Checks []Check `json:"checks"`
}

// Check is one line of the checklist.
type Check struct {
	// ID is key_store, master_password, owner, transport, control_api, gateway, signed_messages, permission_mode, spending_cap,
	// native_shell, real_screen, voice_samples, voice_transport, media or synced_folder.
	ID string `json:"id"`
	// Title says what should be so.
	Title string `json:"title"`
	// Status is pass, warn or fail: the worst of its findings.
	Status   string    `json:"status"`
	Findings []Finding `json:"findings"`
}

// Finding is one thing to mend. It may quote a file's name, so it is shown only as text.
type Finding struct {
	// Status is warn or fail.
	Status  string `json:"status"`
	Problem string `json:"problem"`
	// Cure is worded for the command line. Hint is what is left of it without commands and flags, and may be empty.
	Cure string `json:"cure"`
	Hint string `json:"hint"`
	// Path is the agent that it is about, if any.
	Path string `json:"path"`
	// Action is the cure that a front end can carry out, if there is one.
	Action string `json:"action"`
}

// The cures that a front end can offer to carry out.
const (
	MoveKeys = "move_keys"
	Review   = "review"
	// Protect is TLS or a proxy, SetPublicURL the address that outsiders use, and SetGateway the choice of the gateway's key.
	Protect      = "protect"
	SetPublicURL = "public_url"
	SetGateway   = "gateway"
)

func (f Finding) curedBy(action string) Finding {
	f.Action = action
	return f
}

// typed adds to the cure what to type, which only the command line shows.
func (f Finding) typed(words string) Finding {
	f.Cure = strings.TrimSpace(f.Cure + " " + words)
	return f
}

// PublicMode reads the profile's environment. A value that is not plainly "off" counts as on, so a typo fails closed.
func PublicMode(home *profile.Profile) bool {
	read := func(name string) string { return strings.ToLower(strings.TrimSpace(home.Host.Getenv(name))) }
	return read("KEYWARD_ENV") == "production" || !slices.Contains([]string{"", "0", "false", "no", "off"}, read("KEYWARD_PUBLIC_MODE"))
}

// Examine runs every check. What cannot be checked is a finding too.
func Examine(setup Setup) Report {
	if setup.Now == nil {
		setup.Now = time.Now
	}
	install, unreadable := setup.Profile.InstallIfAny()
	e := examination{setup, install}
	report := Report{PublicMode: PublicMode(setup.Profile), Safe: true}
	add := func(id, title string, findings []Finding) {
		check := Check{ID: id, Title: title, Status: Pass, Findings: append([]Finding{}, findings...)}
		for _, finding := range findings {
			if check.Status != Fail {
				check.Status = finding.Status
			}
		}
		report.Checks, report.Safe = append(report.Checks, check), report.Safe && check.Status != Fail
	}
	agents, unjudged := e.servedAgents()
	add("key_store", "The recovery phrase must not be in a plain file", append(failed("", unreadable), e.keyStore()...))
	add("master_password", "A master password, if there is one, must be strong", e.masterPassword())
	add("owner", "Only agents that their owner approved may be served", append(e.owner(), unjudged...))
	add("transport", "Outsiders must come over TLS or through a declared proxy", e.transport())
	add("control_api", "The control API must be out of outsiders' reach", setup.ControlFindings())
	add("gateway", "Outsiders, if any can connect, should meet a gateway and a rate limit", e.gateway())
	for _, rule := range agentRules() {
		add(rule.id, rule.title, rule.apply(agents...))
	}
	add("media", "Outward-facing agents should have only the media tools that they need", mediaRights(agents))
	add("synced_folder", "A served agent should not be in a synced folder", e.synced())
	return report
}

type examination struct {
	Setup
	// install is nil for a profile with no identity.
	install *profile.Install
}

func fail(problem, hint string) Finding {
	return Finding{Status: Fail, Problem: problem, Cure: hint, Hint: hint}
}
func warn(problem, hint string) Finding {
	return Finding{Status: Warn, Problem: problem, Cure: hint, Hint: hint}
}

func findingOf(status string, err error) Finding {
	return Finding{Status: status, Problem: err.Error(), Cure: advice.For(err), Hint: fault.From(err).Hint}
}

func failed(action string, errs ...error) (findings []Finding) {
	for _, err := range errs {
		if err != nil {
			findings = append(findings, findingOf(Fail, err).curedBy(action))
		}
	}
	return findings
}

// Unsafe is the failing findings, as the cause of an error.
type Unsafe []Finding

func (u Unsafe) Error() string {
	var problems []string
	for _, finding := range u {
		problems = append(problems, finding.Problem)
	}
	return strings.Join(problems, "; ")
}

func (u Unsafe) cures() string {
	var cures []string
	for _, finding := range u {
		if !slices.Contains(cures, finding.Cure) {
			cures = append(cures, finding.Cure)
		}
	}
	return strings.Join(cures, " ")
}

// Refusal is nil for a safe report. Otherwise it names every failure with its cure, and wraps them as Unsafe.
func (r Report) Refusal() error {
	var unsafe Unsafe
	for _, check := range r.Checks {
		for _, finding := range check.Findings {
			if finding.Status == Fail {
				unsafe = append(unsafe, finding)
			}
		}
	}
	if len(unsafe) == 0 {
		return nil
	}
	return fault.New(fault.Refused, "public mode refuses %s: %w", text.Count(len(unsafe), "unsafe setting"), unsafe).
		WithHint("%s", unsafe.cures())
}
