// Package voice holds an agent's voice sessions. LiveKit and the owner's worker carry the
// sound. Keyward keeps the API secret, scopes the tokens, and runs the worker's tool calls.
//
// Set turns voice on for an agent. A daemon has one Hub, which starts and ends its sessions.
package voice

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/network/netguard"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// The limits of a session's length.
const (
	DefaultSeconds = 600
	longestSeconds = 4 * 60 * 60
)

// Status is an agent's voice. It has no secret.
type Status struct {
	// URL is empty while voice is off.
	URL        string `json:"url"`
	APIKey     string `json:"api_key"`
	MaxSeconds int    `json:"max_seconds"`
	Video      bool   `json:"video"`
	HasSecret  bool   `json:"has_secret"`
	// Sessions are those that this profile's daemons hold now.
	Sessions []profile.VoiceSession `json:"sessions"`
}

// Show changes nothing.
func Show(source custody.Source) (Status, error) {
	state, err := source.Read()
	if err != nil {
		return Status{}, err
	}
	granted := state.Grants().Voice
	_, hasSecret := state.Row(secrets.LiveKitSecret)
	return Status{granted.URL, granted.APIKey, granted.MaxSeconds, granted.Video, hasSecret, Sessions(source.Profile, state.DID)}, nil
}

// Change is settings as a person types them. What is left out stays as it is.
type Change struct {
	URL, APIKey string
	MaxSeconds  *int
	Video       *bool
	APISecret   secret.Text
	// NewWorkerKey shuts out the worker that has the present one.
	NewWorkerKey bool
}

// Set turns voice on or changes it, in one transaction. A live session then ends.
func Set(source custody.Source, change Change) (custody.Report, error) {
	return source.Signed(func(e *custody.Edit) error {
		grants := e.Grants()
		next, err := change.applyTo(grants.Voice)
		if err != nil {
			return err
		}
		if change.APISecret.Given() {
			if err := agent.PutSecret(e, secrets.LiveKitSecret, secret.Hide(bare(change.APISecret.Reveal()))); err != nil {
				return err
			}
		}
		if held, err := secrets.Hold(e.State, secrets.LiveKitSecret); err == nil && held.Is(secret.Hide(next.APIKey)) {
			return fault.New(fault.Refused, "the API key is the same as the API secret").
				WithHint("Every room token shows the key. It is the shorter of the two, and usually begins with API.")
		}
		// One that is there before voice is on may be a former owner's.
		if _, has := e.Row(secrets.WorkerKey); !has || !grants.Voice.On() || change.NewWorkerKey {
			e.DeleteRow(secrets.WorkerKey) // so that code's access does not pass to the new one
			if err := agent.PutSecret(e, secrets.WorkerKey, newToken()); err != nil {
				return err
			}
			e.Note("Its worker, the program that speaks for it, needs the new secret %s.", secrets.WorkerKey)
		}
		if !grants.Voice.On() && grants.Mode == receipt.Auto {
			e.Note("In its present mode, a caller can have it use its tools without asking you.")
		}
		grants.Voice = next
		e.SetGrants(grants)
		e.Log("permissions_changed", "", "Set up its voice sessions")
		return nil
	})
}

// Off ends its sessions and deletes its worker's key. The API secret stays.
func Off(source custody.Source) (custody.Report, error) {
	return source.Signed(func(e *custody.Edit) error {
		grants := e.Grants()
		grants.Voice = receipt.Voice{}
		e.SetGrants(grants)
		e.DeleteRow(secrets.WorkerKey)
		e.Log("permissions_changed", "", "Switched its voice sessions off")
		return nil
	})
}

func newToken() secret.Text { return secret.Hide(rand.Text() + rand.Text()) }

func (c Change) applyTo(next receipt.Voice) (_ receipt.Voice, err error) {
	if !next.On() && (c.URL == "" || c.APIKey == "") {
		return next, fault.New(fault.Usage, "voice needs the LiveKit server's address and its API key")
	}
	if c.URL != "" {
		if next.URL, err = parseURL(bare(c.URL)); err != nil {
			return next, err
		}
	}
	if c.APIKey != "" {
		const longest = 128
		next.APIKey = bare(c.APIKey)
		odd := func(r rune) bool { return r <= ' ' || r > '~' }
		if next.APIKey == "" || len(next.APIKey) > longest || strings.ContainsFunc(next.APIKey, odd) {
			return next, fault.New(fault.Refused, "the API key must be one word of up to %d ASCII characters", longest).
				WithHint("Copy the key alone, without its secret.")
		}
	}
	next.MaxSeconds, next.Video = *cmp.Or(c.MaxSeconds, new(cmp.Or(next.MaxSeconds, DefaultSeconds))), *cmp.Or(c.Video, &next.Video)
	if next.MaxSeconds < 1 || next.MaxSeconds > longestSeconds {
		return next, fault.New(fault.Refused, "a session lasts from 1 second to 4 hours, which is %d seconds", longestSeconds)
	}
	return next, nil
}

// bare takes off what comes along from the lines of a .env file, in which LiveKit hands out its settings.
func bare(pasted string) string {
	if name, value, assigned := strings.Cut(pasted, "="); assigned && strings.Contains(name, "LIVEKIT_") {
		pasted = value
	}
	return strings.TrimFunc(pasted, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) })
}

func parseURL(typed string) (string, error) {
	const longest = 1024
	hasScheme := strings.Contains(typed, "://")
	if !hasScheme {
		typed = "wss://" + typed
	}
	refusal := fault.New(fault.Refused, "that is not the address of a LiveKit server").
		WithHint("Write it like wss://my-project.livekit.cloud or ws://127.0.0.1:7880, with no password or query.")
	address, err := url.Parse(typed)
	if err != nil || len(typed) > longest || address.User != nil || address.RawQuery+address.Fragment != "" {
		return "", refusal
	}
	web := map[string]string{"ws": "http", "http": "http", "wss": "https", "https": "https"}[address.Scheme]
	if !hasScheme && netguard.IsLoopbackName(address.Hostname()) {
		web = "http"
	}
	origin, err := netguard.ParseOrigin(web+"://"+address.Host, "")
	if err != nil {
		return "", refusal
	}
	return "ws" + strings.TrimPrefix(origin, "http") + strings.TrimRight(address.EscapedPath(), "/"), nil
}

// Sessions are an agent's, in whichever process of this profile.
func Sessions(home *profile.Profile, did identity.DID) []profile.VoiceSession {
	all := append([]profile.VoiceSession{}, home.VoiceSessions()...)
	return slices.DeleteFunc(all, func(session profile.VoiceSession) bool { return session.Agent != did })
}

// Stop ends a session that any process of this profile holds, and waits for that. One that is not live is left at that.
func Stop(ctx context.Context, home *profile.Profile, id string) error {
	const patience = 15 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for asked := false; ; asked = true {
		live := home.VoiceSessions()
		at := slices.IndexFunc(live, func(session profile.VoiceSession) bool { return session.ID == id })
		if at < 0 {
			return nil
		}
		if !asked {
			if err := home.AskVoiceToStop(live[at]); err != nil {
				return err
			}
		}
		select {
		case <-time.After(glance / 4):
		case <-ctx.Done():
			return fault.New(fault.Failed, "the daemon has not ended the session yet").WithHint("It was asked to. See its log, or stop it.")
		}
	}
}
