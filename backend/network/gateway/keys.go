package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/internal/live"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

// Settings name the keys, and never hold one. The zero value is no gateway.
type Settings struct {
	// Agent is the file that holds the keys, and Secrets are their names in it.
	Agent   string
	Secrets []string
	// Skin is a built-in skin's name, or a folder.
	Skin string
}

// On reports whether a gateway was asked for, even by halves.
func (s Settings) On() bool { return s.Agent != "" || len(s.Secrets) > 0 || s.Skin != "" }

// Keys follows the secrets that open a gateway.
type Keys struct {
	agent *live.Agent
	names []string

	// The keys are taken once for each state of the agent, and not for each visitor.
	mu       sync.Mutex
	from     *custody.State
	keys     []*key
	problems []error
}

type key struct {
	name  string
	value secret.Text
	// version differs each time that the secret is set, even to a former value.
	version [sha256.Size]byte
}

// OpenKeys fails unless at least one key can be read now. source is how this host reads agents; its path is not used.
func OpenKeys(settings Settings, source agent.Source) (keys *Keys, err error) {
	if settings.Agent == "" || len(settings.Secrets) == 0 {
		return nil, fault.New(fault.Usage, "the gateway needs an agent file and the name of a secret in it").
			WithCure("store a key", "secret set", "FILE", "NAME").WithCure("use it", "--gateway-agent", "FILE", "--gateway-secret", "NAME")
	}
	if source.Path, err = adf.Resolve(settings.Agent); err != nil {
		return nil, err
	}
	keys = &Keys{agent: live.Of(source), names: settings.Secrets}
	if usable, problems := keys.read(); len(usable) == 0 {
		return nil, problems[0]
	}
	return keys, nil
}

// Values are the keys that open the gateway now, by name, and why the others do not.
func (k *Keys) Values() (map[string]secret.Text, []error) {
	keys, problems := k.read()
	values := map[string]secret.Text{}
	for _, key := range keys {
		values[key.name] = key.value
	}
	return values, problems
}

func (k *Keys) read() (keys []*key, problems []error) {
	state, err := k.agent.State()
	if err != nil {
		return nil, []error{err}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if state != k.from {
		k.from = state
		k.keys, k.problems = take(state, k.names)
	}
	return k.keys, k.problems
}

func take(state *custody.State, names []string) (keys []*key, problems []error) {
	use := secrets.Use{
		Purpose: secrets.Gateway, Destination: "this computer's gateway", Warn: func(sentence string) { slog.Warn(sentence) },
	}
	for _, name := range names {
		row, _ := state.Row(agent.StoredName(state.Snapshot, name))
		if err := secrets.Unchosen(state, row.Purpose); err != nil {
			problems = append(problems, err.WithCure("store a key", "secret set", "FILE", "NAME"))
			continue
		}
		opened, err := secrets.TakeOne(state, use, row.Purpose)
		if value := strings.TrimSpace(opened.Reveal()); err == nil && value != "" {
			keys = append(keys, &key{name, secret.Hide(value), sha256.Sum256(slices.Concat(row.Value, []byte(opened.Reveal())))})
			continue
		}
		problems = append(problems, fault.New(fault.Failed, "%s has no sealed secret named %.200q for the gateway", state.FileName(), name).
			WithHint("The gateway takes the secret's name, never its value.").WithCure("store it", "secret set"))
	}
	return keys, problems
}

// match compares digests, so that its time tells neither a key's length nor which one fits.
func match(keys []*key, presented string) (matched *key) {
	guess := sha256.Sum256([]byte(strings.TrimSpace(presented)))
	for _, key := range keys {
		if want := sha256.Sum256([]byte(key.value.Reveal())); subtle.ConstantTimeCompare(guess[:], want[:]) == 1 {
			matched = key
		}
	}
	return matched
}
