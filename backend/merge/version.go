// Package merge decides between two copies of one thing. It does no I/O, and knows no agent.
//
// A three-way merge wants the state that both copies began from, and an agent file must not keep its old values.
// So each thing has a Version, which only names the states that it has been through. That tells which copy changed it.
// For a text it also says which state each line dates from, which tells who added and who removed it.
package merge

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"
)

// Side is one of the two copies.
type Side string

// The sides. Ours is the copy that is merged into.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
)

// Stamp names one state of a thing: a time in milliseconds, and below it bits that keep it apart from others.
type Stamp uint64

const (
	noiseBits = 22
	// timed is the bit of a stamp whose time is that of the change, and not only later than the one before.
	timed = 1
	// maxSeen bounds a version. A copy that is further behind looks like one that was changed too.
	maxSeen = 4096
)

// Print tells one stored form of a thing from another.
type Print uint32

const (
	// Absent is the print of a thing that is not there.
	Absent Print = iota
	// Unprintable stands for content that must not be guessed at, such as a secret stored in plain. It equals no other.
	Unprintable
)

// PrintOf is never Absent or Unprintable.
func PrintOf(stored []byte) Print {
	digest := sha256.Sum256(stored)
	return max(Print(binary.BigEndian.Uint32(digest[:])), Unprintable+1)
}

// Content is a thing as it is found. The zero value is one that is not there.
type Content struct {
	Print Print
	// Lines are set for a text that can be merged by line.
	Lines []string
}

// Version is the past of one thing. The zero value is that of a thing which has never been.
type Version struct {
	// Print is that of the content when the version was last recorded.
	Print Print
	// Heads are the states that the content stands for: one, or several after a merge. Seen has those and all before. Both are sorted.
	Heads, Seen []Stamp
	Lines       []Line
}

// Equal compares all that is stored.
func (v Version) Equal(other Version) bool {
	return v.Print == other.Print && slices.Equal(v.Heads, other.Heads) && slices.Equal(v.Seen, other.Seen) &&
		slices.Equal(v.Lines, other.Lines)
}

// Observe is the version of the content that is there now. A change by a program that keeps no versions
// gets a stamp that follows from what it made, so that all copies of that file agree on it.
func (v Version) Observe(found Content) Version {
	switch found.Print {
	case Unprintable:
		return v.Next(found)
	case v.Print:
		return v.Restored(found)
	default:
		made := binary.BigEndian.AppendUint32(nil, uint32(found.Print))
		for _, head := range v.Heads {
			made = binary.BigEndian.AppendUint64(made, uint64(head))
		}
		return v.child(stampAt(v.nextTime(), uint32(PrintOf(made))&^timed), found)
	}
}

// Next is the version after a change that is made here and now.
func (v Version) Next(made Content) Version {
	var noise [4]byte
	rand.Read(noise[:])
	return v.child(stampAt(max(time.Now().UnixMilli(), v.nextTime()), binary.BigEndian.Uint32(noise[:])|timed), made)
}

// Restored is the same state in another stored form, as under a new key.
func (v Version) Restored(found Content) Version {
	switch v.Print = found.Print; {
	case found.Lines == nil || len(v.Heads) == 0:
	case len(found.Lines) == len(v.Lines):
		v.Lines = slices.Clone(v.Lines)
		for i, line := range found.Lines {
			v.Lines[i].Sum = sumOf(line)
		}
	default:
		v.Lines = blame(nil, found.Lines, v.Heads[0])
	}
	return v
}

// ChangedAt is when the last change was made, in Unix milliseconds, and 0 if that is not known.
func (v Version) ChangedAt() int64 {
	if len(v.Heads) == 0 || v.Heads[len(v.Heads)-1]&timed == 0 {
		return 0
	}
	return int64(v.Heads[len(v.Heads)-1] >> noiseBits)
}

// SharesPast reports whether two versions go back to one state, as far as they can tell.
func (v Version) SharesPast(other Version) bool {
	return slices.ContainsFunc(v.Seen, other.knows) || len(v.Seen) >= maxSeen || len(other.Seen) >= maxSeen
}

func stampAt(millisecond int64, noise uint32) Stamp {
	return Stamp(millisecond)<<noiseBits | Stamp(noise&(1<<noiseBits-1))
}

func (v Version) nextTime() int64 {
	if len(v.Seen) == 0 {
		return 0
	}
	return int64(v.Seen[len(v.Seen)-1]>>noiseBits) + 1
}

func (v Version) child(stamp Stamp, content Content) Version {
	heads := []Stamp{stamp}
	return Version{Print: content.Print, Heads: heads, Seen: united(v.Seen, heads), Lines: blame(v.Lines, content.Lines, stamp)}
}

func united(a, b []Stamp) []Stamp {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	return all[max(0, len(all)-maxSeen):]
}

func (v Version) knows(stamp Stamp) bool {
	_, seen := slices.BinarySearch(v.Seen, stamp)
	return seen
}

func (v Version) mayHaveForgotten(stamp Stamp) bool {
	return len(v.Seen) >= maxSeen && stamp < v.Seen[0]
}

func (v Version) follows(other Version) bool {
	return !slices.ContainsFunc(other.Heads, func(head Stamp) bool { return !v.knows(head) })
}

// Newer is the side that has changed a thing since the other last did. It is empty if both have, or neither.
func Newer(ours, theirs Version) Side {
	switch after, before := ours.follows(theirs), theirs.follows(ours); {
	case after == before:
		return ""
	case after:
		return Ours
	default:
		return Theirs
	}
}

// Latest is the side whose last change is the later by its own clock.
func Latest(ours, theirs Version) Side {
	if slices.Compare(reversed(theirs.Heads), reversed(ours.Heads)) > 0 {
		return Theirs
	}
	return Ours
}

func reversed(stamps []Stamp) []Stamp {
	stamps = slices.Clone(stamps)
	slices.Reverse(stamps)
	return stamps
}

// Join is the version of v's content once it has taken in another's past.
func (v Version) Join(other Version) Version {
	standing := func(from, beside Version) []Stamp {
		return slices.DeleteFunc(slices.Clone(from.Heads), func(head Stamp) bool {
			return beside.knows(head) && !slices.Contains(beside.Heads, head)
		})
	}
	if heads := united(standing(v, other), standing(other, v)); len(heads) > 0 {
		v.Heads = heads
	} else { // each has left the other behind, as when a secret is renamed and renamed back
		v.Heads = united(v.Heads, other.Heads)
	}
	v.Seen = united(v.Seen, other.Seen)
	return v
}

// Alike is Join for two versions of the same content, and is the same whichever comes first.
func Alike(ours, theirs Version) Version {
	if newer := Newer(ours, theirs); newer == Theirs || (newer == "" && Latest(ours, theirs) == Theirs) {
		ours.Print, ours.Lines = theirs.Print, theirs.Lines
	}
	return ours.Join(theirs)
}

// Inherit is the version of a thing that has moved to a name which another had before.
func (v Version) Inherit(former Version) Version {
	v.Seen = united(v.Seen, former.Seen)
	return v
}
