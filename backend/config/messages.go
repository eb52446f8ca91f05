package config

import (
	"slices"

	"keyward/backend/jsonv"
)

// Security is what guards the agent's messages and requests.
type Security struct {
	// Level is 0 for plain messages, 1 for signed, and 2 for signed and encrypted.
	Level int
	// SignsElsewhere and EncryptsElsewhere are how ADF Studio compares a level, which need not be whole.
	SignsElsewhere, EncryptsElsewhere                          bool
	RefusesUnsigned, RequireSignature, RequirePayloadSignature bool
	AllowLocalFetch                                            bool
	// AuthorizedFiltersOnly is what Keyward enforces. Only a plain false lifts it, while
	// another program may take 0 or null for that too, which is MayRunAnyFilter.
	AuthorizedFiltersOnly, MayRunAnyFilter bool
	Inbox, Outbox, Fetch                   Filters
	// Tables are the protections of those that have one.
	Tables []TableProtection
}

// Filters are the code that a message or a request passes through. ADF calls them middleware.
type Filters struct {
	Steps []Hook
	// Malformed is set if the setting is there, and is no list.
	Malformed bool
}

// Hook is an entry that runs a function, named as path:function.
type Hook struct {
	Lambda  string
	Covered Covered
}

// TableProtection limits what the agent may do to one of its own tables.
type TableProtection struct{ Table, Protection string }

// SecurityOf reads only that part.
func SecurityOf(tree *jsonv.Value) Security {
	section := tree.Get("security")
	level, authorization := section.Get("level"), section.Get("require_middleware_authorization")
	security := Security{
		Level: whole(level, 2), SignsElsewhere: level.Float() > 0, EncryptsElsewhere: level.Float() > 1,
		RefusesUnsigned: section.Get("allow_unsigned").IsFalse(), RequireSignature: section.Get("require_signature").Truthy(),
		RequirePayloadSignature: section.Get("require_payload_signature").Truthy(),
		AllowLocalFetch:         section.Get("allow_local_fetch").Truthy(),
		AuthorizedFiltersOnly:   !authorization.IsFalse(), MayRunAnyFilter: authorization != nil && !authorization.Truthy(),
		Inbox: filtersOf(section.Get("middleware", "inbox")), Outbox: filtersOf(section.Get("middleware", "outbox")),
		Fetch: filtersOf(section.Get("fetch_middleware")),
	}
	for table, protection := range section.Get("table_protections").Members() {
		if protection.Truthy() && protection.Str() != "none" {
			security.Tables = append(security.Tables, TableProtection{table, Shown(protection)})
		}
	}
	return security
}

func filtersOf(chain *jsonv.Value) Filters {
	return Filters{Steps: each(chain, hookOf), Malformed: chain.Truthy() && chain.Kind() != jsonv.Array}
}

func hookOf(entry *jsonv.Value) Hook { return Hook{Shown(entry.Get("lambda")), Covered{entry}} }

// NeedsSignature is true under either of the two settings that can say so.
func (s Security) NeedsSignature() bool { return s.RefusesUnsigned || s.RequireSignature }

// Mode is proactive, respond_only or listen_only. Any other reads as the first.
type Mode string

// The modes that hold an agent back.
const (
	RespondOnly Mode = "respond_only"
	ListenOnly  Mode = "listen_only"
)

// Messaging is whom the agent talks with.
type Messaging struct {
	Mode Mode
	// Visibility is empty for the default, and may be one that Keyward does not know.
	Visibility string
	Network    string
	// ReceiveOff is ADF Studio's switch. An agent that is served takes messages regardless.
	ReceiveOff bool
	allowed    *jsonv.Value
	blocked    *jsonv.Value
}

// MessagingOf reads only that part. Its cost does not grow with the lists.
func MessagingOf(tree *jsonv.Value) Messaging {
	section := tree.Get("messaging")
	return Messaging{
		Mode: Mode(section.Get("mode").Str()), Visibility: given(section.Get("visibility")), Network: section.Get("network").Str(),
		ReceiveOff: section.Get("receive").IsFalse(), allowed: section.Get("allow_list"), blocked: section.Get("block_list"),
	}
}

// Senders are the entries of the allow list, whatever their types.
func (m Messaging) Senders() []Value { return each(m.allowed, valueOf) }

// Allowed are the DIDs on the allow list.
func (m Messaging) Allowed() []string { return m.allowed.Strings() }

// Blocked are the DIDs on the block list.
func (m Messaging) Blocked() []string { return m.blocked.Strings() }

// Admits applies both lists. Anyone can write an allowed name, so that takes a signature.
func (m Messaging) Admits(peer string, verified bool) bool {
	if len(m.allowed.Items()) > 0 || m.allowed.Str() != "" {
		return verified && slices.Contains(m.Allowed(), peer)
	}
	return !slices.Contains(m.Blocked(), peer)
}

// Card is what the agent tells others of itself.
type Card struct {
	PublishesCertificates bool
	// Resolution goes onto the card as it is, and is nil if the runtime should write one.
	Resolution *jsonv.Value
	replyTo    *jsonv.Value
	endpoints  *jsonv.Value
}

// CardOf reads only that part.
func CardOf(tree *jsonv.Value) Card {
	section := tree.Get("card")
	card := Card{PublishesCertificates: section.Get("publish_attestations").Truthy(), replyTo: tree.Get("reply_to"),
		endpoints: section.Get("endpoints")}
	if resolution := section.Get("resolution"); resolution.Kind() == jsonv.Object {
		card.Resolution = resolution
	}
	return card
}

// Endpoint is the address given for the inbox, card or health, and is empty if it is left to the listener.
func (c Card) Endpoint(name string) string { return c.endpoints.Get(name).Str() }

// ReplyTo is where replies go if the inbox has no address of its own. It may be empty.
func (c Card) ReplyTo() string { return c.replyTo.Str() }

// Addresses are all that the agent gives out.
func (c Card) Addresses() (addresses []Value) {
	for _, address := range append([]*jsonv.Value{c.replyTo}, c.endpoints.Items()...) {
		if address.Truthy() {
			addresses = append(addresses, valueOf(address))
		}
	}
	return addresses
}
