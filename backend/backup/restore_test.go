//go:build unix

package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/profile"
	"keyward/backend/receipt"
	"keyward/backend/secret"
	"keyward/backend/workspace"
	. "keyward/internal/testkit"
)

func TestThePhraseAloneBringsEverythingBack(t *testing.T) {
	t.Parallel()
	old, keychain := freshComputer(t), NewKeychain()
	old.Person = keychain.Start(old.Home)
	old.setUp()
	const name = "my agent #2 100%?.adf"
	scout := old.Create(t, old.at(name), "token", "sk-scout")
	OK(t, old.Me().PutProvider(profile.Provider{ID: "openai", Type: "openai"}, secret.Hide("sk-provider")))
	publisher, _, err := old.Me().PublisherKey(false)
	OK(t, err)
	trusted, revoked := identity.NewEncryptionKey().Recipient(), identity.NewEncryptionKey().Recipient()
	OK(t, errors.Join(
		old.TrustDaemon(trusted, "server"), old.TrustDaemon(revoked, "sold"), old.RevokeDaemon(envelope.DaemonLabel(revoked), false),
		old.KeepDropped(profile.Dropped{AgentID: "id", Sealed: map[string][]byte{"aside": {1}}}),
		old.UpdatePin("kit", func(pin *profile.Pin) error { pin.Key, pin.Version = "key", "1.0.0"; return nil }),
		old.ChangeTimerSeat(scout.DID(), func(seat *profile.TimerSeat) { *seat = profile.TimerSeat{Path: scout.Path(), Paused: true} }),
		old.UpdateSettings(func(settings *profile.Settings) error { settings.ReceiveAt = "127.0.0.1:7"; return nil }),
	))
	Must(old.DaemonKey())

	old.Person, keychain.PhraseReads = keychain.Start(old.Home), 0
	unchanged := Unchanged(t, old.folder)
	made := old.backUp()
	unchanged()
	equal(t, "the number of reads of the phrase", keychain.PhraseReads, 0)
	equal(t, "the recorded use of the provider's key", Must(old.SecretUses(old.Me().OwnerDID))[0].Destination, made.Path)
	equal(t, "a key in the clear", OnDisk(made.Path, []byte("sk-provider")), false)
	OK(t, errors.Join(os.RemoveAll(old.Home), os.RemoveAll(old.folder)))

	next, nextKeychain := freshComputer(t), NewKeychain()
	next.Person = nextKeychain.Start(next.Home)
	restored := next.restore(made)
	t.Run("for an independent reader", func(t *testing.T) { ADFCheck(t, next.at(name), "--phrase", words) })
	next.expectSecret(next.at(name), "token", "sk-scout")
	me := next.Me()
	equal(t, "the provider's key", Must(me.ProviderKey("openai")).Reveal(), "sk-provider")
	key, created, err := me.PublisherKey(false)
	equal(t, "the publisher key", err == nil && !created && key.DID() == publisher.DID(), true)
	equal(t, "the trusted daemons", strings.Join(me.Settings.TrustedDaemons, " "), trusted.String())
	equal(t, "the daemons that are named", strings.Join(restored.Settings.Daemons, " "), "server")
	equal(t, "the revocation", me.Settings.Daemons[envelope.DaemonLabel(revoked)].Revoked, true)
	equal(t, "the tracked folders", strings.Join(me.Settings.TrackedFolders, " "), next.folder)
	equal(t, "what was set aside", len(Must(next.DroppedFrom("id"))), 1)
	equal(t, "the pin", Must(next.Pins())[0].Key, "key")
	equal(t, "the timers' seat", Must(next.TimerSeat(scout.DID())), profile.TimerSeat{Path: next.at(name), Paused: true})
	equal(t, "a port or a daemon key", me.Settings.ReceiveAt != "" || next.HasDaemonKey(), false)
	OK(t, filepath.WalkDir(next.Home, func(path string, _ fs.DirEntry, err error) error {
		equal(t, "a plain key in "+path, OnDisk(path, []byte("sk-provider")), false)
		return err
	}))
}

