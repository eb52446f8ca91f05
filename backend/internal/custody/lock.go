package custody

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/secret"
)

// HasLock reports whether any row is under a whole-file password.
func (s *State) HasLock() bool {
	_, salted := s.Row(lockSaltRow)
	return salted && slices.ContainsFunc(s.Rows, func(row adf.Row) bool { return row.Algorithm == underLock })
}

// Locked reports whether the file has a local lock, so that nothing opens without its password.
func (s *State) Locked() bool { return s.HasLock() && !s.hasEnvelopes() }

// WeakLock reports whether a whole-file password lies over envelopes, which open without it.
func (s *State) WeakLock() bool { return s.HasLock() && s.hasEnvelopes() }

// NeedsLockPassword reports whether something of worth is still behind that
// password. The public key is not: the DID holds it too.
func (s *State) NeedsLockPassword() bool {
	return s.Keys.Lock == nil && s.HasLock() &&
		slices.ContainsFunc(s.Rows, func(row adf.Row) bool { return row.Algorithm == underLock && row.Purpose != publicKeyRow })
}

// RequireLockOpen fails if NeedsLockPassword.
func (s *State) RequireLockOpen() error {
	if s.NeedsLockPassword() {
		return s.needLockPassword()
	}
	return nil
}

func (s *State) needLockPassword() error {
	return fault.New(fault.Locked, "%s has a local lock", s.FileName()).WithCode(fault.LockPasswordNeeded).
		WithHint("Enter its lock password.").WithCure("read that from a file", "--lock-file")
}

// OpenLock stretches a lock password. It gives nil if none was given or the file has no lock.
func (s *State) OpenLock(password secret.Text) (*envelope.LockKey, error) {
	if !password.Given() || !s.HasLock() {
		return nil, nil
	}
	salt, _ := s.Row(lockSaltRow)
	params, _ := s.Row(lockParamsRow)
	return envelope.OpenLock(password, string(salt.Value), string(params.Value), s.lockOpens)
}

func (s *State) lockOpens(key *envelope.LockKey) bool {
	return slices.ContainsFunc(s.Rows, func(row adf.Row) bool {
		_, opens := Keyring{Lock: key}.Open(row)
		return opens && row.Algorithm == underLock
	})
}

// PutUnderLock puts every row under a local lock and removes both envelopes,
// so that nothing opens without the password.
func (e *Edit) PutUnderLock(key *envelope.LockKey) error {
	if err := e.Tx.RequireAlone(); err != nil {
		return err
	}
	if err := e.RequireLockOpen(); err != nil {
		return err
	}
	if len(e.Stranded()) > 0 {
		return e.ClosedError()
	}
	old := e.Keys
	e.Envelopes, e.Keys = map[envelope.Name]*envelope.Descriptor{}, Keyring{Lock: key}
	e.seal(lockSaltRow, []byte(key.Salt))
	e.seal(lockParamsRow, []byte(key.Params))
	e.reseal(old)
	return nil
}

// LiftLock takes the lock's own rows away once everything that opens has left it.
func (e *Edit) LiftLock() error {
	if err := e.RequireLockOpen(); err != nil {
		return err
	}
	if e.Keys.Lock != nil && e.Keys.Credentials == nil &&
		len(e.SecretNames(func(row adf.Row) bool { return row.Algorithm == underLock })) > 0 {
		return e.ClosedError() // those secrets would have nowhere to go
	}
	e.SealLoose()
	e.DeleteRow(lockSaltRow)
	return nil
}
