// Package identity holds the keys that name an owner, an install and an agent.
//
// An owner is a Phrase; Phrase.Owner derives its two keys. Installs and agents
// have random keys. Every private type prints redacted. Nothing here does I/O.
package identity

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/tyler-smith/go-bip39"
	"golang.org/x/text/unicode/norm"

	"keyward/backend/fault"
	"keyward/backend/secret"
)

const (
	maxPhraseText = 4096
	fewestWords   = 12
	// shortestAbbreviation is what BIP-39 promises to tell the words apart, and what metal backups keep.
	shortestAbbreviation = 4
)

// Phrase is a valid BIP-39 recovery phrase in English.
type Phrase struct {
	secret.Redacted
	words secret.Text
}

// NewPhrase makes twelve random words.
func NewPhrase() Phrase {
	entropy := make([]byte, 16)
	rand.Read(entropy)
	return Phrase{words: secret.Hide(must(bip39.NewMnemonic(entropy)))}
}

// ParsePhrase reads a phrase in any usual layout: any case, any separators, words cut
// to four letters, under a title, and with or without numbers, which then decide the order.
func ParsePhrase(typed secret.Text) (Phrase, error) {
	if len(typed.Reveal()) > maxPhraseText {
		return Phrase{}, fault.New(fault.Refused, "this text is far too long to be a recovery phrase").
			WithHint("Enter only the words.")
	}
	lines := phraseLines(typed.Reveal())
	phrase, err := parseLines(lines)
	if len(lines) < 2 {
		return phrase, err
	}
	const removeTitle = "If it is a title, remove it. If not, check its words against your paper, and put them all on one line."
	if first := wordsOf(lines[0]); len(first) > 1 && soundsLikeTitle(first) {
		return Phrase{}, fault.New(fault.Refused, "the line %q looks like a title, but its words are also recovery words",
			strings.Join(first, " ")).
			WithHint(removeTitle)
	}
	if _, restErr := parseLines(lines[1:]); err != nil && restErr == nil {
		return Phrase{}, fault.New(fault.Refused, "the first line could be a title, or words of the phrase").WithHint(removeTitle)
	}
	return phrase, err
}

func parseLines(lines []string) (Phrase, error) {
	words, err := orderWords(splitTokens(strings.Join(lines, "\n")))
	if err != nil {
		return Phrase{}, err
	}
	for i, word := range words {
		var listed bool
		if words[i], listed = spellOut(word); !listed {
			return Phrase{}, &UnknownWordError{Position: i + 1, word: secret.Hide(word)}
		}
	}
	if count := len(words); count < fewestWords {
		return Phrase{}, fault.New(fault.Refused, "the phrase has only %d of 12 words", count).
			WithHint("Check your paper for a missed word.")
	} else if count > 24 || count%3 != 0 {
		return Phrase{}, fault.New(fault.Refused, "the phrase has %d words, but it must have 12, 15, 18, 21 or 24", count).
			WithHint("Check your paper for a missed or repeated word.")
	}
	joined := strings.Join(words, " ")
	if !bip39.IsMnemonicValid(joined) {
		return Phrase{}, fault.New(fault.Refused, "every word is on the list, but the phrase's checksum fails").
			WithHint("One word is wrong, or two are swapped. Compare each with your paper.")
	}
	return Phrase{words: secret.Hide(joined)}, nil
}

// spellOut gives the listed word that a word is, or is short for.
func spellOut(word string) (whole string, listed bool) {
	list := WordList()
	at, exact := slices.BinarySearch(list, word)
	if exact || (at < len(list) && len(word) >= shortestAbbreviation && strings.HasPrefix(list[at], word)) {
		return list[at], true
	}
	return "", false
}

// Text is the words with single spaces between them.
func (p Phrase) Text() secret.Text { return p.words }

// Words reveals the phrase.
func (p Phrase) Words() []string { return strings.Fields(p.words.Reveal()) }

// Matches reports whether typed is the word at a position, counted from 1.
func (p Phrase) Matches(position int, typed string) bool {
	words, tokens := p.Words(), splitTokens(typed)
	if position < 1 || position > len(words) || len(tokens) != 1 {
		return false
	}
	word, _ := spellOut(tokens[0])
	return word == words[position-1]
}

// WordList is the 2,048 words that a phrase is made from, in order.
func WordList() []string { return bip39.GetWordList() }

// UnknownWordError names a mistyped word by its position only.
type UnknownWordError struct {
	Position int
	word     secret.Text
}

func (e *UnknownWordError) Error() string { return e.Unwrap().Error() }

func (e *UnknownWordError) Unwrap() error {
	return fault.New(fault.Refused, "word %d is not on the list of recovery words", e.Position).
		WithHint("Check its spelling against your paper.")
}

// Suggestions are listed words near the mistyped one. They give away part of
// the phrase, so they are for the screen and never for a log.
func (e *UnknownWordError) Suggestions() []string {
	word := e.word.Reveal()
	for distance := 1; distance <= 2; distance++ {
		if near := nearWords(word, distance); len(near) > 0 {
			return near[:min(len(near), 4)]
		}
	}
	return nil
}

func nearWords(word string, distance int) []string {
	return slices.DeleteFunc(slices.Clone(WordList()), func(listed string) bool {
		return !swapsTwoLetters(word, listed) && levenshtein.ComputeDistance(word, listed) > distance
	})
}

func swapsTwoLetters(typed, listed string) bool {
	for i := 1; i < len(listed); i++ {
		if typed == listed[:i-1]+listed[i:i+1]+listed[i-1:i]+listed[i+1:] {
			return true
		}
	}
	return false
}

// splitTokens cuts text into words and numbers, so that "1.Legal," is "1" and "legal".
func splitTokens(typed string) []string {
	fields := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(typed)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
	var tokens []string
	for _, field := range fields {
		if word := strings.TrimLeft(field, "0123456789"); word != "" && word != field {
			tokens = append(tokens, strings.TrimSuffix(field, word), word)
		} else {
			tokens = append(tokens, field)
		}
	}
	return tokens
}

func isNumber(token string) bool { return token[0] >= '0' && token[0] <= '9' }

func orderWords(tokens []string) ([]string, error) {
	if !slices.ContainsFunc(tokens, isNumber) {
		return tokens, nil
	}
	unclear := func(format string, args ...any) error {
		return fault.New(fault.Refused, format, args...).
			WithHint("Put each word's number before it, or enter the words in order without numbers.")
	}
	words := make([]string, len(tokens)/2)
	for pair := range slices.Chunk(tokens, 2) {
		if len(pair) < 2 || !isNumber(pair[0]) || isNumber(pair[1]) {
			return nil, unclear("the phrase has numbers, but not one before each word")
		}
		position, err := strconv.Atoi(pair[0])
		if err != nil || position < 1 || position > len(words) {
			return nil, unclear("the numbers of these %d words do not run from 1 to %[1]d, so a word may be missing", len(words))
		}
		if words[position-1] != "" {
			return nil, unclear("two words have the number %d", position)
		}
		words[position-1] = pair[1]
	}
	return words, nil
}

// must is for calls that fail only on a wrong length, which the caller has fixed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
