package custody

import (
	"sync"

	"keyward/backend/adf"
	"keyward/backend/private"
	"keyward/backend/profile"
	"keyward/backend/receipt"
)

// Read surveys a file without unlocking or changing it.
func Read(install *profile.Install, path string) (*State, error) {
	return read(profileOf(install), path, func() (*profile.Install, error) { return install, nil })
}

// ReadIn is Read for a process that has just started: its settings load, and its
// first signature is checked, on another core. The key store waits, since it may prompt.
func ReadIn(home *profile.Profile, path string) (*State, error) {
	// A profile that has never been used gets no lock folder.
	if !home.HasSettings() {
		return read(nil, path, home.InstallIfAny)
	}
	identified := sync.OnceValues(home.InstallIfAny)
	go func() {
		if install, _ := identified(); install != nil { // read reports a failure
			receipt.Expect(install.Delegation)
		}
	}()
	return read(home, path, identified)
}

func read(home *profile.Profile, path string, identified func() (*profile.Install, error)) (state *State, err error) {
	err = view(home, path, func(resolved string, reader *adf.Reader) error {
		snapshot, err := reader.Snapshot()
		if err != nil {
			return err
		}
		install, err := identified()
		if err == nil {
			state, err = survey(install, resolved, snapshot)
		}
		return err
	})
	return state, err
}

// View is adf.View, kept apart from this profile's writers.
func View(install *profile.Install, path string, read func(resolved string, reader *adf.Reader) error) error {
	return view(profileOf(install), path, read)
}

func view(home *profile.Profile, path string, read func(resolved string, reader *adf.Reader) error) error {
	resolved, err := adf.Resolve(path)
	if err != nil {
		return err
	}
	if home != nil {
		unlock, err := home.LockAgent(resolved, false)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return adf.View(resolved, func(reader *adf.Reader) error { return read(resolved, reader) })
}

func profileOf(install *profile.Install) *profile.Profile {
	if install == nil {
		return nil
	}
	return install.Profile
}

// View reads the agent's content. If its encryption has changed since the state was read, it is read as it is now.
func (s *State) View(read func(*adf.Reader) error) error {
	return View(s.Install, s.Path, func(_ string, reader *adf.Reader) error {
		stored, err := reader.Private()
		if err != nil {
			return err
		}
		current := *s
		if stored != s.Private {
			if current.Privacy, err = private.Parse(stored); err != nil {
				return err
			}
		}
		reader.UseSealing(current.Sealing())
		return read(reader)
	})
}
