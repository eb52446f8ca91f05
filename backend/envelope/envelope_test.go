package envelope_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"keyward/backend/envelope"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(string(text))
	return err
}

func holding(name envelope.Name, slot json.RawMessage) *envelope.Descriptor {
	return Must(envelope.ParseDescriptor(name, fmt.Appendf(nil, `{"v":1,"slots":[%s]}`, slot)))
}

func TestFormatsMatchADFStudio(t *testing.T) {
	type vector struct {
		Envelope                   envelope.Name
		Slot                       json.RawMessage
		Password, Plaintext, Label string
		Private                    []byte   `json:"recipient_private_pkcs8"`
		Public                     string   `json:"public_key"`
		Key                        hexBytes `json:"dek_hex"`
		Value                      hexBytes `json:"value_hex"`
		IV                         hexBytes `json:"salt_column_hex"`
		Salt                       string   `json:"kdf_salt_row"`
		Params                     string   `json:"kdf_params_row"`
	}
	var file struct {
		KeySlots      []vector `json:"key_slots"`
		PasswordSlots []vector `json:"password_slots"`
		SealedRows    []vector `json:"sealed_rows"`
		LegacyRows    []vector `json:"legacy_rows"`
		DaemonLabels  []vector `json:"daemon_labels"`
	}
	LoadJSON(t, &file, "adf", "vectors.json")
	if len(file.KeySlots)*len(file.PasswordSlots)*len(file.SealedRows)*len(file.LegacyRows)*len(file.DaemonLabels) == 0 {
		t.Fatal("vectors are missing")
	}
	for i, v := range file.KeySlots {
		descriptor, private := holding(v.Envelope, v.Slot), Must(identity.ParseEncryptionKey(v.Private))
		slotType := descriptor.Slots()[0].Type()
		if descriptor.Unwrap(slotType, "", private).Fingerprint() != envelope.DataKeyOf(v.Key).Fingerprint() {
			t.Errorf("key slot %d does not open", i)
		}
		other := map[envelope.Name]envelope.Name{
			envelope.Identity: envelope.Credentials, envelope.Credentials: envelope.Identity,
		}[v.Envelope]
		if holding(other, v.Slot).Unwrap(slotType, "", private) != nil {
			t.Errorf("key slot %d opens in the other envelope", i)
		}
	}
	for i, v := range file.PasswordSlots {
		key, err := holding(envelope.Credentials, v.Slot).UnwrapPassword(secret.Hide(v.Password))
		if key.Fingerprint() != envelope.DataKeyOf(v.Key).Fingerprint() {
			t.Errorf("password slot %d: %v", i, err)
		}
	}
	for i, v := range file.SealedRows {
		if plain, opens := envelope.DataKeyOf(v.Key).Open(v.Value); !opens || string(plain) != v.Plaintext {
			t.Errorf("sealed row %d gives %q", i, plain)
		}
	}
	for _, v := range file.LegacyRows {
		Must(envelope.OpenLock(secret.Hide(v.Password), v.Salt, v.Params, func(key *envelope.LockKey) bool {
			plain, opens := key.OpenRow(v.IV, v.Value)
			return opens && string(plain) == v.Plaintext
		}))
	}
	for _, v := range file.DaemonLabels {
		if label := envelope.DaemonLabel(Must(identity.ParseRecipient(v.Public))); label != v.Label {
			t.Errorf("label %s, want %s", label, v.Label)
		}
	}
}

func withPassword(key *envelope.DataKey, password string) *envelope.Descriptor {
	descriptor := envelope.NewDescriptor(envelope.Credentials)
	descriptor.AddPassword(key, Must(envelope.NewPasswordKey(secret.Hide(password), envelope.Cost{ScryptN: 16})))
	return descriptor
}

func TestPasswordsOpenInEitherAccentFormAndAreNeverTrimmed(t *testing.T) {
	const composed, decomposed = "caf\u00e9-au-lait-9 ", "cafe\u0301-au-lait-9 "
	key := envelope.NewDataKey()
	for _, set := range []string{composed, decomposed} {
		descriptor := withPassword(key, set)
		for _, typed := range []string{composed, decomposed} {
			if Must(descriptor.UnwrapPassword(secret.Hide(typed))).Fingerprint() != key.Fingerprint() {
				t.Errorf("%q does not open %q", typed, set)
			}
		}
		_, err := descriptor.UnwrapPassword(secret.Hide(strings.TrimSpace(set)))
		Fails(t, err, fault.Locked, "not the share password")
	}
	_, err := envelope.NewPasswordKey(secret.Hide("sev\u0301en 7"), envelope.Cost{ScryptN: 16})
	OK(t, err)
	_, err = envelope.NewPasswordKey(secret.Hide("se\u0301ven 7"), envelope.Cost{ScryptN: 16})
	Fails(t, err, fault.Refused, "at least 8")
}

func TestCostsPastTheLimitAreNotWrongPasswords(t *testing.T) {
	honest := string(withPassword(envelope.NewDataKey(), "a password").Marshal())
	for _, cost := range []string{
		`"N":16777216,"r":8,"p":1`, `"N":3,"r":8,"p":1`, `"N":16,"r":8,"p":5`, `"N":16,"r":1e9,"p":1`, `"N":"16","r":8,"p":1`,
	} {
		descriptor := Must(envelope.ParseDescriptor(envelope.Credentials, []byte(strings.Replace(honest, `"N":16,"r":8,"p":1`, cost, 1))))
		_, err := descriptor.UnwrapPassword(secret.Hide("a password"))
		Fails(t, err, fault.Refused, "unsupported cost")
	}
	_, err := envelope.OpenLock(secret.Hide("a password"), "00", `{"iterations":10000001,"digest":"sha512","keyLength":32}`, nil)
	Fails(t, err, fault.Refused, "unsupported cost")
}

func TestStandardCost(t *testing.T) {
	if cost := envelope.StandardCost(); cost.ScryptN < 1<<17 || cost.LockRounds < 600_000 {
		t.Errorf("new passwords are too cheap to guess: %+v", cost)
	}
}

func FuzzDescriptor(f *testing.F) {
	key, private := envelope.NewDataKey(), identity.NewEncryptionKey()
	seed := withPassword(key, "a password")
	Must(seed.Wrap(key, envelope.OwnerSlot, "label", private.Recipient()))
	f.Add(seed.Marshal())
	f.Add([]byte(`{"slots":[null,1,{"type":"owner"},{"type":"future","x":[]}]}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		descriptor, err := envelope.ParseDescriptor(envelope.Credentials, document)
		if err != nil {
			Fails(t, err, fault.Refused, "envelope")
			return
		}
		if opened := descriptor.Unwrap(envelope.OwnerSlot, "label", private); opened != nil && opened.Fingerprint() != key.Fingerprint() {
			t.Fatal("a changed slot gave another key")
		}
		if len(descriptor.Slots()) == envelope.MaxSlots {
			return
		}
		unknown := len(descriptor.Select(envelope.Slot.IsUnknown))
		Must(descriptor.Wrap(key, envelope.RuntimeSlot, "new", private.Recipient()))
		again := Must(envelope.ParseDescriptor(envelope.Credentials, descriptor.Marshal()))
		if again.Unwrap(envelope.RuntimeSlot, "new", private) == nil || len(again.Select(envelope.Slot.IsUnknown)) != unknown {
			t.Errorf("a slot was lost in %s", descriptor.Marshal())
		}
	})
}
