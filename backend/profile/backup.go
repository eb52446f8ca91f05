package profile

import (
	"math/rand/v2"
	"slices"

	"keyward/backend/fault"
	"keyward/backend/identity"
)

const checkedWords = 3

// BackupQuestions picks the words to ask for, by position from 1.
func BackupQuestions(phrase identity.Phrase) []int {
	positions := rand.Perm(len(phrase.Words()))[:checkedWords]
	for i := range positions {
		positions[i]++
	}
	slices.Sort(positions)
	return positions
}

// ConfirmBackup marks the phrase as written down if three of its words, by position, are right.
func (i *Install) ConfirmBackup(answers map[int]string) error {
	phrase, err := i.Phrase()
	if err != nil {
		return err
	}
	if len(answers) < checkedWords {
		return fault.New(fault.Usage, "the check needs %d words", checkedWords)
	}
	for position := 1; position <= len(phrase.Words()); position++ {
		if typed, asked := answers[position]; asked && !phrase.Matches(position, typed) {
			return fault.New(fault.Refused, "word %d does not match your phrase", position).
				WithHint("The phrase is not marked as written down. Compare your paper with the words, and try again.")
		}
	}
	for position := range answers {
		if position < 1 || position > len(phrase.Words()) {
			return fault.New(fault.Usage, "the phrase has no word %d", position)
		}
	}
	return i.Profile.MarkBackedUp(i.OwnerDID)
}

// MarkBackedUp records that someone has shown they have the phrase of this
// owner. It does nothing if that is no longer the owner.
func (p *Profile) MarkBackedUp(owner identity.DID) error {
	return p.UpdateSettings(func(settings *Settings) error {
		if settings.Identity != nil && settings.Identity.OwnerDID == owner {
			settings.Identity.BackedUp = true
		}
		return nil
	})
}
