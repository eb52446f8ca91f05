package copies

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/merge"
	"keyward/backend/receipt"
	"keyward/internal/text"
)

// Listing is an agent as lines that change when it does, for a tool that compares texts. It opens nothing that is sealed, and so is
// the same on every computer. A mark such as #1a2b3c stands for a value: a secret's says only which version of it this is.
func Listing(path string) (lines []string, _ error) {
	err := custody.View(nil, path, func(resolved string, reader *adf.Reader) error {
		state, err := custody.Opening{}.Judge(nil, resolved, reader)
		if err != nil {
			return err
		}
		l := &lister{}
		if l.side, err = readSide(merge.Ours, "", state, reader); err != nil {
			return err
		}
		l.rights()
		l.secrets()
		l.settings()
		err = cmp.Or(l.metaValues(), l.files(), l.timers(), l.rows())
		lines = l.lines
		return err
	})
	return lines, err
}

type lister struct {
	*side
	lines []string
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func mark[Number merge.Print | merge.Stamp](number Number) string {
	return fmt.Sprintf("#%06x", number&(1<<24-1))
}

func markOf(content string) string { return mark(merge.PrintOf([]byte(content))) }

// stateOf stays the same when a value is only encrypted anew.
func (l *lister) stateOf(kind adf.Kind, name string, content merge.Content) string {
	if content.Print == merge.Unprintable {
		return "stored in plain"
	}
	heads := l.versions[adf.Item{Kind: kind, Name: name}].Observe(content).Heads
	if len(heads) == 0 {
		return mark(content.Print)
	}
	return mark(heads[len(heads)-1])
}

// rights are as the receipt claims them, whoever signed it.
func (l *lister) rights() {
	l.add("identity: %s", cmp.Or(l.DID, "none"))
	l.add("owner: %s", cmp.Or(l.Owner, "none"))
	if l.Privacy != nil {
		l.add("encryption of its history: %s", markOf(l.Private))
	}
	var certificates []string
	for _, certificate := range l.PeerCertificates() {
		certificates = append(certificates, "certificate "+certificate.Role()+" from "+string(certificate.Issuer()))
	}
	l.lines = append(l.lines, slices.Sorted(slices.Values(certificates))...)
	if l.Receipt == nil {
		return
	}
	if claimed, err := receipt.Parse(l.Receipt.Body); err == nil {
		l.add("data keys: %s", markOf(fmt.Sprint(claimed.Keys)))
		for _, guest := range slices.Sorted(slices.Values(claimed.Guests)) {
			l.add("opens for %.40s", guest)
		}
		for _, words := range claimed.Grants.Words() {
			l.add("grant of %s", words)
		}
	}
}

func (l *lister) secrets() {
	for _, row := range l.Secrets() {
		l.add("secret %s: %s%s", row.Purpose, l.stateOf(adf.SecretItem, row.Purpose, row.Content()),
			remark(row.CodeAccess, "code may read it"))
		if note := l.NoteOn(row.Purpose).Content(); note.Print != merge.Absent {
			l.add("note on %s: %s", row.Purpose, l.stateOf(adf.NoteItem, row.Purpose, note))
		}
	}
}

func remark(applies bool, words string) string {
	if !applies {
		return ""
	}
	return ", " + words
}

func (l *lister) settings() {
	items := config.Items(l.Config)
	for _, key := range slices.Sorted(maps.Keys(items)) {
		value := items[key].Value
		shown, enabled := markOf(string(value.Canonical())), value.Get("enabled")
		onOrOff := map[bool]string{true: "on", false: "off"}
		if value.Kind() == jsonv.Bool {
			shown = onOrOff[value.Truthy()]
		}
		l.add("%s: %s%s", settingSubject(key, items[key]), shown, remark(enabled != nil, onOrOff[enabled.Truthy()]))
	}
}

func (l *lister) metaValues() error {
	entries, err := l.metaEntries()
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		l.add("meta value %s: %s", key, markOf(entries[key].Value))
	}
	return err
}

func (l *lister) files() error {
	var files []string
	err := l.reader.EachRecord(l.tables[adf.FilesTable], func(row adf.Record) error {
		path, protection, content := row.Text("path"), row.Text("protection"), row.FileContent()
		state := text.Count(len(row.Text("content")), "byte") + ", " + mark(content.Print)
		if row.Seal == adf.Locked {
			state = "encrypted, " + l.stateOf(adf.FileItem, path, content)
		}
		files = append(files,
			"file "+path+": "+state+remark(protection != "none", protection)+remark(row.AsCode().Authorized, "authorized"))
		return nil
	})
	l.lines = append(l.lines, slices.Sorted(slices.Values(files))...)
	return err
}

func (l *lister) timers() error {
	timers, _, err := l.allTimers()
	for _, purpose := range slices.Sorted(maps.Keys(timers)) {
		for _, timer := range slices.SortedFunc(slices.Values(timers[purpose]), compareProgress) {
			l.add("timer %s: %s%s", markOf(purpose), text.Count(int(timer.Runs), "run"), remark(timer.Expired, "ended"))
		}
	}
	return err
}

// rows gives each other table one line, whatever the numbers and the order of its rows.
func (l *lister) rows() error {
	for _, name := range without(slices.Sorted(maps.Keys(l.tables)), adf.FilesTable, adf.TimersTable, adf.LogsTable, adf.SeenTable) {
		columns, subject, noun := l.tables[name].ColumnNames(), keyedRuleFor(name).subject, keyedRuleFor(name).noun
		if rule, numbered := sequenceRules()[name]; numbered {
			columns, subject, noun = without(columns, rule.number, "ord"), rule.subject, rule.noun
		} else if name == adf.WakesTable {
			columns, subject, noun = []string{"at", "note"}, wakesSubject, "turn"
		}
		var digests []string
		err := l.reader.EachRecord(l.tables[name], func(row adf.Record) error {
			digests = append(digests, digestOf(row, columns))
			return nil
		})
		if err != nil {
			return err
		}
		all := sha256.New()
		for _, digest := range slices.Sorted(slices.Values(digests)) {
			all.Write([]byte(digest))
		}
		if len(digests) > 0 {
			l.add("%s: %s, #%x", subject, text.Count(len(digests), noun), all.Sum(nil)[:3])
		}
	}
	return nil
}
