package copies

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/internal/text"
)

// tablePair is one table in both copies. A side that lacks it has it empty.
type tablePair struct {
	name string
	// target is ours, once it has all that theirs has.
	target adf.Table
	// columns are those that are compared, and shared those among them that both sides have.
	columns, shared []string
}

// pairTable plans to give our side the table, and any column in which theirs holds something.
func (p *plan) pairTable(name string) (both tablePair, _ error) {
	ours, weHaveIt := p.ours.tables[name]
	theirs, theyHaveIt := p.theirs.tables[name]
	switch both = (tablePair{name: name, target: ours}); {
	case !weHaveIt && theyHaveIt:
		both.target, ours = theirs, theirs
		p.then(func(e *custody.Edit) error { return e.Tx.CreateTable(theirs) })
	case !theyHaveIt:
		theirs = ours
	}
	for _, column := range theirs.Columns {
		if ours.Has(column.Name) {
			both.columns, both.shared = append(both.columns, column.Name), append(both.shared, column.Name)
			continue
		}
		switch holds, err := p.theirs.reader.Holds(theirs, column); {
		case err != nil:
			return both, err
		case !holds:
		// ADF Studio could no longer upgrade ours
		case !p.onlyComparing && strings.HasPrefix(name, "adf_") && p.theirs.Schema > p.ours.Schema:
			return both, p.otherWayRound("%s has a newer format than %s, and uses it in the table %s", p.theirs.name, p.ours.name, name)
		default:
			both.target.Columns, both.columns = append(slices.Clip(both.target.Columns), column), append(both.columns, column.Name)
			p.then(func(e *custody.Edit) error { return e.Tx.AddColumn(ours, column) })
		}
	}
	return both, nil
}

func (p *plan) otherWayRound(format string, args ...any) error {
	return fault.New(fault.Failed, format, args...).WithHint("Nothing was changed. Merge them the other way round.")
}

// digests reads both sides at once.
func (p *plan) digests(both tablePair, columns []string) (ours, theirs []adf.RowDigest, _ error) {
	seed := maphash.MakeSeed()
	var group errgroup.Group
	group.Go(func() (err error) {
		theirs, err = p.theirs.reader.Digests(p.theirs.tables[both.name], columns, seed)
		return err
	})
	ours, err := p.ours.reader.Digests(p.ours.tables[both.name], columns, seed)
	err = cmp.Or(group.Wait(), err)
	return ours, theirs, err
}

func commonStart(ours, theirs []adf.RowDigest) (rows int) {
	for rows < min(len(ours), len(theirs)) && ours[rows].Sum == theirs[rows].Sum {
		rows++
	}
	return rows
}

// unmatched gives the ids of each side's rows that the other does not have stored exactly alike.
func (p *plan) unmatched(both tablePair, columns []string) (map[*side][]int64, error) {
	ours, theirs, err := p.digests(both, columns)
	start := commonStart(ours, theirs)
	beyond := func(rows, others []adf.RowDigest) (ids []int64) {
		spare := make(map[uint64]int, len(others))
		for _, row := range others {
			spare[row.Sum]++
		}
		for _, row := range rows {
			if spare[row.Sum]--; spare[row.Sum] < 0 {
				ids = append(ids, row.ID)
			}
		}
		return ids
	}
	return map[*side][]int64{p.ours: beyond(ours[start:], theirs[start:]), p.theirs: beyond(theirs[start:], ours[start:])}, err
}

func (p *plan) requireOpen(s *side, row adf.Record) error {
	if row.Seal != adf.Locked || p.onlyComparing {
		return nil
	}
	locked := fault.New(fault.Locked, "%s is private, and its encrypted content differs", s.name).WithCode(fault.PassphraseNeeded).
		WithHint("Unlock it with its passphrase.")
	if s == p.theirs && p.ours.RequireUnlocked() == nil {
		return locked.WithCure("read that from a file", "--other-password-file")
	}
	return locked.WithCure("read that from a file", "--password-file")
}

// digestOf names some of a row's values. In a row that is locked, what is sealed is left out.
func digestOf(row adf.Record, columns []string) string {
	digest := sha256.New()
	for _, column := range columns {
		switch value := row.Values[column].(type) {
		case string, []byte:
			if content := row.Text(column); !row.IsLocked(column) {
				fmt.Fprintf(digest, "%d:%s", len(content), content)
			}
		default:
			fmt.Fprintf(digest, "%v;", value)
		}
	}
	return string(digest.Sum(nil)[:16])
}

