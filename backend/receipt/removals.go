package receipt

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"keyward/backend/reach"
)

// Removal is a right that an edit took away. A copy that has the right and does not know of that edit brings it back.
type Removal struct {
	// Of is the right's kind, a colon, and its subject.
	Of string `json:"of"`
	// Now is what took the place of a cap, a tie or a secret's value.
	Now string `json:"now,omitempty"`
	// To is the name that a secret has now, if its value went from the old one by a rename.
	To   string `json:"to,omitempty"`
	Line string `json:"line"`
	At   int64  `json:"at"`
}

// Right is a kind of thing that can be taken away.
type Right string

// The rights, with their subjects.
const (
	CapabilityRight Right = "can"       // an id of the reach
	UnguardedRight  Right = "unguarded" // the guard that was added
	KeyRight        Right = "key"       // a retired data key's fingerprint
	GuestRight      Right = "guest"     // a guest slot's id
	PrivacyRight    Right = "private"   // the digest of a former encryption record, or none
	ValueRight      Right = "value"     // the name of a secret that was replaced or deleted
	ModeRight       Right = "mode"
	CapRight        Right = "cap" // run or day
	ToolRight       Right = "tool"
	HostRight       Right = "host"    // a stored tie, a space, and the secret's name
	CommandRight    Right = "command" // a digest, since a command line may hold a key
	ListenerRight   Right = "listener"
	ConnectionRight Right = "connection"
	WorkspaceRight  Right = "workspace" // a seat's id, a space, and its folder or a part of the grant
	ScreenRight     Right = "screen"    // a seat's id, a space, and the screen
	MediaRight      Right = "media"     // a kind, the word samples, or a sample's digest; a space; and an origin
	VoiceRight      Right = "voice"     // a server, or a part of the grant
	HolderRight     Right = "holder"    // the label of a holder's slot
	SignerRight     Right = "signer"    // the same, for one that may sign
	// AnyRight stands for removals up to its place on its line that are not listed: the oldest, and those of versions that listed none.
	AnyRight Right = "any"
)

func (r Right) of(subject string) string { return string(r) + ":" + subject }

// Right is what was taken away.
func (r Removal) Right() (kind Right, subject string) {
	name, subject, _ := strings.Cut(r.Of, ":")
	return Right(name), subject
}

// listedRights are those that a receipt has by naming them.
func (r *Receipt) listedRights() map[string]bool {
	rights := map[string]bool{PrivacyRight.of(r.Private): true}
	list := func(kind Right, subjects ...string) {
		for _, subject := range subjects {
			if subject != "" {
				rights[kind.of(subject)] = true
			}
		}
	}
	list(CapabilityRight, r.Reach.Capabilities...)
	list(KeyRight, r.Keys.Identity, r.Keys.Credentials, r.Keys.Lock)
	list(GuestRight, r.Guests...)
	list(ToolRight, r.Grants.Tools...)
	list(ListenerRight, r.Grants.Listeners...)
	list(ConnectionRight, r.Grants.Connections...)
	list(MediaRight, r.Grants.mediaSubjects()...)
	list(VoiceRight, r.Grants.Voice.subjects()...)
	for _, mode := range Modes()[:r.Grants.Mode.rank()+1] {
		list(ModeRight, string(mode))
	}
	for _, command := range r.Grants.Commands {
		list(CommandRight, commandSubject(command))
	}
	for _, holder := range r.Grants.Holders {
		if list(HolderRight, holder.Label()); holder.CanSign {
			list(SignerRight, holder.Label())
		}
	}
	for _, seat := range r.Grants.Seats {
		for _, right := range seat.rights() {
			rights[right] = true
		}
	}
	return rights
}

func commandSubject(command string) string { return reach.Digest([]byte(command)) }

// having gives a test of whether the receipt has what a removal took away.
func (r *Receipt) having() func(Removal) bool {
	listed := r.listedRights()
	return func(removal Removal) bool {
		switch kind, subject := removal.Right(); kind {
		case UnguardedRight:
			return !slices.Contains(r.Reach.Guards, subject)
		case ValueRight:
			digest, stored := r.Sealed[subject]
			return stored && (digest != removal.Now || digest == "")
		case CapRight:
			limit, _ := strconv.Atoi(removal.Now)
			tokens := *r.Grants.cap(subject)
			return tokens == 0 || tokens > limit
		case HostRight:
			name, _ := removal.tie()
			return slices.ContainsFunc(r.Grants.Hosts[name], removal.isUndoneBy)
		case VoiceRight:
			return r.Grants.Voice.without(removal) != r.Grants.Voice
		default:
			return listed[removal.Of]
		}
	}
}

