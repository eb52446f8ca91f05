package lifecycle

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pgregory.net/rapid"

	"keyward/backend/agent"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func (w *world) actions() map[string]func(*rapid.T) {
	actions := map[string]func(*rapid.T){"": w.invariants}
	for name, step := range map[string]func(*rapid.T){
		"create": w.create, "set": w.set, "share": w.share, "claim": w.claim, "come back": w.comeBack, "unlock": w.unlock,
		"share password": w.sharePassword, "rekey": w.rekey, "lock": w.lock,
		"import": w.importPhrase, "rotate": w.rotate, "reinstall": w.reinstall,
	} {
		actions[name] = func(t *rapid.T) {
			step(t)
			w.steps[name]++
		}
	}
	return actions
}

func (w *world) somebody(t *rapid.T) *person { return w.people[rapid.IntRange(0, 2).Draw(t, "person")] }

// seldom keeps the steps that are always possible from crowding out the others.
func (w *world) seldom(t *rapid.T) *person {
	if len(w.files) == 0 || rapid.Bool().Draw(t, "not now") {
		t.Skip("not now")
	}
	return w.somebody(t)
}

func (w *world) pick(t *rapid.T, fits func(*file) bool) *file {
	files := slices.DeleteFunc(slices.Clone(w.files), func(f *file) bool { return !fits(f) })
	if len(files) == 0 {
		t.Skip("no such file")
	}
	return files[rapid.IntRange(0, len(files)-1).Draw(t, "file")]
}

func owned(f *file) bool { return f.owner != nil }

func usable(f *file) bool { return owned(f) && !f.awaitPassword }

func (w *world) newFile(t *rapid.T) *file {
	if len(w.files) >= 8 {
		t.Skip("enough files")
	}
	return &file{path: filepath.Join(w.folder, w.unique("agent")+".adf"), secrets: map[string]string{}}
}

func (w *world) create(t *rapid.T) {
	if len(slices.DeleteFunc(slices.Clone(w.files), func(f *file) bool { return !usable(f) })) >= 2 {
		t.Skip("enough agents")
	}
	f := w.newFile(t)
	f.owner = w.somebody(t)
	f.owner.Create(t, f.path)
	f.renewed()
	w.store(t, f, "key a")
	w.files = append(w.files, f)
}

func (w *world) store(t *rapid.T, f *file, name string) {
	value := w.unique("value")
	OK(t, f.open(t).SetSecret(name, secret.Hide(value)))
	f.secrets[name], w.entitled[value] = value, map[*party]bool{}
}

func (w *world) set(t *rapid.T) {
	f := w.pick(t, owned)
	if f.awaitPassword {
		Fails(t, f.open(t).SetSecret("key", secret.Hide("value")), fault.Locked, "share password")
		return
	}
	w.store(t, f, rapid.SampledFrom([]string{"key a", "key b", "key c"}).Draw(t, "name"))
}

// afterLoss stores what those who have just lost access must not be able to read.
func (w *world) afterLoss(t *rapid.T, f *file) {
	w.invariants(t)
	if usable(f) {
		w.store(t, f, "key d")
	}
}

func (w *world) share(t *rapid.T) {
	source, copied := w.pick(t, usable), w.newFile(t)
	copied.secrets = maps.Clone(source.secrets)
	copied.access, copied.sealedTo = []*party{source.owner.party}, []identity.DID{source.owner.Me().OwnerDID}
	var options agent.ShareOptions
	switch way := rapid.IntRange(0, 5).Draw(t, "way"); {
	case way < 3:
		copied.password = w.newPassword()
		copied.access, options.Password = append(copied.access, copied.password), typed(copied.password)
	case way < 5:
		recipient := w.somebody(t)
		options.To = recipient.Card()
		copied.access, copied.sealedTo = append(copied.access, recipient.party), append(copied.sealedTo, options.To.DID)
	default:
		options.NoSecrets, copied.secrets = true, map[string]string{}
	}
	if value, has := copied.secrets["key a"]; has && rapid.Bool().Draw(t, "only one") {
		options.Only, copied.secrets = []string{"key a"}, map[string]string{"key a": value}
	}
	Must(source.open(t).Share(copied.path, options))
	w.files = append(w.files, copied)
}

func (p *person) opens(f *file) bool {
	return slices.ContainsFunc(f.sealedTo, func(did identity.DID) bool { return slices.Contains(p.holds, did) })
}

