package identity_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mr-tron/base58"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

const public = "legal winner thank year wave sausage worth useful legal winner thank yellow"

func TestPhraseLayouts(t *testing.T) {
	words := strings.Fields(public)
	var numbered, columns, tight []string
	for i, word := range words {
		numbered, tight = append(numbered, fmt.Sprintf("%d. %s", i+1, word)), append(tight, fmt.Sprintf("%02d)%s", i+1, word))
		if i < 6 {
			columns = append(columns, fmt.Sprintf("%d %s\t%d %s", i+1, word, i+7, words[i+6]))
		}
	}
	for _, typed := range []string{
		strings.ToUpper(public), strings.Join(words, "\r\n") + "\r\n", strings.Join(words, "\t"), strings.Join(words, "\u00a0"),
		"\ufeff“" + public + ".”", strings.Join(numbered, ", "), strings.Join(columns, "\n"), strings.Join(tight, " "),
		`"` + public + `"`, "LEGA WINN THAN YEAR WAVE SAUS WORT USEF LEGA WINN THAN YELL",
		"Recovery phrase\n" + public, "Secret Recovery Phrase\r\n---\r\n\r\n" + strings.Join(numbered, "\r\n"), "Seed phrase: " + public,
		"My 12 words\n" + strings.Join(words, "\n") + "\nWritten down on 3 May 2026",
	} {
		if phrase, err := identity.ParsePhrase(secret.Hide(typed)); err != nil || phrase.Text().Reveal() != public {
			t.Errorf("%q: %v", typed, err)
		}
	}
}

func TestPhraseMistakesAreToldApart(t *testing.T) {
	for typed, want := range map[string]string{
		strings.Replace(public, "sausage", "sausge", 1): "word 6 is not on the list",
		strings.Replace(public, "wave", "cave", 1):      "checksum",
		strings.TrimSuffix(public, " yellow"):           "11 of 12",
		public + " zoo":                                 "13 words",
		"1 legal 1 winner":                              "two words have the number 1",
		"1 " + public:                                   "not one before each word",
		"Seed phrase\n" + public:                        `"seed phrase" looks like a title`,
		"Old laptop\n" + public:                         "first line could be a title",
		// Fifteen words with a slip must not pass for their last twelve.
		public + "\nzoo wrnog sausge": "word 14 is not on the list",
		"zoo wrnog zoo\n" + public:    "first line could be a title",
		"Recovery phrase\n" + strings.Replace(public, "sausage", "sausge", 1): "word 6 is not on the list",
		"Recovery phrase\n" + strings.TrimSuffix(public, " yellow"):           "11 of 12",
		strings.Replace(public, "sausage", "sau", 1):                          "word 6 is not on the list",
		"": "0 of 12",
	} {
		_, err := identity.ParsePhrase(secret.Hide(typed))
		Fails(t, err, fault.Refused, want)
		if printed := fmt.Sprintf("%v %+v %#v", err, err, err); strings.Contains(printed, "saus") {
			t.Errorf("the error quotes the phrase: %s", printed)
		}
	}
	_, err := identity.ParsePhrase(secret.Hide(strings.Replace(public, "sausage", "sausge", 1)))
	if unknown, ok := errors.AsType[*identity.UnknownWordError](err); !ok || !slices.Contains(unknown.Suggestions(), "sausage") {
		t.Errorf("no suggestion in %v", err)
	}
	_, err = identity.ParsePhrase(secret.Hide("denail"))
	if unknown, ok := errors.AsType[*identity.UnknownWordError](err); !ok || !slices.Contains(unknown.Suggestions(), "denial") {
		t.Errorf("two swapped letters are not undone in %v", err)
	}
}

func TestWordsAreKnownByTheirFirstFourLetters(t *testing.T) {
	for range 500 {
		phrase := identity.NewPhrase()
		words := phrase.Words()
		for i, word := range words {
			words[i] = word[:min(4, len(word))]
		}
		if !slices.Equal(Phrase(strings.Join(words, "\n")).Words(), phrase.Words()) || !phrase.Matches(3, words[2]) {
			t.Fatalf("%q is read as another phrase", words)
		}
	}
}

func TestSmallOrderKeysAreRefused(t *testing.T) {
	neutral := make([]byte, 32)
	neutral[0] = 1
	did := identity.DID("did:key:z" + base58.Encode(append([]byte{0xed, 0x01}, neutral...)))
	// R = the neutral point and S = 0 satisfy the equation for this key and any message.
	forged := "ed25519:" + base64.StdEncoding.EncodeToString(append(neutral, make([]byte, 32)...))
	if did.Check() == nil || did.Verify([]byte("anything"), forged) {
		t.Error("a key that anyone can sign for is trusted")
	}
	if (identity.Recipient{}).Check() == nil || identity.Recipient(neutral).Check() == nil {
		t.Error("a key that anyone can decrypt for is trusted")
	}
}

func TestContactCard(t *testing.T) {
	owner := Phrase(public).Owner()
	card := owner.ContactCard()
	contact := Must(identity.ParseContactCard(card[:70] + "\r\n" + card[70:] + "\n"))
	if contact.DID != owner.DID() || contact.Key != owner.Encryption.Recipient() {
		t.Errorf("a wrapped card gives %v", contact)
	}
	_, err := identity.ParseContactCard(strings.Replace(card, owner.Encryption.Recipient().String(),
		identity.NewEncryptionKey().Recipient().String(), 1))
	Fails(t, err, fault.Refused, "changed after its owner signed")
	_, err = identity.ParseContactCard(string(owner.DID()))
	Fails(t, err, fault.Refused, "not a contact card")
}

func FuzzPhrase(f *testing.F) {
	f.Add(public)
	f.Add("1. legal, 2. winner 12 yellow")
	f.Fuzz(func(t *testing.T, typed string) {
		phrase, err := identity.ParsePhrase(secret.Hide(typed))
		if unknown, ok := errors.AsType[*identity.UnknownWordError](err); ok && len(typed) < 40 {
			unknown.Suggestions()
		}
		if err != nil && fault.From(err).Kind != fault.Refused {
			t.Errorf("%q: %v", typed, err)
		}
		if err == nil && !slices.Equal(Phrase(phrase.Text().Reveal()).Words(), phrase.Words()) {
			t.Errorf("%q does not read back", typed)
		}
	})
}

func FuzzDID(f *testing.F) {
	f.Add(string(Phrase(public).Owner().DID()), "ed25519:AAAA")
	f.Fuzz(func(t *testing.T, written, signature string) {
		did := identity.DID(written)
		_, spkiErr := did.SPKI()
		_, recipientErr := did.Recipient()
		usable := did.Check() == nil
		if usable != (spkiErr == nil) || usable != (recipientErr == nil) || did.Verify([]byte("unsigned"), signature) {
			t.Errorf("%s is judged inconsistently", did.Short())
		}
	})
}

func FuzzContactCard(f *testing.F) {
	owner := Phrase(public).Owner()
	f.Add(owner.ContactCard())
	f.Fuzz(func(t *testing.T, card string) {
		contact, err := identity.ParseContactCard(card)
		if err == nil && (contact.DID != owner.DID() || contact.Key != owner.Encryption.Recipient()) {
			t.Errorf("%q passes for a card that nobody signed", card)
		}
	})
}
