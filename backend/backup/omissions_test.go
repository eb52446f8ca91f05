//go:build unix

package backup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyward/backend/envelope"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	. "keyward/internal/testkit"
)

func TestALinkToADriveThatIsAwayIsNamed(t *testing.T) {
	c := newComputer(t)
	OK(t, os.Symlink(filepath.Join(tempFolder(t), "usb", "scout.adf"), c.at("scout.adf")))
	write(t, c.at("empty.adf"), "")
	if left := c.backUp().LeftOut; len(left) != 1 || left[0].Path != c.at("scout.adf") {
		t.Fatalf("what was left out is %+v", left)
	}
}

func TestAnOpenedAgentWhoseFolderIsAwayIsNamed(t *testing.T) {
	c, drive := newComputer(t), tempFolder(t)
	away, deleted := c.Create(t, filepath.Join(drive, "scout.adf")).Path(), c.Create(t, c.at("deleted.adf")).Path()
	OK(t, os.Remove(deleted))
	OK(t, os.RemoveAll(drive))
	notes := strings.Join(c.backUp().Notes, "\n")
	if !strings.Contains(notes, away) || strings.Contains(notes, deleted) {
		t.Fatalf("the notes are %q", notes)
	}
	OK(t, fleet.Of(c.Profile).Dismiss(away))
	equal(t, "the notes once it is dismissed", strings.Join(c.backUp().Notes, "\n"), "")
}

func TestServedAgentsKeepTheirAddressesThroughARestore(t *testing.T) {
	old, next := newComputer(t), freshComputer(t)
	scout := old.Create(t, old.at("scout.adf"))
	given := profile.GivenHandle{Wanted: "scout", Handle: "scout-2", Path: scout.Path(), Since: 1}
	OK(t, old.KeepHandles(map[identity.DID]profile.GivenHandle{scout.DID(): given}))
	next.restore(old.backUp())
	given.Path = next.at("scout.adf")
	equal(t, "its handle", Must(next.GivenHandles())[scout.DID()], given)
}

func TestARestoreAsksAboutJustTheDaemonsThatItBringsBack(t *testing.T) {
	old, next := newComputer(t), freshComputer(t)
	trustByHand := func(key identity.Recipient) {
		OK(t, old.UpdateSettings(func(settings *profile.Settings) error {
			settings.TrustedDaemons = append(settings.TrustedDaemons, key.String())
			return nil
		}))
	}
	again := identity.NewEncryptionKey().Recipient()
	OK(t, old.TrustDaemon(again, "again"))
	OK(t, old.RevokeDaemon(envelope.DaemonLabel(again), false))
	trustByHand(again)
	OK(t, old.Me().RecordDaemons())
	trustByHand(identity.NewEncryptionKey().Recipient())

	opened := Must(Open(t.Context(), next.Profile, old.backUp().Path, typing(words), nil))
	defer opened.Close()
	restored := Must(opened.Restore(t.Context(), next.folder, profile.ImportOptions{}, nil))
	equal(t, "who is back", strings.Join(restored.Settings.Daemons, ", "), "again")
	equal(t, "whom it asked about", titles(opened.Access), "again")
}