func (w *world) claim(t *rapid.T) {
	f, claimer := w.pick(t, func(f *file) bool { return !owned(f) }), w.somebody(t)
	var options claim.Options
	if rapid.IntRange(0, 2).Draw(t, "when the password comes") == 2 {
		options.SharePassword = typed(f.password)
	}
	_, err := claimer.Claim(t, f.path, options)
	OK(t, err)
	switch f.owner = claimer; {
	case claimer.opens(f) || options.SharePassword.Given():
		f.renewed()
	case f.password != nil && len(f.secrets) > 0:
		f.awaitPassword = true
	default:
		clear(f.secrets)
		f.renewed()
	}
	w.afterLoss(t, f)
}

// comeBack has the sender take a shared copy in place of the original.
func (w *world) comeBack(t *rapid.T) {
	senderOf := func(f *file) *person {
		return w.people[slices.IndexFunc(w.people, func(someone *person) bool { return someone.party == f.access[0] })]
	}
	f := w.pick(t, func(f *file) bool { return !owned(f) && !senderOf(f).Inspect(t, f.path).NeedsClaim })
	sender := senderOf(f)
	_, err := agent.Open(sender.Me(), f.path, NoPassword)
	Fails(t, err, fault.NeedsReview, "accept")
	did := *sender.Inspect(t, f.path).DID
	w.files = slices.DeleteFunc(w.files, func(original *file) bool {
		return original.owner == sender && original.open(t).DID() == did && os.Remove(original.path) == nil
	})
	_, err = sender.Accept(t, f.path, claim.Options{})
	OK(t, err)
	f.owner = sender
	f.renewed()
	w.afterLoss(t, f)
}

func (w *world) unlock(t *rapid.T) {
	f := w.pick(t, func(f *file) bool { return f.awaitPassword })
	OK(t, f.open(t).Unlock(typed(f.password)))
	f.renewed()
	w.afterLoss(t, f)
}

func (w *world) sharePassword(t *rapid.T) {
	f := w.pick(t, func(f *file) bool { return usable(f) && f.lock == nil })
	opened, remove := f.open(t), f.password != nil && rapid.Bool().Draw(t, "remove")
	if f.renewed(); remove {
		OK(t, opened.RemoveSharePassword())
	} else {
		f.password = w.newPassword()
		f.access = append(f.access, f.password)
		OK(t, opened.SetSharePassword(typed(f.password)))
	}
	w.afterLoss(t, f)
}

func (w *world) rekey(t *rapid.T) {
	opened := w.pick(t, owned).open(t)
	before := opened.DID()
	if OK(t, opened.Rekey()); opened.DID() == before {
		t.Fatalf("the DID is still %s", before)
	}
}

func (w *world) lock(t *rapid.T) {
	f := w.pick(t, usable)
	opened, wasLocked := f.open(t), f.lock != nil
	f.renewed()
	if wasLocked && rapid.Bool().Draw(t, "remove") {
		f.lock = nil
		OK(t, opened.RemoveLock())
	} else {
		f.lock = w.newPassword()
		f.access = []*party{f.lock}
		OK(t, map[bool]func(secret.Text) error{false: opened.SetLock, true: opened.ChangeLock}[wasLocked](typed(f.lock)))
	}
	w.afterLoss(t, f)
}

func (w *world) importPhrase(t *rapid.T) {
	someone := w.seldom(t)
	Must(fleet.Of(someone.Profile).Import(t.Context(), identity.NewPhrase(), profile.ImportOptions{}))
	someone.noteKeys()
}

func (w *world) rotate(t *rapid.T) {
	victim := w.seldom(t)
	thief := w.admit(victim.robbedBy(w.unique("thief")))
	for _, entitled := range w.entitled {
		entitled[thief] = entitled[victim.party]
	}
	Must(fleet.Of(victim.Profile).Rotate(t.Context(), rapid.Bool().Draw(t, "new DIDs")))
	victim.noteKeys()
	for _, f := range w.files {
		if f.owner == victim && usable(f) && f.lock == nil {
			f.renewed()
			w.store(t, f, "key d")
		}
	}
}

func (w *world) reinstall(t *rapid.T) {
	someone := w.seldom(t)
	w.install(someone, someone.Phrase())
}