func TestWhatWasRemovedStaysAwayAfterARestore(t *testing.T) {
	old := newComputer(t)
	scout := old.Create(t, old.at("scout.adf"))
	OK(t, scout.SetMode("auto"))
	earlier := Copy(t, scout.Path(), filepath.Join(t.TempDir(), "earlier.adf"))
	OK(t, scout.SetMode("default"))
	next := freshComputer(t)
	next.restore(old.backUp())
	equal(t, "a review of the older copy", next.Inspect(t, earlier).NeedsReview, true)
	equal(t, "a review of the restored one", next.Inspect(t, next.at("scout.adf")).NeedsReview, false)

	// The two computers go on apart, and neither's edit passes for the other's.
	OK(t, next.Open(t, next.at("scout.adf")).SetCaps(5, 5))
	OK(t, scout.SetCaps(7, 7))
	here := Must(receipt.Parse(SnapshotOf(next.at("scout.adf")).Receipt.Body))
	there := Must(receipt.Parse(SnapshotOf(scout.Path()).Receipt.Body))
	equal(t, "their relation", here.Position().RelationTo(there.Position()), receipt.Fork)
}

func TestARestoreOnTheSameComputerUndoesNothing(t *testing.T) {
	c := newComputer(t)
	scout, daemon := c.Create(t, c.at("scout.adf"), "token", "old"), identity.NewEncryptionKey().Recipient()
	for _, id := range []string{"changed", "removed", "lost"} {
		OK(t, c.Me().PutProvider(profile.Provider{ID: id, Type: "openai"}, secret.Hide("old-"+id)))
	}
	OK(t, c.TrustDaemon(daemon, "server"))
	made := c.backUp()
	OK(t, os.Remove(c.Path("keys", c.Me().Providers[2].KeyItem)))
	OK(t, c.Me().PutProvider(profile.Provider{ID: "changed", Type: "openai"}, secret.Hide("new")))
	OK(t, errors.Join(c.Me().RemoveProvider("removed"), c.RevokeDaemon(envelope.DaemonLabel(daemon), false)))
	OK(t, scout.SetSecret("token", secret.Hide("new")))

	restored := Must(c.tryRestore(made.Path, t.TempDir()))
	equal(t, "the providers taken", strings.Join(restored.Settings.Providers, " "), "lost")
	for id, want := range map[string]string{"changed": "new", "removed": "", "lost": "old-lost"} {
		equal(t, "the key of "+id, Must(c.Me().ProviderKey(id)).Reveal(), want)
	}
	equal(t, "the number of trusted daemons", len(c.Me().Settings.TrustedDaemons), 0)
	equal(t, "tracking the spare copies", restored.Tracked, false)
	equal(t, "a review of the older copy", c.Inspect(t, restored.Agents[0].Path).NeedsReview, true)
}

func TestARestoreWritesOverNothing(t *testing.T) {
	old := newComputer(t)
	OK(t, os.Mkdir(old.at("work"), 0o700))
	for _, name := range []string{"scout.adf", "linked.adf", "logged.adf", "work/ledger.adf"} {
		old.Create(t, old.at(name), "from", name)
	}
	old.Create(t, filepath.Join(t.TempDir(), "Scout.adf"), "from", "elsewhere")
	next, outside := freshComputer(t), t.TempDir()
	write(t, next.at("scout.adf"), "mine")
	write(t, next.at("logged.adf-wal"), "another file's log")
	OK(t, errors.Join(os.Symlink(filepath.Join(outside, "nowhere"), next.at("linked.adf")), os.Symlink(outside, next.at("work"))))
	made, untouched := old.backUp(), Unchanged(t, outside)

	first := next.restore(made)
	untouched()
	equal(t, "the file that was there", read(next.at("scout.adf")), "mine")
	for i, again := range next.restore(made).Agents {
		equal(t, "the second run", again, RestoredFile{Path: first.Agents[i].Path, Renamed: first.Agents[i].Renamed, AlreadyThere: true})
	}
	for name, from := range map[string]string{
		"scout (2).adf": "scout.adf", "linked (2).adf": "linked.adf",
		"logged (2).adf": "logged.adf", "work (2)/ledger.adf": "work/ledger.adf",
		"Scout (2).adf": "elsewhere",
	} {
		next.expectSecret(next.at(name), "from", from)
	}
}

func TestModeGroupAndLinksStay(t *testing.T) {
	old := newComputer(t)
	behind, group := old.Create(t, filepath.Join(tempFolder(t), "behind.adf"), "token", "sk").Path(), os.Getgid()
	if os.Geteuid() == 0 {
		group = 1
	}
	OK(t, errors.Join(os.Chmod(behind, 0o640), os.Chown(behind, -1, group), os.Symlink(behind, old.at("link.adf"))))
	next, real := freshComputer(t), tempFolder(t)
	OK(t, os.Symlink(real, next.folder))
	equal(t, "the number of agents", len(next.restore(old.backUp()).Agents), 1)
	info := Must(os.Stat(filepath.Join(real, "behind.adf")))
	equal(t, "the mode", info.Mode(), 0o640)
	equal(t, "the group", int(info.Sys().(*syscall.Stat_t).Gid), group)
	equal(t, "the link to the folder", Must(os.Readlink(next.folder)), real)
}

