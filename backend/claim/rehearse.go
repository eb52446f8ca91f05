package claim

import "keyward/backend/adf"

// Rehearse fails as a stranger's Claim would on these answers, and writes
// nothing. It spares a profile from getting an identity for a claim that fails.
func Rehearse(path string, options Options) error {
	state, err := prepare(nil, path, options)
	if err != nil {
		return err
	}
	if err := state.RequireLockOpen(); err != nil {
		return err
	}
	if _, err := openWithSharePassword(state, options.SharePassword); err != nil {
		return err
	}
	if options.CopyTo == "" && !adf.Writable(state.Path) {
		return onlyAsCopy(state)
	}
	return nil
}