// Lacks lists what r no longer has of another receipt's rights. Whether a secret was replaced
// or only sealed anew, digests do not tell, so isReplaced does.
func (r *Receipt) Lacks(before *Receipt, isReplaced func(name string) bool) (removals []Removal) {
	if before.Agent == "" {
		return nil
	}
	rights := r.listedRights()
	for _, right := range slices.Sorted(maps.Keys(before.listedRights())) {
		if !rights[right] {
			removals = append(removals, Removal{Of: right})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.Grants.Hosts)) {
		removals = append(removals, r.Grants.lackedTies(name, before.Grants.Hosts[name])...)
	}
	removals = append(removals, r.Grants.Voice.shortened(before.Grants.Voice)...)
	for _, guard := range r.Reach.Guards {
		if !slices.Contains(before.Reach.Guards, guard) {
			removals = append(removals, Removal{Of: UnguardedRight.of(guard)})
		}
	}
	for _, period := range []string{"run", "day"} {
		// A raised cap counts too: it is still less than none.
		if tokens := *r.Grants.cap(period); tokens != 0 && tokens != *before.Grants.cap(period) {
			removals = append(removals, Removal{Of: CapRight.of(period), Now: strconv.Itoa(tokens)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.Sealed)) {
		if now, kept := r.Sealed[name]; (!kept || now != before.Sealed[name]) && isReplaced(name) {
			removals = append(removals, Removal{Of: ValueRight.of(name), Now: now})
		}
	}
	return removals
}

func (r *Receipt) removals() []Removal {
	if len(r.Clock) == 0 && r.Counter > 0 {
		return []Removal{{Of: AnyRight.of(""), At: r.Counter}}
	}
	return r.Removals
}

// InForce are the receipt's removals, less those that were granted again.
func (r *Receipt) InForce() []Removal { return r.StillWithout(r.removals()) }

// StillWithout leaves out the removals of rights that the receipt has.
func (r *Receipt) StillWithout(removals []Removal) []Removal {
	if len(removals) == 0 {
		return nil
	}
	has := r.having()
	return slices.DeleteFunc(slices.Clone(removals), func(removal Removal) bool {
		kind, _ := removal.Right()
		if kind == HostRight { // a part of a tie is not the tie again
			name, tie := removal.tie()
			return anyCovers(r.Grants.Hosts[name], tie)
		}
		return kind != ValueRight && has(removal) // a secret's new value is not its old one
	})
}

// knows asks for more than the clock, which an install that was restored from a backup may have used twice.
func (r *Receipt) knows(removal Removal, seenIn Clock) bool {
	covered := r.Clock[removal.Line] >= removal.At
	kind, _ := removal.Right()
	switch {
	case kind == AnyRight && (covered || (len(r.Clock) == 0 && removal.Line == "" && r.Counter > removal.At)):
		return true
	case kind == ValueRight && slices.Contains(r.Retired, removal.Now):
		return true
	}
	return slices.ContainsFunc(r.Removals, func(listed Removal) bool {
		// Where both copies replaced a secret, neither has the old value.
		replacedToo := kind == ValueRight && listed.To == "" && seenIn[listed.Line] < listed.At
		listedKind, _ := listed.Right()
		return listed == removal || (listed.Of == removal.Of && (covered || replacedToo)) ||
			(listedKind == AnyRight && listed.Line == removal.Line && listed.At >= removal.At)
	})
}

// BringsBack picks, of the removals in the copy with a clock, those that r undoes without having known of them. For
// unlisted ones that it does not know, all that it has beyond the newest receipt counts; newest may be nil.
func (r *Receipt) BringsBack(removals []Removal, seenIn Clock, newest *Receipt) (returned []Removal) {
	if len(removals) == 0 {
		return nil
	}
	has := r.having()
	for _, removal := range removals {
		removal = r.underNewName(removal, removals, seenIn)
		switch kind, _ := removal.Right(); {
		case r.knows(removal, seenIn):
		case kind != AnyRight && has(removal):
			returned = append(returned, removal)
		case kind == AnyRight && newest != nil:
			beyond := newest.Lacks(r, func(name string) bool { return slices.Contains(newest.Retired, r.Sealed[name]) })
			if beyond = slices.DeleteFunc(beyond, func(lacked Removal) bool { return !has(lacked) }); len(beyond) > 0 {
				returned = append(append(returned, removal), beyond...)
			}
		}
	}
	return returned
}

// bounded lets one AnyRight for each line stand for the oldest removals.
func bounded(removals []Removal) (kept []Removal) {
	const maxListed = 256
	unlisted, seen := Clock{}, map[Removal]bool{}
	for _, removal := range slices.Backward(removals) {
		switch kind, _ := removal.Right(); {
		case seen[removal] || removal.At == 0:
		case kind == AnyRight || len(kept) == maxListed:
			unlisted = unlisted.advanced(removal.Line, max(unlisted[removal.Line], removal.At))
		default:
			kept, seen[removal] = append(kept, removal), true
		}
	}
	for _, line := range slices.Sorted(maps.Keys(unlisted)) {
		kept = append(kept, Removal{Of: AnyRight.of(""), Line: line, At: unlisted[line]})
	}
	slices.Reverse(kept)
	return kept
}
