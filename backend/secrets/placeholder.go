package secrets

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

// PlaceholderMark is in every placeholder.
const PlaceholderMark = "keyward"

// knownPrefixes are what programs check a key for. Of two that begin alike, the longer comes first.
const knownPrefixes = "sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-or- sk- " +
	"sk_live_ sk_test_ rk_live_ rk_test_ pk_live_ pk_test_ sk_ github_pat_ ghp_ gho_ ghu_ ghs_ ghr_ glpat- xoxb- xoxp- xapp- " +
	"AIza hf_ npm_ pypi- gsk_ xai- pplx- r8_ tvly- SG. re_ ntn_ lin_api_ dop_v1_ shpat_ nvapi-"

// Placeholder makes a new stand-in, which tells nothing of the value but a well-known prefix. That of an empty value is empty.
func (h Held) Placeholder() string {
	if h.Empty() {
		return ""
	}
	var random [20]byte
	_, _ = rand.Read(random[:]) // it never fails
	for prefix := range strings.FieldsSeq(knownPrefixes) {
		if strings.HasPrefix(h.sendable(), prefix) {
			return prefix + PlaceholderMark + hex.EncodeToString(random[:])
		}
	}
	return PlaceholderMark + hex.EncodeToString(random[:])
}

func (h Held) sendable() string {
	if IsProviderKey(h.row.Purpose) {
		return bareKey(h.value.Reveal())
	}
	return strings.TrimSpace(h.value.Reveal())
}

// IsNeverSent reports whether a program must read the secret itself, as it does an address or a key to sign with.
func (h Held) IsNeverSent() bool {
	value := h.sendable()
	return strings.Contains(value, "://") || strings.ContainsFunc(value, unicode.IsControl) ||
		strings.HasSuffix(h.row.Purpose, "SECRET_ACCESS_KEY")
}

// ForRequest hands a value over for a header or a query.
func (h Held) ForRequest(use Use) (secret.Text, error) {
	if h.value = secret.Hide(h.sendable()); strings.ContainsFunc(h.value.Reveal(), unicode.IsControl) {
		return secret.Text{}, fault.New(fault.Refused,
			"the secret %.200q has a line break or a tab, which no request can carry", h.row.Purpose)
	}
	return h.take(use)
}

// PatternsOfReplies are those of the secrets that hosts are sent, and of what is too long in the others to be
// there by chance. To blank a setting such as "production" would spoil every download that has the word.
func PatternsOfReplies(sent, others []Held) Patterns {
	var set patterns
	for _, held := range sent {
		set.add(held.value.Reveal())
	}
	for _, held := range others {
		found := partsOf(held.value.Reveal())
		for _, token := range slices.Concat(found.tokens, found.lines, []string{held.sendable()}) {
			if len(token) >= shortestToken && !strings.Contains(token, "://") && !strings.Contains(token, " ") {
				set.forms = append(set.forms, spellings(token)...)
			}
		}
	}
	return ready(set)
}
