package custody

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/reach"
)

// Unlock opens what this install's keys open, and compares the file with its
// receipt. lock is the local lock's key, or nil. Nothing is written.
func (s *State) Unlock(lock *envelope.LockKey) error {
	if lock != nil && s.HasLock() {
		if !s.lockOpens(lock) {
			return s.needLockPassword()
		}
		s.Keys.Lock = lock
	}
	if s.Install != nil {
		for name, descriptor := range s.Envelopes {
			key, err := s.unwrap(descriptor)
			if err != nil {
				return err
			}
			*s.Keys.of(name) = key
		}
	}
	if s.Scenario != Unclaimed && !s.signingKeyVouched() {
		row, _ := s.Row(privateKeyRow)
		_, err := s.SigningKey()
		s.KeysBroken = err != nil && (row.Algorithm != underLock || !s.HasLock() || s.Keys.Lock != nil)
	}
	return s.compareWithReceipt()
}

// signingKeyVouched spares working out the DID's key again: no receipt is signed over a broken one.
func (s *State) signingKeyVouched() bool {
	row, _ := s.Row(privateKeyRow)
	if s.Approval == nil || row.Algorithm != underIdentity || s.Approval.Sealed[privateKeyRow] != digestOf(row) {
		return false
	}
	return s.Opens(row)
}

func (s *State) compareWithReceipt() error {
	s.Reach = reach.Of(s.Snapshot)
	return s.findChanges()
}

// unwrap tries this install's key, and only then a phrase, and only a phrase that a slot may be for.
func (s *State) unwrap(descriptor *envelope.Descriptor) (*envelope.DataKey, error) {
	install := s.Install
	own, err := install.OpeningKey()
	if err != nil {
		return nil, err
	}
	if key := descriptor.Unwrap(envelope.RuntimeSlot, string(install.RuntimeDID), own); key != nil {
		return key, nil
	}
	// A wrong key in the key store must not pass for a file without a slot.
	if _, err := install.Runtime(); err != nil {
		return nil, err
	}
	mayBeFor := func(owner identity.DID) bool {
		_, labelled := descriptor.Find(envelope.OwnerSlot, string(owner))
		return labelled || (s.OwnerVerified && s.Owner == owner)
	}
	var key *envelope.DataKey
	if mayBeFor(install.OwnerDID) {
		owner, err := install.Owner()
		if err != nil {
			return nil, err
		}
		key = descriptor.Unwrap(envelope.OwnerSlot, string(install.OwnerDID), owner.Encryption)
	}
	for _, former := range slices.Backward(install.Former) {
		if key == nil && mayBeFor(former.DID) {
			if key, err = unwrapAsFormer(install, former, descriptor); err != nil {
				return nil, err
			}
		}
	}
	s.borrowed = s.borrowed || key != nil
	return key, nil
}

func unwrapAsFormer(
	install *profile.Install, former profile.FormerOwner, descriptor *envelope.Descriptor,
) (key *envelope.DataKey, err error) {
	owner, runtime, err := install.FormerKeys(former)
	if owner != nil {
		key = descriptor.Unwrap(envelope.OwnerSlot, string(former.DID), owner.Encryption)
	}
	if key == nil && runtime != nil {
		key = descriptor.Unwrap(envelope.RuntimeSlot, string(runtime.Signing.DID()), runtime.Encryption)
	}
	return key, err
}

// SigningKey opens the agent's own key.
func (s *State) SigningKey() (*identity.SigningKey, error) {
	row, _ := s.Row(privateKeyRow)
	if der, ok := s.Keys.Open(row); ok {
		if key, err := identity.ParseSigningKey(der); err == nil && key.DID() == s.DID {
			return key, nil
		}
	}
	if s.Headless {
		return nil, s.cannotSign()
	}
	return nil, fault.New(fault.Locked, "no key of yours opens the agent's signing key").
		WithHint("If the agent is yours, import the phrase that it was made with. Otherwise claim it.")
}

// AwaitsKey reports whether a row is closed only because its password or key is not at hand.
func (s *State) AwaitsKey(row adf.Row) bool {
	return (row.Algorithm == underCredentials && s.Envelopes[envelope.Credentials] != nil && s.Keys.Credentials == nil) ||
		(row.Algorithm == underLock && s.HasLock() && s.Keys.Lock == nil)
}

// Stranded are the secrets under a credentials envelope that is not open.
func (s *State) Stranded() []string {
	return s.SecretNames(s.isStranded)
}

func (s *State) isStranded(row adf.Row) bool {
	return IsSecret(row.Purpose) && row.Algorithm == underCredentials && s.Keys.Credentials == nil &&
		s.Envelopes[envelope.Credentials] != nil
}

// PhraseOpens tries an owner's key alone on the file, as a fresh install would.
func (s *State) PhraseOpens(owner *identity.Owner) (signingKey, credentials bool) {
	alone := *s
	alone.Keys = Keyring{}
	for name, descriptor := range s.Envelopes {
		*alone.Keys.of(name) = descriptor.Unwrap(envelope.OwnerSlot, string(owner.DID()), owner.Encryption)
	}
	_, err := alone.SigningKey()
	// A slot can hold a key that is not the one that the secrets are under.
	sealed := alone.SecretNames(func(row adf.Row) bool { return row.Algorithm == underCredentials })
	opened := alone.SecretNames(func(row adf.Row) bool {
		return alone.Opens(row) && !IsPlain(row)
	})
	return err == nil && alone.Keys.Identity != nil, alone.Keys.Credentials != nil && (len(opened) > 0 || len(sealed) == 0)
}
