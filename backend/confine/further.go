package confine

import (
	"os"

	"keyward/backend/fault"
)

// AdmitPath resolves one of a Spec's Readable or Writable, or says why no program may be given it.
func AdmitPath(path, profile string) (string, error) {
	home, _ := os.UserHomeDir()
	return (&plan{Spec: Spec{Profile: resolved(profile)}, home: resolved(home)}).admit(path)
}

// Shows reports whether a path is part of the system, or of what a sandbox is given.
func Shows(given []string, path string) bool {
	return withinAny(resolved(path), append(systemFolders(), given...))
}

// addWritable guards each further folder as it does the first.
func (p *plan) addWritable() error {
	for _, given := range p.Writable {
		folder, err := p.admitChosen(given)
		if err != nil {
			return err
		}
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return fault.New(fault.Usage, "%s is not a folder", given)
		}
		p.Roots = outermost(append(p.Roots, folder))
	}
	return nil
}
