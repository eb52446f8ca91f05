// Package passphrase suggests passwords that are strong and easy to pass on.
package passphrase

import (
	"strings"

	"github.com/sethvargo/go-diceware/diceware"

	"keyward/backend/secret"
)

// Generate is six random words from the EFF's list: 77 bits.
func Generate() (secret.Text, error) {
	words, err := diceware.Generate(6)
	return secret.Hide(strings.Join(words, "-")), err
}
