package profile

import (
	"os"
	"time"

	"keyward/backend/identity"
)

const voiceFolder = "voice"

// VoiceSession is one that a process of this profile holds now. It has no credential.
type VoiceSession struct {
	ID    string       `json:"session_id"`
	Agent identity.DID `json:"agent"`
	Room  string       `json:"room"`
	// Connected is set once the worker has opened its control channel.
	Connected bool      `json:"connected"`
	Began     time.Time `json:"began" ts_type:"string"`
	Ends      time.Time `json:"ends" ts_type:"string"`
}

// VoiceAnnouncement tells this profile's other processes of a session, and lets them ask for its end.
type VoiceAnnouncement struct{ posting }

// AnnounceVoice begins one.
func (p *Profile) AnnounceVoice(session VoiceSession) (VoiceAnnouncement, error) {
	announcement := VoiceAnnouncement{p.posting(voiceFolder, session.ID)}
	return announcement, announcement.Set(session)
}

// Set replaces what is announced.
func (a VoiceAnnouncement) Set(session VoiceSession) error { return a.post(session) }

// StopAsked reports whether some process has called AskVoiceToStop.
func (a VoiceAnnouncement) StopAsked() bool {
	_, err := os.Stat(a.path(stopEnding))
	return err == nil
}

// Withdraw ends it.
func (a VoiceAnnouncement) Withdraw() { a.withdraw() }

// VoiceSessions are this profile's, in whichever process.
func (p *Profile) VoiceSessions() []VoiceSession { return posted[VoiceSession](p, voiceFolder) }

// AskVoiceToStop does not wait. It goes by a file, so that it needs neither the daemon's address nor its gateway's key.
func (p *Profile) AskVoiceToStop(session VoiceSession) error {
	if err := os.WriteFile(p.posting(voiceFolder, session.ID).path(stopEnding), nil, 0o600); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}
