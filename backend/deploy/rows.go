package deploy

import (
	"cmp"
	"context"
	"slices"

	"keyward/backend/adf"
)

// One side gets a copy of the other's rows, and only those travel that it does not have itself. Rows are
// named by their digests, in groups that end where a digest says so: a row more or less changes one group.
const (
	usualGroup   = 64
	largestGroup = 1024
	maxRows      = 10_000_000
	digestSize   = len(adf.Digest{})
)

// rowSource visits the rows of one table with these ids, or all that count if ids is nil.
type rowSource func(ids []int64, visit func(id int64, row adf.RawRow) error) error

// rowSink takes a row with the index of its table.
type rowSink func(table int, id int64, row adf.RawRow) error

// listing is the rows of several tables, one table after another.
type listing struct {
	sources []rowSource
	// ends are where each table's rows end, and groups where each group does.
	ends, groups []int
	ids          []int64
	digests      []adf.Digest
}

func list(ctx context.Context, sources []rowSource) (*listing, error) {
	l := &listing{sources: sources}
	for _, source := range sources {
		size := 0
		err := source(nil, func(id int64, row adf.RawRow) error {
			digest := row.Digest()
			l.ids, l.digests = append(l.ids, id), append(l.digests, digest)
			if size++; digest[0]%usualGroup == 0 || size == largestGroup {
				l.groups, size = append(l.groups, len(l.ids)), 0
			}
			return context.Cause(ctx)
		})
		if err != nil {
			return nil, err
		}
		if l.ends = append(l.ends, len(l.ids)); size > 0 {
			l.groups = append(l.groups, len(l.ids))
		}
	}
	return l, nil
}

// span is the bounds of the nth part, of parts that are given by their ends.
func span(ends []int, n int) (from, to int) {
	if n > 0 {
		from = ends[n-1]
	}
	return from, ends[n]
}

func (l *listing) group(n int) []adf.Digest {
	from, to := span(l.groups, n)
	return l.digests[from:to]
}

// each visits the rows at some positions, which are in rising order.
func (l *listing) each(positions []int64, visit func(position int64, row adf.RawRow) error) error {
	for table, source := range l.sources {
		count, _ := slices.BinarySearch(positions, int64(l.ends[table]))
		if count == 0 {
			continue
		}
		ids, next := make([]int64, count), 0
		for i := range ids {
			ids[i] = l.ids[positions[i]]
		}
		err := source(ids, func(_ int64, row adf.RawRow) error {
			if next++; next > count {
				return adf.MovedOn()
			}
			return visit(positions[next-1], row)
		})
		if err == nil && next < count {
			err = adf.MovedOn()
		}
		if err != nil {
			return err
		}
		positions = positions[count:]
	}
	return nil
}

func joined(digests []adf.Digest) []byte {
	all := make([]byte, 0, len(digests)*digestSize)
	for _, digest := range digests {
		all = append(all, digest[:]...)
	}
	return all
}

func split(all []byte) (digests []adf.Digest) {
	for ; len(all) >= digestSize; all = all[digestSize:] {
		digests = append(digests, adf.Digest(all))
	}
	return digests
}

// runs is a list of numbers as pairs: a first one, and how many follow each other from there.
type runs []int64

func runsOf(numbers []int64) (r runs) {
	for i, number := range numbers {
		if i > 0 && number == numbers[i-1]+1 {
			r[len(r)-1]++
		} else {
			r = append(r, number, 1)
		}
	}
	return r
}

func (r runs) numbers() (numbers []int64, _ error) {
	for ; len(r) >= 2; r = r[2:] {
		if r[1] < 1 || r[1] > int64(maxRows-len(numbers)) {
			return nil, unexpected("a list past the limit of 10 million rows")
		}
		for i := range r[1] {
			numbers = append(numbers, r[0]+i)
		}
	}
	return numbers, nil
}

// hearPositions gives rising positions in a list of a length.
func (w *wire) hearPositions(length int) ([]int64, error) {
	var asked runs
	if err := w.hear(&asked); err != nil {
		return nil, err
	}
	positions, err := asked.numbers()
	for i, position := range positions {
		if position < 0 || position >= int64(length) || (i > 0 && position <= positions[i-1]) {
			return nil, unexpected("a request for rows that are not there")
		}
	}
	return positions, err
}

// outline is a listing with one digest for each group.
type outline struct {
	Ends, Groups []int
	IDs          runs
	Digests      []byte
}