func without(columns []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return slices.Contains(unwanted, column) })
}

// filled is how many of the columns that only their side has hold something in a row.
func (t tablePair) filled(row adf.Record) (count int) {
	for _, column := range without(t.columns, t.shared...) {
		if row.Values[column] != nil {
			count++
		}
	}
	return count
}

// tally counts the rows of one table by what becomes of them, for one line each.
type tally map[tallied]int

type tallied struct {
	words string
	side  *side
}

// What has become of a row on one side.
const (
	onlyThere = "only in"
	deleted   = "deleted in"
	further   = "further on in"
)

func (p *plan) report(subject, noun string, rows tally) {
	for _, s := range p.sides() {
		for _, words := range []string{onlyThere, deleted, further} {
			if count := rows[tallied{words, s}]; count > 0 {
				p.differ(subject, Outcome(s.which), "%s %s %s", text.Count(count, noun), words, s.name)
			}
		}
	}
}

// history plans all that the agent has lived.
func (p *plan) history() error {
	if p.options.OnlyDecided {
		return nil
	}
	for _, name := range without(keysOf(p.ours.tables, p.theirs.tables), adf.FilesTable, adf.TimersTable) {
		if err := cmp.Or(p.table(name), stopped(p.ctx)); err != nil {
			return err
		}
	}
	return p.programs()
}

func (p *plan) table(name string) error {
	if p.ours.tables[name].Opaque || p.theirs.tables[name].Opaque {
		return p.opaque(name)
	}
	both, err := p.pairTable(name)
	switch rule, numbered := sequenceRules()[name]; {
	case err != nil || (name == adf.LogsTable && p.onlyComparing):
		return err
	case numbered:
		return p.sequence(both, rule)
	case name == adf.WakesTable:
		return p.wakes(both)
	default:
		return p.keyed(both)
	}
}

// opaque stops at a table that only its own program can combine, unless the owner gives up the other side's.
func (p *plan) opaque(name string) error {
	theirs, theyHaveIt := p.theirs.tables[name]
	ids, err := p.unmatched(tablePair{name: name}, theirs.ColumnNames())
	if err != nil || !theyHaveIt || len(ids[p.theirs]) == 0 {
		return err
	}
	shown := func(s *side) Shown { return Shown{State: text.Count(len(ids[s]), "row") + " of its own"} }
	how := "differs, and belongs to a virtual table, which cannot be merged"
	if p.conflict("table "+name, how, fmt.Sprint(ids[p.ours], ids[p.theirs]), shown(p.ours), shown(p.theirs)) == p.theirs.which {
		return p.otherWayRound("the table %.80q belongs to a virtual table, and cannot be brought from %s", name, p.theirs.name)
	}
	return nil
}

// programs are never carried over, since they are SQL that would run here.
func (p *plan) programs() error {
	ours, err := p.ours.reader.Programs()
	theirs, theirErr := p.theirs.reader.Programs()
	for _, name := range without(theirs, ours...) {
		p.differ("SQL "+name, KeepsOurs, "only in %s", p.theirs.name)
		p.notes = append(p.notes, fmt.Sprintf("The SQL %.200s stays behind in %s.", name, p.theirs.name))
	}
	for _, name := range without(ours, theirs...) {
		p.differ("SQL "+name, KeepsOurs, "only in %s", p.ours.name)
	}
	return cmp.Or(err, theirErr)
}

// deletions has our side remember those of theirs, for the copies that it meets later.
func (p *plan) deletions() error {
	var unknown []adf.Removed
	for removed := range p.theirs.removed {
		if !p.ours.removed[removed] && (!p.options.OnlyDecided || removed.Table == adf.TimersTable) {
			unknown = append(unknown, removed)
		}
	}
	if len(unknown) > 0 {
		slices.SortFunc(unknown, func(a, b adf.Removed) int { return cmp.Compare(a.Key, b.Key) })
		p.then(func(e *custody.Edit) error { return e.Tx.NoteRemoved(unknown...) })
	}
	return nil
}
