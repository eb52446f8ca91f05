package message_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	. "keyward/internal/testkit"
)

func TestCanonicalJSONMatchesADFStudio(t *testing.T) {
	for _, vector := range LoadMessageVectors(t).Canonical {
		if got := Must(jsonv.Parse(vector.Input)).Canonical(); hex.EncodeToString(got) != vector.Hex {
			t.Errorf("%s: got %s", vector.Name, got)
		}
	}
}

func TestSignaturesMatchADFStudioToTheByte(t *testing.T) {
	vectors, compared := LoadMessageVectors(t), 0
	for _, vector := range vectors.Messages {
		if vector.SignedBy == "" {
			continue
		}
		wire := Must(jsonv.Parse(vector.Wire))
		bare := wire.Omit("signature").Set("payload", wire.Get("payload").Omit("signature"))
		if again := Must(message.Protect(bare, 1, vectors.Key(vector.SignedBy))); string(again.Canonical()) != string(wire.Canonical()) {
			t.Errorf("%s: got %s", vector.Name, again.JSON())
		}
		compared++
	}
	if compared == 0 {
		t.Error("no vector is reproducible")
	}
}

func TestCardsAreJudgedAsADFStudioDoes(t *testing.T) {
	vectors := LoadMessageVectors(t)
	for _, vector := range vectors.Cards {
		got := message.VerifyCard(Must(jsonv.Parse(string(vector.Card))), vectors.About.At)
		want := message.CardVerdict{Handle: got.Handle, Description: got.Description, DID: got.DID}
		if OK(t, json.Unmarshal(vector.Expect, &want)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", vector.Name, got, want)
		}
	}
}

func TestACardMatchesADFStudiosToTheByte(t *testing.T) {
	vectors := LoadMessageVectors(t)
	want, key := Must(jsonv.Parse(string(vectors.Cards[0].Card))), vectors.Key("recipient")
	config := want.Pick("description", "icon").Set("security", Must(jsonv.Parse(`{"level":1}`)))
	owner := message.CardOwner{DID: key.DID(), Handle: "bob", Listener: "http://127.0.0.1:7295", Config: config, Key: key}
	if got := owner.Card(Must(time.Parse(time.RFC3339, want.Get("signed_at").Str()))); got.JSON() != want.JSON() {
		t.Errorf("got  %s\nwant %s", got.JSON(), want.JSON())
	}
}

func compose(from *identity.SigningKey, to string, at time.Time) *jsonv.Value {
	draft := message.Draft{To: to, Content: jsonv.NewString("the content"), Subject: "the subject"}
	return message.Compose(draft, message.Sender{DID: from.DID(), Handle: "alice"}, "id", at)
}

func recipientWith(key *identity.SigningKey) message.Recipient {
	return message.Recipient{DID: key.DID(), Key: func() (*identity.SigningKey, error) { return key, nil }}
}

func TestLevelTwoHidesThePayloadOrSendsNothing(t *testing.T) {
	alice, bob := identity.NewSigningKey(), identity.NewSigningKey()
	wire := Must(message.Protect(compose(alice, string(bob.DID()), time.Now()), 2, alice))
	if strings.Contains(wire.JSON(), "the content") || strings.Contains(wire.JSON(), "the subject") {
		t.Errorf("the wire shows %s", wire.JSON())
	}
	got := Must(message.Open(wire, recipientWith(bob), time.Now()))
	if !got.Verified || !got.PayloadVerified || !got.Encrypted || got.Message.Get("payload", "content").Str() != "the content" {
		t.Errorf("got %+v", got)
	}
	for _, to := range []string{"bob", "did:web:example.net", ""} {
		_, err := message.Protect(compose(alice, to, time.Now()), 2, alice)
		Fails(t, err, fault.Refused, "cannot encrypt")
	}
}

func TestTheAgeLimit(t *testing.T) {
	alice, bob, now := identity.NewSigningKey(), identity.NewSigningKey(), time.Now()
	for offset, accepted := range map[time.Duration]bool{
		-message.MaxAge + time.Second: true, -message.MaxAge - time.Second: false,
		message.MaxAhead - time.Second: true, message.MaxAhead + time.Second: false,
	} {
		wire := Must(message.Protect(compose(alice, string(bob.DID()), now.Add(offset)), 1, alice))
		if _, err := message.Open(wire, recipientWith(bob), now); (err == nil) != accepted {
			t.Errorf("at %s: %v", offset, err)
		}
	}
	undated := Must(message.Protect(compose(alice, string(bob.DID()), now).Omit("timestamp"), 1, alice))
	if _, err := message.Open(undated, recipientWith(bob), now); err == nil {
		t.Error("a signed message with no time could be replayed for ever")
	}
}

// Whatever arrives is refused with a status, or is verified only if it is what the sender signed.
func FuzzMessage(f *testing.F) {
	key, now := Phrase(strings.Repeat("abandon ", 11)+"about").Owner().Signing, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	signed := Must(message.Protect(compose(key, string(key.DID()), now), 1, key))
	f.Add([]byte(signed.JSON()))
	f.Add([]byte(Must(message.Protect(compose(key, string(key.DID()), now), 2, key)).Omit("signature").JSON()))
	f.Add([]byte(`{"from":"a","meta":[1],"payload":{"content":{"\ud800":1e400},"meta":"x","attachments":{}},"transit":{"__proto__":0}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var received *message.Received
		wire, err := message.Parse(body)
		if err == nil {
			message.VerifyCard(wire, now)
			received, err = message.Open(wire, recipientWith(key), now)
		}
		if err != nil {
			if rejection, ok := errors.AsType[*message.Rejection](err); !ok || rejection.Status < 400 {
				t.Fatalf("not an answer for a sender: %v", err)
			}
			return
		}
		Must(jsonv.Parse(message.Flatten(received.Message)))
		if received.Message.Get("meta", "message_verified").Truthy() != received.Verified {
			t.Error("the flag is not the verdict")
		}
		bare := func(m *jsonv.Value) string { return string(m.Omit("signature", "transit").Canonical()) }
		if received.Verified && wire.Get("from").Str() == string(key.DID()) && bare(wire) != bare(signed) {
			t.Errorf("verified, but never signed: %s", body)
		}
	})
}
