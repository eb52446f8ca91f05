package fleet

import (
	"path/filepath"
	"time"
)

// Concern is one kind of thing that the owner should see to, with the files that it applies to.
type Concern struct {
	// Kind is exposed, plain_keys, expiring, unreached, other_daemons, share_password, weak_lock, backups,
	// duplicates, needs_review, unreadable, unused or backup_due.
	Kind   string     `json:"kind"`
	Title  string     `json:"title"`
	Advice string     `json:"advice"`
	Files  []Affected `json:"files"`
}

// Affected is a file in a Concern.
type Affected struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// Detail may be empty.
	Detail string `json:"detail"`
	// Secret is set for the kinds expiring, unused and exposed. In the last, an empty Path stands for this computer's own keys.
	Secret string `json:"secret,omitempty"`
}

// Health is what needs seeing to in a listing, most urgent first.
func (l Listing) Health() []Concern {
	agents := func(applies func(Entry) bool) (files []Affected) {
		for _, entry := range l.Agents {
			if applies(entry) {
				files = append(files, Affected{Path: entry.Path, Name: entry.Name})
			}
		}
		return files
	}
	var exposed, backups, unreadable []Affected
	for _, one := range l.Exposed {
		exposed = append(exposed, Affected{Path: one.Path, Name: one.Name, Detail: one.Reason, Secret: one.Secret})
	}
	for _, path := range l.Backups {
		backups = append(backups, Affected{Path: path, Name: filepath.Base(path)})
	}
	for _, problem := range l.Problems {
		unreadable = append(unreadable, Affected{Path: problem.Path, Name: filepath.Base(problem.Path), Detail: problem.Message})
	}
	concerns := []Concern{}
	for _, concern := range []Concern{
		{"exposed", "Secrets to change", "Someone who lost access may know these. " +
			"Make a new one at each provider, and replace it here.",
			exposed},
		{"plain_keys", "Keys that anyone can read", "Whoever has one of these files has its keys. Accepting or claiming it seals them. " +
			"One in an MCP server's command or address is sealed from the agent's Setup tab.",
			agents(func(e Entry) bool { return e.PlainKeys })},
		{"expiring", "Secrets that expire soon", "Make a new one at each provider, and replace it here.", expiring(l.records, time.Now())},
		{"unreached", "Still on a replaced key", "These still answer to a phrase that you replaced, or a daemon that you revoked. " +
			"Open each once, and unlock it if it is private.",
			agents(func(e Entry) bool { return e.Unreached })},
		{"other_daemons", "Open to a daemon that was trusted elsewhere", "It can read their secrets, new ones too. " +
			"Trust it on this computer as well, or revoke it.",
			agents(func(e Entry) bool { return len(e.OtherDaemons) > 0 })},
		{"share_password", "Share password left on", "The password opens every secret, also those that you add later. " +
			"Remove it once the file has been handed over.",
			agents(func(e Entry) bool { return e.SharePassword })},
		{"weak_lock", "Passwords that protect nothing", "The keys in these files open without their whole-file password. " +
			"Set a local lock in its place, or remove that password.",
			agents(func(e Entry) bool { return e.WeakLock })},
		{"backups", "Copies that may hold plain keys", "ADF Studio left these, and Keyward does not seal them. " +
			"Delete those that you do not need.",
			backups},
		{"duplicates", "Files with the same identity", "Each may hold keys or history that the other lacks. " +
			"Merge one into the other, or give it its own identity.",
			agents(func(e Entry) bool { return e.Duplicate })},
		{"needs_review", "Waiting for review", "These do nothing until you have seen what they can do.",
			agents(func(e Entry) bool { return e.NeedsReview })},
		{"unreadable", "Could not be checked", "Keyward left these as they are.", unreadable},
	} {
		if len(concern.Files) > 0 {
			concerns = append(concerns, concern)
		}
	}
	return concerns
}
