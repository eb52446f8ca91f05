package config

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// KeyShapes is a pattern for the keys of well-known services.
const KeyShapes = `sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}` +
	`|xox[abprs]-[\w-]{20,}|(?:AKIA|ASIA)[0-9A-Z]{16}\b|AIza[\w-]{35}|hf_[A-Za-z0-9]{30,}|gsk_\w{30,}|\d{8,10}:AA[\w-]{33}` +
	`|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`

// KeyShapeMarks are words, one of which every match of KeyShapes holds.
const KeyShapeMarks = "sk- k_live_ k_test_ ghp_ gho_ ghu_ ghs_ ghr_ b_pat_ lpat- xox AKIA ASIA AIza hf_ gsk_ :AA eyJ"

// maskedKey stands for a key in text that is shown or stored.
const maskedKey = "[key]"

var (
	keyShape        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:` + KeyShapes + `)`) })
	addressPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`) })
)

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func outsideName(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' }

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) })
}

func isKeyWord(word string) bool {
	return among("pass pwd pw pat auth authorization bearer cookie credential credentials creds dsn sig signature webhook", word) ||
		slices.ContainsFunc([]string{"key", "token", "secret", "password", "passwd", "passphrase"}, func(end string) bool {
			return strings.HasSuffix(word, end)
		})
}

// namesKey takes API_KEY, apiKey and TOKEN_PROD, and not TOKEN_FILE or NO_AUTH.
func namesKey(name string) bool {
	const about = "file path dir url uri endpoint host port id name user username email type mode method limit header env var " +
		"region scope scopes server provider expiry ttl timeout prefix"
	words := wordsOf(name)
	return slices.Contains(words, "webhook") ||
		(slices.ContainsFunc(words, isKeyWord) && !among(about, words[len(words)-1]) && !among("no skip disable use enable", words[0]))
}

// couldBeKey rules out a switch, a path, and a reference to a key.
func couldBeKey(value string) bool {
	isPath := strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.Index(value, `:\`) == 1 ||
		(strings.HasPrefix(value, "/") && strings.Contains(value, "."))
	return strings.TrimSpace(value) != "" && value != maskedKey && !isPath && !strings.Contains(value, "${") &&
		!among("true false null none yes no on off 0 1", strings.ToLower(value))
}

// looksRandom is true of one word with a long run of mixed letters and digits.
func looksRandom(value string, shortest int) bool {
	mixed := func(run string) bool {
		return len(run) >= 12 && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
	}
	return len(value) >= shortest && !strings.ContainsFunc(strings.TrimRight(value, "="), outsideName) &&
		slices.ContainsFunc(wordsOf(value), mixed)
}

// IsKey judges a variable or a header by its name and the shape of its value.
func IsKey(name, value string) bool {
	words := wordsOf(name)
	isID := len(words) > 0 && words[len(words)-1] == "id"
	return couldBeKey(value) &&
		(namesKey(name) || (looksRandom(value, 20) && !isID) || strings.Contains(value, "PRIVATE KEY--") || len(keysIn("", value)) > 0)
}

// span is a key inside a longer text, and what that text calls it.
type span struct {
	from, to int
	name     string
}

// endsKey keeps anything that a shell or an interpreter would run from passing for a key, and so out of sight.
func endsKey(r rune) bool { return r <= ' ' || strings.ContainsRune("'\"`()<>[]{};|&\\", r) }

// keysIn finds the keys in an argument, which may follow a flag that names it. They are in order, and apart.
func keysIn(previous, word string) []span {
	const shortest = 6
	if len(word) < shortest {
		return nil
	}
	found := namedKeys(word)
	if strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && namesKey(previous) &&
		couldBeKey(word) && !strings.ContainsAny(word[:1], "-@$") && !strings.ContainsFunc(word, endsKey) {
		found = append(found, span{0, len(word), previous})
	}
	if strings.Contains(word, "://") {
		for _, at := range addressPassword().FindAllStringSubmatchIndex(word, -1) {
			if couldBeKey(word[at[2]:at[3]]) {
				found = append(found, span{at[2], at[3], "password"})
			}
		}
	}
	if len(word) >= 20 {
		for _, at := range keyShape().FindAllStringIndex(word, -1) {
			found = append(found, span{at[0], at[1], "key"})
		}
	}
	if strings.HasPrefix(previous, "mcp-remote") {
		found = append(found, pathKeys(word)...)
	}
	return apart(found)
}

// keysInAddress also takes a long random step of the path, which is how some services hand out a key.
func keysInAddress(address string) []span {
	return apart(append(keysIn("", address), pathKeys(address)...))
}

func pathKeys(address string) (found []span) {
	path, _, _ := strings.Cut(address, "?")
	from := 0
	for i, step := range strings.Split(path, "/") {
		if i > 2 && looksRandom(step, 24) {
			found = append(found, span{from, from + len(step), "key"})
		}
		from += len(step) + 1
	}
	return found
}

// namedKeys reads NAME=value, Name: value and "name": "value".
func namedKeys(text string) (found []span) {
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		before := strings.TrimSuffix(text[:at], `"`)
		lead := strings.TrimRightFunc(before, func(r rune) bool { return !outsideName(r) })
		name, words := before[len(lead):], wordsOf(before[len(lead):])
		// After a slash it is a host's port or an image's tag.
		if !namesKey(name) || !isKeyWord(words[len(words)-1]) || strings.HasSuffix(lead, "/") || strings.HasSuffix(lead, "${") {
			continue
		}
		rest := strings.TrimLeft(text[at+1:], ` "`)
		if scheme, token, has := strings.Cut(rest, " "); has && among("bearer basic token", strings.ToLower(scheme)) {
			rest = token
		}
		from, length := len(text)-len(rest), strings.IndexFunc(rest+" ", endsKey)
		if value := rest[:length]; couldBeKey(value) && value[0] != '$' && (text[at] == '=' || length >= 8) {
			found, at = append(found, span{from, from + length, name}), from+length
		}
	}
	return found
}

func apart(spans []span) (kept []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return a.from - b.from })
	for _, next := range spans {
		if last := len(kept) - 1; last >= 0 && next.from < kept[last].to {
			kept[last].to = max(kept[last].to, next.to)
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}

func replaceKeys(text string, spans []span, with func(key string) string) string {
	var replaced strings.Builder
	done := 0
	for _, key := range spans {
		replaced.WriteString(text[done:key.from] + with(text[key.from:key.to]))
		done = key.to
	}
	return replaced.String() + text[done:]
}

func replaceKeysInWords(words []string, with func(key string) string) []string {
	replaced, previous := make([]string, len(words)), ""
	for i, word := range words {
		replaced[i], previous = replaceKeys(word, keysIn(previous, word), with), word
	}
	return replaced
}

func mask(string) string { return maskedKey }

// MaskedWords are a program's arguments without the keys in them.
func MaskedWords(words []string) []string { return replaceKeysInWords(words, mask) }

// MaskedURL is its address without the keys in it.
func (s Server) MaskedURL() string { return replaceKeys(s.URL, keysInAddress(s.URL), mask) }
