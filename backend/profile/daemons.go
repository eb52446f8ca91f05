package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
)

// DaemonRecord is a daemon key that this install trusts, once did, or has revoked.
type DaemonRecord struct {
	// Key is empty for a daemon that was known here only by its slots.
	Key  string `json:"key"`
	Name string `json:"name,omitempty"`
	// Revoked asks for a new data key in every agent that the daemon could open.
	Revoked bool `json:"revoked,omitempty"`
	// Since is when the owner last trusted or revoked it here, in Unix nanoseconds.
	Since int64 `json:"since,omitempty,string"`
	// Ended is when it was last revoked. Trusting it again does not bring back what single agents had given it before.
	Ended int64 `json:"ended,omitempty,string"`
}

// EndedAt is Ended, also where a version that kept none has revoked the key.
func (r DaemonRecord) EndedAt() int64 {
	if r.Revoked {
		return max(r.Ended, r.Since)
	}
	return r.Ended
}

// ParseDaemonKey reads a daemon's public key, alone or in all that `keyward daemons key` prints.
func ParseDaemonKey(encoded string) (identity.Recipient, error) {
	key, err := keyAmong(encoded)
	if err == nil {
		err = key.Check()
	}
	if err != nil {
		return key, fault.New(fault.Refused, "this is not a daemon's public key: %w", err).
			WithHint("Copy the line in the daemon's runtime-enc-key.pub.").WithCure("print it there", "daemons key")
	}
	return key, nil
}

func keyAmong(pasted string) (found identity.Recipient, _ error) {
	if strings.Contains(pasted, "private_key") {
		return found, errors.New("it holds the private key, which must stay on the server")
	}
	words := strings.FieldsFunc(pasted, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+/=", r)
	})
	keys := map[identity.Recipient]bool{}
	for _, word := range words {
		if key, err := identity.ParseRecipient(word); err == nil {
			found, keys[key] = key, true
		}
	}
	switch stated := regexp.MustCompile(`(?i)fingerprint(?: is|":)\s*"?([0-9a-f]{16})\b`).FindStringSubmatch(pasted); {
	case len(keys) == 0:
		return identity.ParseRecipient(pasted) // which takes a key that a mail program broke over two lines
	case len(keys) > 1:
		return found, errors.New("it holds several keys")
	case stated != nil && !strings.EqualFold(stated[1], found.Fingerprint()):
		return found, errors.New("it does not have the fingerprint that came with it")
	}
	return found, nil
}

// DaemonKeys are the trusted keys by slot label.
func (s Settings) DaemonKeys() (map[string]identity.Recipient, error) {
	keys := map[string]identity.Recipient{}
	for i, encoded := range s.TrustedDaemons {
		key, err := identity.ParseRecipient(encoded)
		if err != nil {
			return nil, fault.New(fault.Refused, "entry %d of trustedDaemonEncKeys in settings.json is not a key: %w", i+1, err).
				WithHint("Mend or remove that entry.")
		}
		keys[envelope.DaemonLabel(key)] = key
	}
	return keys, nil
}

// RecordDaemons notes keys that were added to the settings by hand, before they
// get a slot, so that removing them by hand later removes the slot too.
func (i *Install) RecordDaemons() error {
	keys, err := i.Settings.DaemonKeys()
	if err != nil {
		return err
	}
	unrecorded := func(label string) bool {
		record, found := i.Settings.Daemons[label]
		return !found || record.Revoked
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(keys)), unrecorded) {
		return nil
	}
	return i.Profile.UpdateSettings(func(settings *Settings) error {
		keys, err := settings.DaemonKeys()
		for _, key := range keys {
			settings.recordDaemon(key, "", settings.Daemons[envelope.DaemonLabel(key)].Since)
		}
		return err
	})
}

func (s *Settings) recordDaemon(key identity.Recipient, name string, since int64) {
	label := envelope.DaemonLabel(key)
	before := s.Daemons[label]
	s.putDaemon(label, DaemonRecord{Key: key.String(), Name: cmp.Or(name, before.Name), Since: since, Ended: before.EndedAt()})
}

func (s *Settings) putDaemon(label string, record DaemonRecord) {
	if s.Daemons == nil {
		s.Daemons = map[string]DaemonRecord{}
	}
	s.Daemons[label] = record
}

// TrustDaemon lets a daemon open the credentials of every agent, as each is next opened.
func (p *Profile) TrustDaemon(key identity.Recipient, name string) error {
	if err := key.Check(); err != nil {
		return fmt.Errorf("this key cannot be trusted: %w", err)
	}
	return p.UpdateSettings(func(settings *Settings) error {
		settings.TrustedDaemons = append(slices.DeleteFunc(settings.TrustedDaemons, sameKey(key)), key.String())
		settings.recordDaemon(key, name, time.Now().UnixNano())
		return nil
	})
}

// RevokeDaemon takes a daemon's slots away as each agent is next opened, and
// with them the data keys that it has seen, unless keepKeys is set.
func (p *Profile) RevokeDaemon(label string, keepKeys bool) error {
	return p.revoke(label, "", keepKeys, time.Now())
}

// RevokeHolder is RevokeDaemon for a key whose name is in the agents, and not in the settings.
// since is when it last got access, by a clock that may be ahead of this one.
func (p *Profile) RevokeHolder(label, name string, since time.Time) error {
	return p.revoke(label, name, false, slices.MaxFunc([]time.Time{time.Now(), since.Add(1)}, time.Time.Compare))
}

func (p *Profile) revoke(label, name string, keepKeys bool, at time.Time) error {
	return p.UpdateSettings(func(settings *Settings) error {
		trusted, err := settings.DaemonKeys()
		if key, listed := trusted[label]; listed {
			settings.TrustedDaemons = slices.DeleteFunc(settings.TrustedDaemons, sameKey(key))
			settings.recordDaemon(key, "", 0)
		}
		record := settings.Daemons[label]
		record.Name, record.Revoked, record.Since = cmp.Or(record.Name, name), !keepKeys, at.UnixNano()
		record.Ended = max(record.Ended, record.Since)
		settings.putDaemon(label, record)
		return err
	})
}

func sameKey(key identity.Recipient) func(string) bool {
	return func(encoded string) bool {
		listed, err := identity.ParseRecipient(encoded)
		return err == nil && listed == key
	}
}
