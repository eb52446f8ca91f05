package main

import (
	"cmp"
	"strings"

	"keyward/backend/claim"
	"keyward/backend/envelope"
	"keyward/backend/reach"
	"keyward/internal/text"
)

// printReview puts Keyward's findings last, next to the question and below anything that the file says of itself.
func printReview(to *output, seen claim.Inspection) {
	rows := [][]string{{"Agent", seen.Name}, {"File", seen.Path}}
	if seen.Description != "" {
		rows = append(rows, []string{"It says", text.Shorten(seen.Description, 300)})
	}
	did := "none"
	if seen.DID != nil {
		did = string(*seen.DID)
	}
	if len(seen.DIDHistory) > 0 {
		did += " (after " + text.Count(len(seen.DIDHistory), "earlier DID") + ")"
	}
	to.table(append(rows, []string{"DID", did}, []string{"Owner", describeOwner(seen)},
		[]string{"Status", describeStatus(seen)}, []string{"Secrets", describeSecrets(seen)}))
	const maxNames = 20
	for _, name := range seen.Secrets[:min(len(seen.Secrets), maxNames)] {
		to.line("           %s", text.Shorten(name, 200))
	}
	if len(seen.Secrets) > maxNames {
		to.line("           and %d more", len(seen.Secrets)-maxNames)
	}
	printInstructions(to, seen)
	printFindings(to, "What it can do:", seen.Findings)
	printFindings(to, "Changed since you approved it:", seen.Changes)
	notes := seen.Notes
	if seen.ReadOnly && seen.NeedsReview {
		notes = append(notes, "The file is read-only. With --out, accepting or claiming writes a copy.")
	}
	if len(notes)+len(seen.WillDrop) > 0 {
		to.line("")
	}
	to.list("Take note:", notes)
	to.list("These secrets will be set aside, because no key of yours opens them:", seen.WillDrop)
	to.line("")
}

func printInstructions(to *output, seen claim.Inspection) {
	const maxLines, maxBytes = 8, 800
	if strings.TrimSpace(seen.Instructions) == "" {
		return
	}
	lines := strings.Split(text.Shorten(seen.Instructions, maxBytes), "\n")
	to.line("")
	to.line("Its instructions%s:", choose(seen.InstructionsChanged, ", which have changed since you approved them", ""))
	to.block("  | ", strings.Join(lines[:min(len(lines), maxLines)], "\n"))
	if len(lines) > maxLines || len(seen.Instructions) > maxBytes {
		to.line("  `keyward inspect --json` has the rest.")
	}
}

func printFindings(to *output, title string, findings []reach.Finding) {
	if len(findings) == 0 {
		return
	}
	to.line("")
	to.line("%s", title)
	for _, finding := range findings {
		to.line("  %-6s  %s", choose(finding.Severity == reach.High, "HIGH", string(finding.Severity)), finding.Text)
		to.block("          ", finding.Detail)
		if finding.File != "" {
			to.line("          To read it: keyward inspect FILE --code %s", text.Pasteable(finding.File, "PATH"))
		}
	}
}

func describeOwner(seen claim.Inspection) string {
	switch {
	case seen.Scenario == "mine":
		return "you"
	case seen.Scenario == "recognized":
		return "you, on another computer"
	case seen.OwnerDID == nil:
		return "none named"
	case seen.OwnerVerified:
		return "someone else, proved by a certificate: " + string(*seen.OwnerDID)
	default:
		return "not proved; it names " + string(*seen.OwnerDID)
	}
}

func describeStatus(seen claim.Inspection) string {
	switch {
	case seen.NeedsClaim:
		return "not usable until you claim it"
	case len(seen.Changes) > 0:
		return "changed since you approved it"
	case seen.NeedsReview:
		return "waiting for your review"
	default:
		return "approved"
	}
}

func describeSecrets(seen claim.Inspection) string {
	state := map[envelope.State]string{
		envelope.Unlocked: "sealed, and open to you",
		envelope.Locked:   "under a share password",
		envelope.Foreign:  "sealed to someone else",
	}[seen.Envelopes.Credentials]
	if len(seen.Secrets) == 0 {
		return choose(seen.LocalLock, "none; the file has a local lock", "none")
	}
	return cmp.Or(state, choose(seen.LocalLock, "under a local lock", "not protected")) + ":"
}

func printNextStep(to *output, seen claim.Inspection) {
	switch {
	case seen.MayKeepDID:
		to.line("To use it, run `keyward claim`; or, if you made it yourself, `keyward accept --keep-did`.")
	case seen.NeedsReview:
		to.line("To use it, run `keyward %s`.", choose(seen.NeedsClaim, "claim", "accept"))
	case seen.TakesSharePassword:
		to.line("To use its secrets, run `keyward unlock`.")
	default:
		to.line("It is ready to use.")
	}
}
