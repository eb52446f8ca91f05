// Package strength rates a password. It stands apart because its dictionaries
// are built when a program starts, which the command line cannot afford.
package strength

import (
	"github.com/trustelem/zxcvbn"

	"keyward/backend/envelope"
	"keyward/backend/secret"
	"keyward/internal/text"
)

// Rating is what a meter shows.
type Rating struct {
	// Score runs from 0, guessed at once, to 4.
	Score int    `json:"score"`
	Text  string `json:"text"`
	// Allowed is false for a password that Keyward refuses.
	Allowed bool `json:"allowed"`
	// StudioWarning is for a password that may also be typed into ADF Studio.
	StudioWarning string `json:"studio_warning,omitempty"`
}

// Rate estimates how a password holds up against someone who has the file and can guess at will.
func Rate(password secret.Text) Rating {
	if envelope.CheckNewPassword(password) != nil {
		return Rating{Text: "Too short: use at least 8 characters"}
	}
	const maxRated = 100 // the work grows with the square of the length
	score := zxcvbn.PasswordStrength(text.Shorten(password.Reveal(), maxRated), []string{"keyward", "agent"}).Score
	verdict := []string{"Very easy to guess", "Easy to guess", "Could be guessed", "Good", "Strong"}[score]
	return Rating{Score: score, Allowed: true, Text: verdict, StudioWarning: envelope.StudioWarning(password)}
}
