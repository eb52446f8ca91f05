package receipt

import (
	"cmp"
	"slices"

	"keyward/backend/envelope"
	"keyward/backend/identity"
)

// Holder is a key that may open this agent's secrets: a server's, a CI job's or a teammate's.
type Holder struct {
	// Key is the public key, from which its slots are made again under each new data key.
	Key     string `json:"key"`
	Name    string `json:"name,omitempty"`
	CanSign bool   `json:"can_sign,omitempty"`
	// Since is when it was given access, in Unix nanoseconds. A later revocation ends it.
	Since int64 `json:"since"`
}

// Label is that of its slot, and is empty if Key is no key.
func (h Holder) Label() string {
	key, err := identity.ParseRecipient(h.Key)
	if err != nil {
		return ""
	}
	return envelope.DaemonLabel(key)
}

// JoinHolders has each key of either list once, whichever list comes first.
// Of two entries for a key the later counts, or else the narrower.
func JoinHolders(a, b []Holder) []Holder {
	width := map[bool]int{true: 1}
	joined := slices.Concat(a, b)
	slices.SortFunc(joined, func(x, y Holder) int {
		return cmp.Or(cmp.Compare(x.Key, y.Key), cmp.Compare(y.Since, x.Since),
			width[x.CanSign]-width[y.CanSign], cmp.Compare(x.Name, y.Name))
	})
	return slices.CompactFunc(joined, func(x, y Holder) bool { return x.Key == y.Key })
}

func (g *Grants) withdrawFromHolder(kind Right, label string) {
	at := slices.IndexFunc(g.Holders, func(holder Holder) bool { return holder.Label() == label })
	switch {
	case at < 0:
	case kind == SignerRight:
		g.Holders[at].CanSign = false
	default:
		g.Holders = slices.Delete(g.Holders, at, at+1)
	}
}
