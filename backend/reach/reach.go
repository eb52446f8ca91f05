// Package reach works out what an agent can do, as sentences for a person and
// as ids for a receipt. Nothing here does I/O.
//
// Ids are stored in receipts. Changing how one is made would ask every owner
// to review every agent again.
package reach

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/internal/text"
)

// Severity ranks a finding.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Finding is one sentence about an agent. Its text quotes the file, so it is
// shown as text only.
type Finding struct {
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
	Detail   string   `json:"detail,omitempty"`
	// File is an agent's own file whose code the finding is about.
	File string `json:"file,omitempty"`
}

// Found makes a finding. Names among args are cut to a readable length.
func Found(severity Severity, format string, args ...any) Finding {
	for i, arg := range args {
		if name, ok := arg.(string); ok {
			args[i] = text.Shorten(name, 120)
		}
	}
	return Finding{Severity: severity, Text: fmt.Sprintf(format, args...)}
}

// Rank puts the most severe findings first.
func Rank(findings []Finding) []Finding {
	rank := func(finding Finding) int { return slices.Index([]Severity{High, Medium, Low}, finding.Severity) }
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(rank(a), rank(b)) })
	return findings
}

// Listed keeps a padded file from burying the review, or the screen, in findings.
func Listed(findings []Finding) []Finding {
	const maxFindings = 500
	if len(findings) <= maxFindings {
		return append([]Finding{}, findings...)
	}
	overflow := Found(High, "Declares %d more things than can be listed, which no honest agent needs", len(findings)-maxFindings)
	return append([]Finding{overflow}, findings[:maxFindings]...)
}

// SameFindings reports whether two lists say the same, in any order.
func SameFindings(a, b []Finding) bool {
	byText := func(x, y Finding) int { return cmp.Or(cmp.Compare(x.Text, y.Text), cmp.Compare(x.Detail, y.Detail)) }
	return slices.Equal(slices.SortedFunc(slices.Values(a), byText), slices.SortedFunc(slices.Values(b), byText))
}

// Digest names content in an id or a receipt.
func Digest(content []byte) string {
	digest := sha256.Sum256(content)
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

// capability is one thing that the agent can do. Having more is wider.
type capability struct {
	id string
	// within are the ids of wider capabilities that include this one.
	within []string
	// group gathers capabilities that a first review shows as one line.
	group    *group
	member   string
	describe func() Finding
	// further, if set, says more of it in lines of their own.
	further func() []Finding
	// harmless ones are shown in a review, and never cause one.
	harmless bool
}

func (c *capability) findings() []Finding {
	if c.further == nil {
		return []Finding{c.describe()}
	}
	return append([]Finding{c.describe()}, c.further()...)
}

type group struct {
	severity Severity
	format   string
	noun     string
}

// Reach is all that an agent can do, and what holds it back.
type Reach struct {
	capabilities []capability
	guards       []string
}

// Approved is a reach as a receipt stores it.
type Approved struct {
	Capabilities []string `json:"capabilities"`
	Guards       []string `json:"guards"`
}

// Of surveys an agent. Whatever ADF Studio would take as switched on counts as on.
func Of(agent *adf.Snapshot) Reach {
	s := survey{agent: agent, settings: agent.Settings()}
	s.reach.capabilities = make([]capability, 0, 64) // room for a usual agent's, since every opening comes here
	for _, part := range []func(){
		s.providers, s.compute, s.mcpServers, s.triggers, s.code, s.startup, s.tools, s.codeMethods, s.secrets,
		s.connections, s.serving, s.messaging, s.timers, s.sqlTriggers, s.guards,
	} {
		part()
	}
	return s.reach
}

// Approve lists the ids for a receipt.
func (r Reach) Approve() Approved {
	ids := make([]string, len(r.capabilities))
	for i, capability := range r.capabilities {
		ids[i] = capability.id
	}
	return Approved{
		Capabilities: slices.Compact(slices.Sorted(slices.Values(ids))), Guards: slices.Compact(slices.Sorted(slices.Values(r.guards))),
	}
}

// Findings describe the whole reach, most severe first.
func (r Reach) Findings() []Finding {
	var findings []Finding
	var groups []*group
	members := map[*group][]capability{}
	for _, capability := range r.capabilities {
		if capability.group == nil {
			findings = append(findings, capability.findings()...)
			continue
		}
		if members[capability.group] == nil {
			groups = append(groups, capability.group)
		}
		members[capability.group] = append(members[capability.group], capability)
	}
	for _, group := range groups {
		findings = append(findings, group.summarize(members[group]))
	}
	return Rank(findings)
}

func (g *group) summarize(capabilities []capability) Finding {
	if len(capabilities) == 1 {
		return capabilities[0].describe()
	}
	names := make([]string, len(capabilities))
	for i, capability := range capabilities {
		names[i] = capability.member
	}
	finding := Found(g.severity, g.format, text.Count(len(names), g.noun))
	finding.Detail = strings.Join(names, ", ")
	return finding
}

// Beyond describes what the reach has gained, or lost in guards, since an
// approval. isNewSecret names secrets that did not exist then, which never count.
func (r Reach) Beyond(approved Approved, isNewSecret func(name string) bool) []Finding {
	allowed := setOf(approved.Capabilities)
	var findings []Finding
	for _, capability := range r.capabilities {
		name, readsSecret := strings.CutPrefix(capability.id, codeReadsPrefix)
		covered := capability.harmless || allowed[capability.id] ||
			slices.ContainsFunc(capability.within, func(id string) bool { return allowed[id] })
		if !covered && (!readsSecret || !isNewSecret(name)) {
			findings = append(findings, capability.findings()...)
		}
	}
	standing := setOf(r.guards)
	for _, guard := range approved.Guards {
		if !standing[guard] {
			findings = append(findings, describeLostGuard(guard))
		}
	}
	return findings
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
