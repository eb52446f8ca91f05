package checklist

import (
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/backend/keystore"
)

func (e examination) keyStore() []Finding {
	if e.install == nil || e.install.KeyStore.Kind != keystore.PlainFile {
		return nil
	}
	return []Finding{fail("the recovery phrase and this install's keys are in an unencrypted file", "").
		typed("Set " + keystore.SecretKeyVariable + " to the output of `openssl rand -base64 32`, keep it safe, " +
			"and run `keyward identity move secret-key`.").curedBy(MoveKeys)}
}

func (e examination) masterPassword() (findings []Finding) {
	const cure = "Use `keyward identity move` to put the keys in the keychain, or under 32 random bytes in " +
		keystore.SecretKeyVariable + "."
	for _, store := range []struct {
		kind     keystore.Kind
		variable string
	}{{keystore.MasterPassword, keystore.MasterPasswordVariable}, {keystore.SecretKey, keystore.SecretKeyVariable}} {
		value, inUse := e.Profile.Host.Getenv(store.variable), e.install != nil && e.install.KeyStore.Kind == store.kind
		switch why := weakness(value); {
		case value == "" && inUse:
			findings = append(findings, fail(store.variable+" is not set, so a daemon could not open the keys",
				"Set it as the daemon has it."))
		case value != "" && why != "" && inUse:
			findings = append(findings, fail(store.variable+" is weak: "+why, "").typed(cure).curedBy(MoveKeys))
		case value != "" && why != "":
			findings = append(findings,
				fail(store.variable+" is weak: "+why, "This profile does not use it yet. Unset it, or make it long and random."))
		}
	}
	return findings
}

// weakness is empty for a password that passes. The rule catches the careless, and proves nothing of the rest.
func weakness(password string) string {
	const shortest, fewestKinds = 16, 8
	password = strings.ToLower(strings.TrimSpace(password))
	characters := []rune(password)
	slices.Sort(characters)
	common := []string{"password", "passw0rd", "changeme", "letmein", "123456", "qwerty", "abcdef"}
	switch {
	case utf8.RuneCountInString(password) < shortest:
		return "it has fewer than 16 characters"
	case len(slices.Compact(characters)) < fewestKinds || strings.Contains((password + password)[1:2*len(password)-1], password):
		return "it repeats itself"
	case slices.ContainsFunc(common, func(word string) bool { return strings.Contains(password, word) }):
		return "it contains one of the commonest passwords"
	}
	return ""
}

func (e examination) owner() []Finding {
	const whereToFind = "`keyward identity show` prints it on the owner's computer."
	switch {
	case e.install == nil && e.Owner == "":
		return []Finding{fail("there is neither an identity here nor an owner, so no approval can be checked", "").
			typed("Give --owner the owner's DID. " + whereToFind)}
	case e.Owner != "" && e.Owner.Check() != nil:
		return []Finding{fail("the owner's DID cannot be used", "Copy it again, whole.").typed(whereToFind)}
	case e.Owner != "" && e.install != nil && e.Owner != e.install.OwnerDID:
		return []Finding{fail("this profile has an identity, which is not the owner that was named", "").
			typed("Leave out --owner, or give the daemon a profile of its own.")}
	}
	return nil
}