func TestAManagedWorkspaceComesBackWithoutItsGrant(t *testing.T) {
	old, managed := newComputer(t), receipt.Workspace{Kind: receipt.Managed}
	source := old.Create(t, old.at("scout.adf")).Source()
	Must(workspace.Grant(source, managed))
	folder := Must(workspace.Show(source)).Folder
	write(t, filepath.Join(folder, "src/main.go"), "package main")
	write(t, old.Path("undo", "turn"), "undo")
	OK(t, errors.Join(os.Symlink(old.folder, filepath.Join(folder, "out")), syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o600),
		os.Chmod(filepath.Join(folder, "src/main.go"), 0o755)))
	// A store is taken as it is, and never its mount point.
	write(t, old.Path("workspaces", "sealed.cryfs", "blocks", "cryfs.config"), "store")
	write(t, old.Path("workspaces", "sealed", "plain"), "mounted")
	made, next := old.backUp(), freshComputer(t)

	equal(t, "the number of workspaces", len(next.restore(made).Workspaces), 2)
	equal(t, "a second run", next.restore(made).Workspaces[0].AlreadyThere, true)
	equal(t, "the store", read(next.Path("workspaces", "sealed.cryfs", "blocks", "cryfs.config")), "store")
	equal(t, "what stays behind", exists(next.Path("workspaces", "sealed")) || exists(next.Path("undo")) ||
		exists(next.Path("seats")), false)
	source = next.Open(t, next.at("scout.adf")).Source()
	equal(t, "the grant", Must(workspace.Show(source)).Kind, "")
	Must(workspace.Grant(source, managed))
	folder = Must(workspace.Show(source)).Folder
	equal(t, "the file", read(filepath.Join(folder, "src/main.go")), "package main")
	equal(t, "its mode", Must(os.Stat(filepath.Join(folder, "src/main.go"))).Mode(), 0o755)
	equal(t, "the link", Must(os.Readlink(filepath.Join(folder, "out"))), old.folder)

	write(t, filepath.Join(folder, "src/main.go"), "edited")
	next.restore(made)
	equal(t, "the file in use", read(filepath.Join(folder, "src/main.go")), "edited")
	equal(t, "the backup's", read(next.at(filepath.Join("workspaces", filepath.Base(folder), "src/main.go"))), "package main")
}

func TestABackupForAReplacedPhraseGivesOnlyItsFiles(t *testing.T) {
	c, thief := newComputer(t), freshComputer(t).setUp()
	c.Create(t, c.at("scout.adf"), "token", "sk")
	made := c.backUp()
	OK(t, os.Remove(c.at("scout.adf")))
	Must(fleet.Of(c.Profile).Rotate(t.Context(), false))
	c.restore(made)
	c.expectSecret(c.at("scout.adf"), "token", "sk")

	thief.Create(t, thief.at("planted.adf"))
	OK(t, thief.TrustDaemon(identity.NewEncryptionKey().Recipient(), "thief"))
	OK(t, thief.Me().PutProvider(profile.Provider{ID: "thief", Type: "openai"}, secret.Hide("sk")))
	c.restore(thief.backUp())
	equal(t, "the number of daemons and providers", len(c.Me().Settings.TrustedDaemons)+len(c.Me().Providers), 0)
	_, err := agent.Open(c.Me(), c.at("planted.adf"), NoPassword)
	Fails(t, err, fault.NeedsReview, "")

	// A computer that is restored from a later backup still refuses the leaked phrase.
	next := freshComputer(t)
	OK(t, next.Import(c.Phrase(), profile.ImportOptions{}))
	next.restore(c.backUp())
	Fails(t, next.Import(Phrase(words), profile.ImportOptions{}), fault.Refused, "leaked")
}

