package pack

import (
	"encoding/json"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Consent is what the owner has agreed to. No part of it implies another.
type Consent struct {
	// Token is that of the preview that was shown.
	Token string `json:"token"`
	// NewSigner accepts another key than the pinned one, and moves the pin.
	NewSigner      bool `json:"new_signer"`
	Downgrade      bool `json:"downgrade"`
	OverwriteEdits bool `json:"overwrite_edits"`
}

// Preview is what installing a package would do.
type Preview struct {
	Summary
	Trust Trust `json:"trust"`
	// PinnedKey is set if it is another than the signer's.
	PinnedKey string `json:"pinned_key"`
	// InstalledVersion and InstalledKey are what the agent says that it has now.
	InstalledVersion string `json:"installed_version"`
	InstalledKey     string `json:"installed_key"`
	// DowngradeFrom is a version, in this agent or installed last on this profile, that the package does not follow.
	DowngradeFrom string   `json:"downgrade_from"`
	Changes       []Change `json:"changes"`
	Token         string   `json:"token"`
}

// Check says why Install would refuse with this consent.
func (p Preview) Check(consent Consent) error {
	if p.Trust == OtherKey && !consent.NewSigner {
		return fault.New(fault.Refused, "%s is signed by another key than the one pinned for it", p.Package).WithCode(KeyMismatch).
			WithHint("It may be a forgery. Ask its publisher to confirm the new key, %s.", p.Key).WithCure("take that key", "--force")
	}
	if p.DowngradeFrom != "" && !consent.Downgrade {
		return fault.New(fault.Usage, "version %q is not known to be newer than %q, which was installed before",
			p.Version, p.DowngradeFrom).
			WithCode(Downgrade).WithHint("An older version may bring back a flaw.").WithCure("install it all the same", "--downgrade")
	}
	if err := checkEdits(p.Changes, consent); err != nil {
		return err
	}
	return checkToken(p.Token, consent)
}

// PreviewInstall changes nothing.
func PreviewInstall(a *agent.Agent, p *Package) (preview Preview, err error) {
	source := a.Source()
	pins, err := source.Profile.Pins()
	if err != nil {
		return preview, err
	}
	_, err = source.Rehearse(func(e *custody.Edit) (err error) {
		preview, err = p.write(e, pinOf(pins, p.summary.Package))
		return err
	})
	return preview, err
}

// Install adds or updates a package in one transaction, and returns what it did.
func Install(a *agent.Agent, p *Package, consent Consent) (done Preview, err error) {
	source := a.Source()
	err = source.Sign(func(e *custody.Edit) error {
		// The pin reaches the disk first: a kill may leave a pin without its files, but never the reverse.
		return source.Profile.UpdatePin(p.summary.Package, func(pin *profile.Pin) (err error) {
			if done, err = p.write(e, *pin); err != nil {
				return err
			}
			if err := done.Check(consent); err != nil {
				return err
			}
			if done.Trust != Pinned {
				pin.Key, pin.PinnedAt = done.Key, attest.Timestamp(time.Now())
			}
			pin.Developer, pin.Version = done.Developer, done.Version
			e.Log("package_installed", done.Package, "Installed %s %s, signed by %s", done.Package, done.Version, done.Key)
			return nil
		})
	})
	return done, err
}

// write puts the files and their record into a transaction, for the caller to keep or undo.
func (p *Package) write(e *custody.Edit, pin profile.Pin) (Preview, error) {
	preview := Preview{Summary: p.summary, Trust: trustIn(p.summary.Key, pin)}
	old, _, err := readRecord(e.Tx.Reader(), preview.Package)
	if err != nil {
		return preview, err
	}
	preview.InstalledVersion, preview.InstalledKey = text.Shorten(old.Version, 100), text.Shorten(old.Key, 100)
	if preview.Trust == OtherKey {
		preview.PinnedKey = pin.Key
	}
	// The pin counts too, so that neither a removal nor a forged record lets an old version in unasked.
	for _, earlier := range []string{pin.Version, preview.InstalledVersion} {
		if earlier != "" && !follows(preview.Version, earlier) {
			preview.DowngradeFrom = earlier
		}
	}
	noted := record{preview.Version, preview.Developer, preview.Key, attest.Timestamp(time.Now()), map[string]string{}}
	wanted := map[string][]byte{}
	for _, entry := range preview.Entries {
		if entry.Used {
			wanted[entry.Path], noted.Files[entry.Path] = p.content[entry.Path], hashOf(p.content[entry.Path])
		}
	}
	if len(wanted) == 0 {
		return preview, fault.New(fault.Refused, "%s has no skill, prompt or JavaScript that Keyward can use", preview.Package).
			WithCure("see what it has", "package verify")
	}
	if preview.Changes, err = replaceFiles(e.Tx, preview.Package, old.Files, wanted); err != nil {
		return preview, err
	}
	preview.Token = tokenOf(e.DID, preview.Digest, preview.PinnedKey, preview.DowngradeFrom, preview.InstalledVersion,
		preview.InstalledKey, preview.Changes)
	encoded, err := json.Marshal(noted)
	if err != nil {
		return preview, err
	}
	return preview, e.Tx.PutMeta(adf.MetaEntry{Key: recordPrefix + preview.Package, Value: string(encoded), Protection: "readonly"})
}

// Removal is what removing a package would do.
type Removal struct {
	Package string   `json:"package"`
	Version string   `json:"version"`
	Changes []Change `json:"changes"`
	Token   string   `json:"token"`
}

// Check says why Remove would refuse with this consent.
func (r Removal) Check(consent Consent) error {
	if err := checkEdits(r.Changes, consent); err != nil {
		return err
	}
	return checkToken(r.Token, consent)
}

// PreviewRemove changes nothing.
func PreviewRemove(a *agent.Agent, name string) (removal Removal, err error) {
	_, err = a.Source().Rehearse(func(e *custody.Edit) (err error) {
		removal, err = erase(e, name)
		return err
	})
	return removal, err
}

// Remove deletes a package's files in one transaction. Its pin stays, or removal would be a way around it.
func Remove(a *agent.Agent, name string, consent Consent) (done Removal, err error) {
	err = a.Source().Sign(func(e *custody.Edit) (err error) {
		if done, err = erase(e, name); err != nil {
			return err
		}
		e.Log("package_removed", name, "Removed %s %s", name, done.Version)
		return done.Check(consent)
	})
	return done, err
}

func erase(e *custody.Edit, name string) (Removal, error) {
	old, found, err := readRecord(e.Tx.Reader(), name)
	if err != nil {
		return Removal{}, err
	}
	if !found || !isPackageName(name) {
		return Removal{}, fault.New(fault.Failed, "the agent has no package %.130q", name).WithCode(fault.NotFound).
			WithCure("see those that it has", "package list")
	}
	removal := Removal{Package: name, Version: text.Shorten(old.Version, 100)}
	if removal.Changes, err = replaceFiles(e.Tx, name, old.Files, nil); err != nil {
		return removal, err
	}
	removal.Token = tokenOf(e.DID, removal)
	return removal, e.Tx.DeleteMeta(recordPrefix + name)
}
