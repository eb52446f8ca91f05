package config

import (
	"slices"
	"strings"
)

// Sandbox is what a server's program may use from inside the sandbox. Only an approval holds one, never the agent's settings.
type Sandbox struct {
	// Hosts are the origins that it may reach with no secret.
	Hosts []string `json:"hosts"`
	// Folders can be changed, and Reads only read. All are absolute, and have no links.
	Folders []string `json:"folders"`
	Reads   []string `json:"reads"`
	// Exposed are the variables and credential files whose real values it gets.
	Exposed []string `json:"exposed"`
}

// sandboxMark is in no command line, where a # is quoted or begins another list. So a version that does not know
// it finds the command unapproved, and no entry can be written to match.
const sandboxMark = " # sandboxed"

type sandboxList struct {
	title string
	names *[]string
}

func (s *Sandbox) lists() []sandboxList {
	return []sandboxList{{"hosts:", &s.Hosts}, {"folders:", &s.Folders}, {"reads:", &s.Reads}, {"exposed:", &s.Exposed}}
}

// Approval is what the receipt holds for a command line in this sandbox, or in none if that is nil:
//
//	command args # sandboxed # hosts: ORIGIN # folders: PATH # reads: PATH # exposed: NAME
func (s *Sandbox) Approval(line string) string {
	if s == nil {
		return line
	}
	line += sandboxMark
	for _, list := range s.lists() {
		if len(*list.names) > 0 {
			line += " # " + list.title
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(*list.names))) {
			line += " " + quote(name, "")
		}
	}
	return line
}

// ParseApproval undoes Approval. It passes over lists that it does not know.
func ParseApproval(approval string) (line string, _ *Sandbox) {
	line, rest := cutSandbox(approval)
	if rest == "" {
		return line, nil
	}
	s := &Sandbox{Hosts: []string{}, Folders: []string{}, Reads: []string{}, Exposed: []string{}}
	var filling *[]string
	for rest = strings.TrimSpace(rest); rest != ""; rest = strings.TrimLeft(rest, " ") {
		titled, isTitle := strings.CutPrefix(rest, "# ")
		var word string
		switch word, rest = unquote(titled, " "); {
		case isTitle:
			filling = nil
			for _, list := range s.lists() {
				if list.title == word {
					filling = list.names
				}
			}
		case filling != nil:
			*filling = append(*filling, word)
		}
	}
	return line, s
}

// cutSandbox cuts before the mark, unless that is part of a quoted word.
func cutSandbox(approval string) (line, sandbox string) {
	for at, quoted := 0, false; at < len(approval); at++ {
		switch {
		case quoted && approval[at] == '\\':
			at++
		case approval[at] == '"':
			quoted = !quoted
		case !quoted && strings.HasPrefix(approval[at:], sandboxMark):
			return approval[:at], approval[at:]
		}
	}
	return approval, ""
}

// ApprovedLine is the command line that an approval is for.
func ApprovedLine(approval string) string {
	line, _ := cutSandbox(approval)
	return line
}

// ApprovalOf finds a command line's among a receipt's, or is empty. Of two, as an earlier version can leave, the sandboxed one holds.
func ApprovalOf(approvals []string, line string) (found string) {
	for _, approval := range approvals {
		if ApprovedLine(approval) == line && (found == "" || approval != line) {
			found = approval
		}
	}
	return found
}