func TestALargeAgentWithALogGoesInWhole(t *testing.T) {
	old := newComputer(t)
	path := old.Create(t, old.at("large.adf"), "token", "sk").Path()
	writer := Database(path)
	defer writer.Close()
	Must(writer.Exec(`PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0`))
	Must(writer.Exec(`CREATE TABLE large AS SELECT zeroblob(?) AS content`, maxInMemory))
	made, next := old.backUp(), freshComputer(t)
	next.restore(made)
	equal(t, "the row from the log", Query(t, next.at("large.adf"), `SELECT length(content) FROM large`), "16777216")
	equal(t, "the file", Query(t, next.at("large.adf"), `PRAGMA integrity_check`), "ok")

	stopped, stop := context.WithCancel(t.Context())
	out := t.TempDir()
	_, err := Create(stopped, old.Me(), out, func(int, int) { stop() })
	equal(t, "a stopped backup", errors.Is(err, context.Canceled) && len(Must(os.ReadDir(out))) == 0, true)
}

func TestARevocationInALaterBackupHoldsWhicheverIsRestoredFirst(t *testing.T) {
	old, daemon := newComputer(t), identity.NewEncryptionKey().Recipient()
	OK(t, old.TrustDaemon(daemon, "sold"))
	earlier := old.backUp()
	OK(t, old.RevokeDaemon(envelope.DaemonLabel(daemon), false))
	later := old.backUp()
	for _, order := range [][]Made{{earlier, later}, {later, earlier}} {
		next := freshComputer(t)
		next.restore(order[0])
		next.restore(order[1])
		settings := next.Me().Settings
		equal(t, "the revocation", len(settings.TrustedDaemons) == 0 && settings.Daemons[envelope.DaemonLabel(daemon)].Revoked, true)
	}
}

func TestANewComputerIsAskedWhoStillHasAccess(t *testing.T) {
	old := newComputer(t)
	keys := map[string]*identity.EncryptionKey{}
	for _, name := range []string{"ci", "leaver", "office", "sold", "left before"} {
		keys[name] = identity.NewEncryptionKey()
	}
	for _, name := range []string{"office", "sold"} {
		OK(t, old.TrustDaemon(keys[name].Recipient(), name))
	}
	scout := old.Create(t, old.at("scout.adf"))
	for _, name := range []string{"ci", "leaver", "left before"} {
		OK(t, scout.AddHolder(keys[name].Recipient().String(), name, false))
	}
	OK(t, scout.RemoveHolder("left before", false))
	OK(t, scout.SetSecret("token", secret.Hide("sk")))
	made, next := old.backUp(), freshComputer(t)
	open := func(on computer) *Archive {
		opened := Must(Open(t.Context(), on.Profile, made.Path, typing(words), nil))
		t.Cleanup(opened.Close)
		return opened
	}
	equal(t, "whom the computer that made it asks about", titles(open(old).Access), "")
	opened := open(next)
	equal(t, "whom a new one asks about", titles(opened.Access), "ci, leaver, office, sold")
	Fails(t, opened.ShutOut("nobody"), fault.Failed, "no daemon or holder")
	OK(t, errors.Join(opened.ShutOut("leaver"), opened.ShutOut(keys["sold"].Recipient().Fingerprint())))
	Must(opened.Restore(t.Context(), next.folder, profile.ImportOptions{}, nil))
	equal(t, "whom a second run asks about", titles(open(next).Access), "")
	OK(t, open(next).ShutOut("leaver"))

	next.expectSecret(next.at("scout.adf"), "token", "sk")
	for name, key := range keys {
		_, err := agent.Source{Path: next.at("scout.adf"), Profile: ProfileAt(t.TempDir()), Headless: &custody.Headless{Key: key}}.Read()
		equal(t, "the access of "+name, err == nil, name == "ci" || name == "office")
	}
	equal(t, "the trusted daemons", strings.Join(next.Me().Settings.TrustedDaemons, " "), keys["office"].Recipient().String())
	exposed := Must(fleet.Of(next.Profile).List(t.Context())).Exposed
	if len(exposed) != 1 || exposed[0].Secret != "token" {
		t.Errorf("the secrets to change are %+v", exposed)
	}
}

func TestAHolderThatTheRecordsLackIsStillNamed(t *testing.T) {
	old := newComputer(t)
	path := old.Create(t, old.at("scout.adf")).Path()
	OK(t, freshComputer(t).setUp().Open(t, path).AddHolder(identity.NewEncryptionKey().Recipient().String(), "build server", false))
	notes := strings.Join(freshComputer(t).restore(old.backUp()).Notes, " ")
	equal(t, "the holder in "+notes, strings.Contains(notes, "build server"), true)
}
