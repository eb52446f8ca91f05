package envelope

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/scrypt"
	"golang.org/x/text/unicode/norm"

	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

// Limits on passwords, and on the cost that a file may ask for.
const (
	MinPasswordLength = 8
	maxScryptMemory   = 512 << 20
	maxScryptP        = 4
)

// Cost is the work that each guess at a new password takes.
type Cost struct {
	ScryptN    int
	LockRounds int
}

// StandardCost takes about half a second.
func StandardCost() Cost { return Cost{ScryptN: 1 << 17, LockRounds: 600_000} }

// CheckNewPassword says why a password cannot be set.
func CheckNewPassword(password secret.Text) error {
	if !utf8.ValidString(password.Reveal()) {
		return fault.New(fault.Refused, "the password is not UTF-8 text, so nobody could type it").
			WithHint("Save the password file as UTF-8.")
	}
	if utf8.RuneCountInString(norm.NFC.String(password.Reveal())) < MinPasswordLength {
		return fault.New(fault.Refused, "the password must have at least %d characters", MinPasswordLength).
			WithHint("Several random words make a strong one that is easy to remember.")
	}
	return nil
}

// Spellings are the byte forms that one typed password may have been set in.
// Keyward writes NFC, but ADF Studio uses whatever the keyboard produced.
func Spellings(password secret.Text) []string {
	forms := []string{password.Reveal()}
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		if spelled := form.String(forms[0]); !slices.Contains(forms, spelled) {
			forms = append(forms, spelled)
		}
	}
	return forms
}

// Plainest is what all of a password's Unicode normal forms have in common. It is for comparing, and never sets one.
func Plainest(password secret.Text) secret.Text {
	return secret.Hide(norm.NFKC.String(password.Reveal()))
}

// StudioWarning says why a new password might not open the file in ADF Studio. For most it is empty.
func StudioWarning(password secret.Text) string {
	var warnings []string
	typed := password.Reveal()
	if !norm.NFC.IsNormalString(typed) {
		warnings = append(warnings,
			"Keyward stores this password with its letters and accents in Unicode's composed form, and ADF Studio takes "+
				"a password as it is typed: typed or pasted this way, it will fail there.")
	}
	if strings.TrimSpace(typed) != typed {
		warnings = append(warnings, "The space at an end of this password is part of it, and is easily lost when it is sent or copied: "+
			"without the space it will fail, in ADF Studio too.")
	}
	return strings.Join(warnings, " ")
}

// PasswordKey is a new password after stretching, which is slow and so is done
// before a file is opened for writing.
type PasswordKey struct {
	wrapping *DataKey
	salt     []byte
	n        int
}

// NewPasswordKey stretches a new password under a fresh salt.
func NewPasswordKey(password secret.Text, cost Cost) (*PasswordKey, error) {
	if err := CheckNewPassword(password); err != nil {
		return nil, err
	}
	salt := randomBytes(32)
	wrapping, err := StretchNew(password, salt, cost.ScryptN)
	return &PasswordKey{wrapping: wrapping, salt: salt, n: cost.ScryptN}, err
}

// StretchNew makes the key of a password that is being set.
func StretchNew(password secret.Text, salt []byte, n int) (*DataKey, error) {
	return stretch(norm.NFC.String(password.Reveal()), salt, n)
}

// StretchTyped makes the key of each spelling of a password in turn.
func StretchTyped(password secret.Text, salt []byte, n int) iter.Seq2[*DataKey, error] {
	return func(yield func(*DataKey, error) bool) {
		for _, spelled := range Spellings(password) {
			if !yield(stretch(spelled, salt, n)) {
				return
			}
		}
	}
}

func stretch(spelled string, salt []byte, n int) (*DataKey, error) {
	const r = 8
	if n < 2 || n&(n-1) != 0 || n > maxScryptMemory/128/r {
		return nil, fault.New(fault.Refused,
			"the passphrase has an unsupported cost (N=%d): the limit is scrypt with N a power of two and 512 MiB", n)
	}
	return dataKeyOf(must(scrypt.Key([]byte(spelled), salt, n, r, 1, keySize))), nil
}

// AddPassword gives a password a slot.
func (d *Descriptor) AddPassword(key *DataKey, password *PasswordKey) {
	cost := jsonv.NewObject().Set("N", jsonv.NewInt(password.n)).Set("r", jsonv.NewInt(8)).Set("p", jsonv.NewInt(1))
	slot := Slot{jsonv.NewObject().SetString("type", string(PasswordSlot)).SetString("kdf", "scrypt").Set("kdf_params", cost)}
	slot.setBytes("salt", password.salt)
	slot.wrap(password.wrapping, key)
	d.slots = append(d.slots, slot)
}

// UnwrapPassword tries a password on every password slot.
func (d *Descriptor) UnwrapPassword(password secret.Text) (*DataKey, error) {
	var failure error = wrongPassword("share password")
	for _, slot := range d.Select(Slot.IsPassword) {
		n, r, p, err := slot.scryptCost()
		if err != nil {
			failure = err
			continue
		}
		for _, spelled := range Spellings(password) {
			wrapping := must(scrypt.Key([]byte(spelled), slot.bytes("salt"), n, r, p, keySize))
			if key := slot.unwrap(dataKeyOf(wrapping)); key != nil {
				return key, nil
			}
		}
	}
	return nil, failure
}

func wrongPassword(which string) *fault.Error {
	return fault.New(fault.Locked, "that is not the %s", which).WithCode(fault.WrongPassword).
		WithHint("Capitals and spaces count, also at its ends.")
}

// scryptCost reads a slot's cost, and refuses it before any work if it is out of bounds.
func (s Slot) scryptCost() (n, r, p int, err error) {
	const askAgain = "Ask the sender to share the agent again."
	if len(s.bytes("salt")) == 0 || len(s.bytes("iv")) != ivSize || len(s.bytes("wrapped_dek")) != keySize+Overhead-ivSize {
		return 0, 0, 0, fault.New(fault.Refused, "the password slot is damaged").WithHint(askAgain)
	}
	cost := s.fields.Get("kdf_params")
	n, r, p = wholeNumber(cost.Get("N")), wholeNumber(cost.Get("r")), wholeNumber(cost.Get("p"))
	// scrypt also takes a few blocks beside its table, which matter when r is huge.
	const maxR = 1 << 10
	powerOfTwo := n > 1 && n&(n-1) == 0
	if s.fields.Get("kdf").Str() != "scrypt" || !powerOfTwo || r < 1 || r > maxR || n > maxScryptMemory/128/r || p < 1 || p > maxScryptP {
		return 0, 0, 0, fault.New(fault.Refused,
			"the password slot has an unsupported cost (N=%d, r=%d, p=%d): the limit is scrypt with N a power of two, 512 MiB and p of %d",
			n, r, p, maxScryptP).WithHint(askAgain)
	}
	return n, r, p, nil
}

// wholeNumber is zero for anything but a positive integer of a sane size.
func wholeNumber(value *jsonv.Value) int {
	number := value.Float()
	if number < 0 || number > math.MaxInt32 || number != math.Trunc(number) {
		return 0
	}
	return int(number)
}
