package agent

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
)

// Holder is a key that opens one agent's secrets: a server's, a CI job's or a teammate's.
type Holder = custody.KeyHolder

// Holders lists them by name, with the trusted daemons that open this agent too.
func (a *Agent) Holders() []Holder { return a.state.Holders() }

// Held reports whether the agent is another owner's, and is used here by a holder's key. Nothing can then be approved.
func (a *Agent) Held() bool { return a.state.Headless }

// RequireOwner fails if Held, so that nobody is asked to confirm a change in vain.
func (a *Agent) RequireOwner() error { return a.state.RequireOwner() }

// DescribeHolder reads a key and a name as they were typed, to show the fingerprint before access is given.
func DescribeHolder(typedKey, name string) (Holder, error) {
	const maxName = 100
	key, err := profile.ParseDaemonKey(typedKey)
	if err != nil {
		return Holder{}, err
	}
	if name = cleanName(name); name != "" && (!isPlainLine(name) || utf8.RuneCountInString(name) > maxName) {
		return Holder{}, fault.New(fault.Refused, "a holder's name must be one line of at most %d visible characters", maxName)
	}
	return Holder{Name: name, Key: key.String(), Fingerprint: key.Fingerprint()}, nil
}

func cleanName(typed string) string { return norm.NFC.String(strings.TrimSpace(typed)) }

// AddHolder lets a key open this agent's secrets, and with canSign its signing key.
func (a *Agent) AddHolder(typedKey, name string, canSign bool) error {
	holder, err := DescribeHolder(typedKey, name)
	if err != nil {
		return err
	}
	key, err := identity.ParseRecipient(holder.Key)
	if err != nil {
		return err
	}
	return a.change(func(e *custody.Edit) error {
		if e.Locked() {
			return fault.New(fault.Failed, "%s has a local lock, which no holder can open", e.FileName()).
				WithCure("remove the lock", "lock remove")
		}
		if !e.CredentialsOpen() {
			return e.ClosedError()
		}
		if e.Privacy != nil {
			e.Note("What %s has encrypted as a private agent stays closed to a holder.", e.FileName())
		}
		gift := map[bool]string{false: "the secrets", true: "the secrets and the signing key"}[canSign]
		e.Log("holder_added", holder.Fingerprint, "Gave %s %s", holder.Title(), gift)
		return e.AddHolder(key, holder.Name, canSign)
	})
}

// FindHolder picks one of these by its fingerprint, its key or its name.
func FindHolder(holders []Holder, typed string) (Holder, error) {
	typed = cleanName(typed)
	fingerprint := strings.TrimPrefix(typed, envelope.DaemonLabelPrefix)
	if key, err := profile.ParseDaemonKey(typed); err == nil {
		fingerprint = key.Fingerprint()
	}
	if at := slices.IndexFunc(holders, func(holder Holder) bool { return strings.EqualFold(holder.Fingerprint, fingerprint) }); at >= 0 {
		return holders[at], nil
	}
	var found Holder
	var fingerprints []string
	for _, holder := range holders {
		if typed != "" && strings.EqualFold(holder.Name, typed) && !slices.Contains(fingerprints, holder.Fingerprint) {
			found, fingerprints = holder, append(fingerprints, holder.Fingerprint)
		}
	}
	switch len(fingerprints) {
	case 0:
		return Holder{}, fault.New(fault.Failed, "no holder has that name, key or fingerprint").WithCode(fault.NotFound).
			WithCure("see them", "access list")
	case 1:
		return found, nil
	default:
		return Holder{}, fault.New(fault.Usage, "several keys have that name: %s", strings.Join(fingerprints, ", ")).
			WithHint("Nothing was changed. Name each by its fingerprint.")
	}
}

// RemoveHolder shuts a holder out under new data keys. One that could sign still can,
// unless newDID has the agent get a new signing key too.
func (a *Agent) RemoveHolder(typed string, newDID bool) error {
	return a.change(func(e *custody.Edit) error {
		holder, err := FindHolder(e.Holders(), typed)
		if err != nil {
			return err
		}
		e.Log("holder_removed", holder.Fingerprint, "Took access away from %s, and replaced the data keys", holder.Title())
		if err := e.RemoveHolder(holder.Label()); err != nil || !newDID || !holder.CanSign {
			return err
		}
		e.Log("rekeyed", string(e.DID), "Gave the agent a new identity")
		if err := e.NewDID(); err != nil {
			return err
		}
		e.Note("Its new DID is %s, which its peers must learn.", e.DID)
		return nil
	})
}

// openHeld opens another owner's agent with this profile's daemon key.
func openHeld(home *profile.Profile, path string, owner identity.DID) (*Agent, error) {
	source, err := custody.HeldSource(home, path, owner)
	if err != nil {
		return nil, err
	}
	return openSource(source)
}

func openSource(source Source) (*Agent, error) {
	state, err := source.Read()
	if err != nil {
		return nil, err
	}
	return &Agent{state: state, report: custody.NewReport()}, nil
}

// adviseToFollow is for a file that waits for a review only because its holder has yet to say whose approval counts.
func adviseToFollow(home *profile.Profile, state *custody.State) error {
	if state.Yours() || !home.HasDaemonKey() {
		return nil
	}
	unfollowed := fault.New(fault.NeedsReview, "%s is of an owner whom this profile does not follow", state.FileName()).
		WithCode(fault.NotFollowed)
	switch key, err := home.DaemonKey(); {
	case home.HasKeyVariable():
		return unfollowed.WithHint("Set %s to the DID that the owner gives you.", profile.OwnerVariable)
	case err == nil && state.HasSlotFor(key.Recipient()):
		return unfollowed.WithHint("It gives access to the key here. Ask its owner for their DID, since a file can name anyone.").
			WithCure("use what they have approved", "identity follow", "DID")
	default:
		return nil
	}
}
