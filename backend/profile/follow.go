package profile

import (
	"cmp"
	"encoding/base64"
	"os"
	"regexp"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/identity"
)

// The variables that make a holder of a process that has no profile.
const (
	OwnerVariable      = "KEYWARD_OWNER"
	RuntimeKeyVariable = "KEYWARD_RUNTIME_KEY"
)

const maxFollowed = 64

func (p *Profile) variable(name string) string {
	if p.Host.Getenv == nil {
		return ""
	}
	return strings.Trim(p.Host.Getenv(name), " \t\r\n\ufeff\u00a0\u200b'\"")
}

// ParseOwner reads an owner's DID: alone, or in what `keyward identity show` prints, or in a contact card.
func ParseOwner(typed string) (identity.DID, error) {
	owner := identity.DID(strings.TrimSpace(typed))
	// All of those that hold a second DID name the owner's first.
	if found := regexp.MustCompile(`did:key:[0-9A-Za-z]+`).FindString(typed); found != "" {
		owner = identity.DID(found)
	}
	if err := owner.Check(); err != nil {
		return "", fault.New(fault.Refused, "the owner's DID cannot be used: %w", err).
			WithCure("print it, on the owner's computer", "identity show")
	}
	return owner, nil
}

// Followed are the owners whose approval counts for agents that are not this profile's own. OwnerVariable stands in for the stored ones.
func (p *Profile) Followed() ([]identity.DID, error) {
	if typed := p.variable(OwnerVariable); typed != "" {
		owner, err := ParseOwner(typed)
		if err != nil {
			return nil, fault.New(fault.Refused, "%s is not an owner's DID", OwnerVariable).
				WithHint("A DID is did:key: and 48 more characters.").WithCure("print it, on the owner's computer", "identity show")
		}
		return []identity.DID{owner}, nil
	}
	settings, err := p.Settings()
	return settings.Follows, err
}

// OwnerToServe is whose approval a daemon asks for if it is not told. It is empty for one of the owner's own computers.
func (p *Profile) OwnerToServe() (identity.DID, error) {
	settings, err := p.Settings()
	if err != nil || (settings.Identity != nil && p.variable(OwnerVariable) == "") {
		return "", err
	}
	followed, err := p.Followed()
	if len(followed) > 1 {
		return "", fault.New(fault.Usage, "this profile follows several owners, and a daemon serves one").
			WithCure("choose", "--owner", "DID")
	}
	return cmp.Or(followed...), err
}

// Follow lets this profile use the agents that an owner has approved, and has given its daemon key access to.
func (p *Profile) Follow(owner identity.DID) error {
	return p.UpdateSettings(func(settings *Settings) error {
		switch me := settings.Identity; {
		case me != nil && (owner == me.OwnerDID || owner == me.RuntimeDID):
			return fault.New(fault.Refused, "that DID is your own").WithHint("Give the DID of the person whose agents you are to use.")
		case slices.Contains(settings.Follows, owner):
		case len(settings.Follows) >= maxFollowed:
			return fault.New(fault.Refused, "this profile is at the limit of %d followed owners", maxFollowed)
		default:
			settings.Follows = append(settings.Follows, owner)
		}
		return nil
	})
}

// Unfollow undoes Follow.
func (p *Profile) Unfollow(owner identity.DID) error {
	return p.UpdateSettings(func(settings *Settings) error {
		at := slices.Index(settings.Follows, owner)
		if at < 0 {
			return fault.New(fault.Failed, "this profile does not follow %s", owner).WithCode(fault.NotFound).
				WithCure("see whom it follows", "identity follow")
		}
		settings.Follows = slices.Delete(settings.Follows, at, at+1)
		return nil
	})
}

// AsHolder is the profile for the agents of followed owners. Beside an identity it remembers
// them apart, so that they never count among the agents that the phrase must recover.
func (p *Profile) AsHolder() (*Profile, error) {
	settings, err := p.Settings()
	if err != nil || settings.Identity == nil {
		return p, err
	}
	apart := At(p.Home, p.Host)
	apart.knownIn = "followed"
	return apart, nil
}

// HolderKey is DaemonKey, but makes none: no agent would open with it.
func (p *Profile) HolderKey() (*identity.EncryptionKey, error) {
	if p.HasDaemonKey() {
		return p.DaemonKey()
	}
	if p.variable(OwnerVariable) != "" {
		return nil, fault.New(fault.Locked, "%s is set, but %s is empty and the profile has no key", OwnerVariable, RuntimeKeyVariable).
			WithHint("Set it to the text of the holder's runtime-enc-key. CI services keep secrets from the jobs of forks.")
	}
	return nil, fault.New(fault.Locked, "the key file %s is missing", p.DaemonKeyPath()).
		WithHint("Restore it from a backup, or have the owner give access to a new key.").WithCure("make one", "daemons key")
}

// HasKeyVariable reports whether the daemon key comes from the environment.
func (p *Profile) HasKeyVariable() bool { return p.variable(RuntimeKeyVariable) != "" }

// DaemonKeyPlace names where the daemon key comes from, for a message.
func (p *Profile) DaemonKeyPlace() string {
	if p.HasKeyVariable() {
		return RuntimeKeyVariable
	}
	return p.DaemonKeyPath()
}

// keyFromVariable also takes the text in base64, as services that mask only one plain line need it. No error repeats the value.
func (p *Profile) keyFromVariable() (*identity.EncryptionKey, error) {
	value := p.variable(RuntimeKeyVariable)
	decoded, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(value), ""))
	for _, content := range [][]byte{[]byte(value), decoded} {
		if key := parseDaemonKeyFile(content); key != nil {
			return key, nil
		}
	}
	problem := "is not the whole text of a key file"
	if _, err := ParseDaemonKey(value); err == nil {
		problem = "holds a public key"
	} else if _, err := os.Stat(value); err == nil {
		problem = "holds a path"
	}
	return nil, fault.New(fault.Refused, "%s %s", RuntimeKeyVariable, problem).
		WithHint("Set it to all that is in the holder's runtime-enc-key, from { to } and with its quotes, or to that in base64.")
}
