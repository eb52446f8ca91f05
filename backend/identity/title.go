package identity

import (
	"slices"
	"strings"
)

// People save a phrase under a title, or paste a whole recovery sheet. Only a line that cannot
// be words of the phrase, even mistyped, is passed over: twelve of fifteen words may be a phrase too.

func wordsOf(text string) []string { return slices.DeleteFunc(splitTokens(text), isNumber) }

func isUnlisted(word string) bool {
	_, listed := spellOut(word)
	return !listed
}

// soundsLikeTitle is for words such as "seed phrase", some of which are on the list.
func soundsLikeTitle(words []string) bool {
	usual := strings.Fields(
		"backup identity key keyward mnemonic my owner phrase recovery secret seed sheet the twelve wallet word words your")
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(usual, word) })
}

func isProse(line string) bool {
	words := wordsOf(line)
	unlisted := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !isUnlisted(word) }))
	if soundsLikeTitle(words) {
		return unlisted > 0 || strings.HasSuffix(line, ":")
	}
	// Phrases grow by three words, so such a line may be the rest of one, badly typed.
	mayBeSlips := len(words)%3 == 0 &&
		!slices.ContainsFunc(words, func(word string) bool { return isUnlisted(word) && len(nearWords(word, 1)) == 0 })
	return unlisted >= 2 && 2*unlisted >= len(words) && !mayBeSlips
}

// splitLines leaves out blank ones, and gives a label such as "Phrase:" a line of its own.
func splitLines(typed string) (lines []string) {
	for _, line := range strings.FieldsFunc(typed, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if at := strings.IndexAny(line, ":="); at >= 0 && soundsLikeTitle(wordsOf(line[:at])) {
			lines, line = append(lines, line[:at]+":"), line[at+1:]
		}
		if len(splitTokens(line)) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// phraseLines drops the prose above and below the words, as long as enough of them are left.
func phraseLines(typed string) []string {
	lines := splitLines(typed)
	start, end := 0, len(lines)
	for at := 0; at < end && (isProse(lines[at]) || len(wordsOf(lines[at])) == 0); at++ {
		if isProse(lines[at]) {
			start = at + 1
		}
	}
	for end > start && isProse(lines[end-1]) {
		end--
	}
	// A phrase that is too short is then blamed on its mistyped words, unless it is plainly under a title.
	titled := start > 0 && soundsLikeTitle(wordsOf(lines[0]))
	if !titled && len(wordsOf(strings.Join(lines[start:end], "\n"))) < fewestWords {
		return lines
	}
	return lines[start:end]
}