// offerRows is the side that has them.
func (w *wire) offerRows(sources []rowSource) error {
	own, err := list(w.ctx, sources)
	if err != nil {
		return err
	}
	names := make([]adf.Digest, len(own.groups))
	for n := range names {
		names[n] = adf.DigestOf(joined(own.group(n)))
	}
	if err := w.say(outline{own.ends, own.groups, runsOf(own.ids), joined(names)}); err != nil {
		return err
	}
	groups, err := w.hearPositions(len(own.groups))
	for _, n := range groups {
		err = cmp.Or(err, w.write(dataFrame, joined(own.group(int(n))), false))
	}
	if err != nil {
		return err
	}
	if err := w.endList(); err != nil {
		return err
	}
	rows, err := w.hearPositions(len(own.ids))
	if err == nil {
		err = own.each(rows, func(_ int64, row adf.RawRow) error { return w.sendRow(row) })
	}
	if err != nil {
		return err
	}
	return w.endList()
}

func risesTo(ends []int, total int) bool {
	return slices.IsSorted(ends) && (len(ends) == 0 && total == 0 || len(ends) > 0 && ends[0] >= 0 && ends[len(ends)-1] == total)
}

// hearListing learns the digest of each of the other side's rows.
func (w *wire) hearListing(own *listing, tables int) (*listing, error) {
	var heard outline
	if err := w.hear(&heard); err != nil {
		return nil, err
	}
	ids, err := heard.IDs.numbers()
	if err != nil {
		return nil, err
	}
	names := split(heard.Digests)
	if len(heard.Ends) != tables || len(names) != len(heard.Groups) || !risesTo(heard.Ends, len(ids)) || !risesTo(heard.Groups, len(ids)) {
		return nil, unexpected("a list of rows that does not add up")
	}
	other, known := &listing{ends: heard.Ends, groups: heard.Groups, ids: ids, digests: make([]adf.Digest, len(ids))}, map[adf.Digest]int{}
	for n := range own.groups {
		known[adf.DigestOf(joined(own.group(n)))] = n
	}
	var wanted []int64
	for n, name := range names {
		if same, found := known[name]; found && len(own.group(same)) == len(other.group(n)) {
			copy(other.group(n), own.group(same))
		} else {
			wanted = append(wanted, int64(n))
		}
	}
	if err := w.say(runsOf(wanted)); err != nil {
		return nil, err
	}
	err = w.receiveList(func(digests []byte) error {
		if len(wanted) == 0 || len(digests) != digestSize*len(other.group(int(wanted[0]))) {
			return unexpected("a list of rows that was not asked for")
		}
		copy(other.group(int(wanted[0])), split(digests))
		wanted = wanted[1:]
		return nil
	})
	if err == nil && len(wanted) > 0 {
		err = unexpected("too short a list of rows")
	}
	return other, err
}

// fetchRows is the side that wants them.
func (w *wire) fetchRows(sources []rowSource, tables int, add rowSink, progress func(done, total int)) error {
	own, err := list(w.ctx, sources)
	if err != nil {
		return err
	}
	other, err := w.hearListing(own, tables)
	if err != nil {
		return err
	}
	done, size := 0, int64(0)
	take := func(position int64, row adf.RawRow) error {
		if size += row.Size(); size > maxTransferSize {
			return unexpected("an agent past the limit of 64 GiB")
		}
		done++
		progress(done, len(other.ids))
		table, _ := slices.BinarySearch(other.ends, int(position)+1)
		return cmp.Or(context.Cause(w.ctx), add(table, other.ids[position], row))
	}
	wanted, lent := matchRows(own, other)
	if err := w.say(runsOf(wanted)); err != nil {
		return err
	}
	err = w.receiveRows(func(row adf.RawRow) error {
		if len(wanted) == 0 || row.Digest() != other.digests[wanted[0]] {
			return unexpected("a row that was not asked for")
		}
		position := wanted[0]
		wanted = wanted[1:]
		return take(position, row)
	})
	if err == nil && len(wanted) > 0 {
		err = unexpected("too few rows")
	}
	if err != nil {
		return err
	}
	return own.lend(lent, take)
}

// loan is a row of this side's that the other has too, by their positions.
type loan struct{ own, other int64 }

func matchRows(own, other *listing) (wanted []int64, lent []loan) {
	positions := make(map[adf.Digest]int64, len(own.digests))
	for position, digest := range own.digests {
		positions[digest] = int64(position)
	}
	for position, digest := range other.digests {
		if same, found := positions[digest]; found {
			lent = append(lent, loan{same, int64(position)})
		} else {
			wanted = append(wanted, int64(position))
		}
	}
	return wanted, lent
}

func (l *listing) lend(lent []loan, take func(position int64, row adf.RawRow) error) error {
	slices.SortStableFunc(lent, func(a, b loan) int { return cmp.Compare(a.own, b.own) })
	positions := make([]int64, len(lent))
	for i, one := range lent {
		positions[i] = one.own
	}
	return l.each(slices.Compact(positions), func(position int64, row adf.RawRow) error {
		for ; len(lent) > 0 && lent[0].own == position; lent = lent[1:] {
			if err := take(lent[0].other, row); err != nil {
				return err
			}
		}
		return nil
	})
}
