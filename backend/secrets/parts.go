package secrets

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"keyward/backend/jsonv"
)

const (
	// shortestToken is the least that tells by itself, without a name that calls it secret.
	shortestToken = 20
	// mostParts bounds the search that one secret costs, beside that for its whole value.
	mostParts = 500
)

// parts are the pieces of a secret that would give it away by themselves.
type parts struct {
	tokens []string
	// lines are those of PEM blocks, and bodies the same run together, to be found however they are wrapped.
	lines, bodies []string
}

// partsOf looks into JSON, PEM, addresses and NAME=value lists, also where one holds another.
func partsOf(value string) (found parts) {
	found.inText(value)
	return found
}

func (p *parts) add(list *[]string, part string) {
	if len(*list) < mostParts && !slices.Contains(*list, part) {
		*list = append(*list, part)
	}
}

func (p *parts) inText(value string) {
	if start := strings.TrimSpace(value); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		if tree, err := jsonv.Parse(value); err == nil {
			p.inJSON("", tree)
			return
		}
	}
	if strings.Contains(value, "-----BEGIN") {
		value = strings.ReplaceAll(value, `\n`, "\n") // as it stands in an environment file
	}
	var body strings.Builder
	for line := range strings.Lines(value) {
		switch line = strings.TrimSpace(line); {
		case strings.Contains(line, "-----"): // a PEM block begins or ends
			if body.Len() >= shortestToken {
				p.add(&p.bodies, body.String())
			}
			body.Reset()
		case isBase64(line) && line != value:
			if body.WriteString(line); len(line) >= shortestToken {
				p.add(&p.lines, line)
			}
		}
		p.inFields(line)
	}
}

func isBase64(line string) bool {
	return !strings.ContainsFunc(strings.TrimRight(line, "="), func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '/')
	})
}

func (p *parts) inJSON(name string, tree *jsonv.Value) {
	// An MCP server's credential file is stored in this form.
	if file, err := base64.StdEncoding.DecodeString(tree.Get("data").Str()); err == nil && tree.Get("encoding").Str() == "base64" {
		p.add(&p.tokens, string(file))
		p.inText(string(file))
		return
	}
	for key, member := range tree.Members() {
		p.inJSON(key, member)
	}
	switch value := tree.Str(); {
	case tree.Kind() == jsonv.Array:
		for _, item := range tree.Items() {
			p.inJSON(name, item)
		}
	case value != "":
		if callsItSecret(name, value) || (len(value) >= shortestToken && !strings.HasPrefix(value, "http")) {
			p.add(&p.tokens, value)
		}
		p.inText(value)
	}
}

// inFields reads a line as an address, a connection string, or a line of an environment or YAML file.
func (p *parts) inFields(line string) {
	if _, rest, isAddress := strings.Cut(line, "://"); isAddress {
		// Cut by hand: a database's address may list several hosts, or leave its password unescaped.
		if at := strings.LastIndexByte(rest, '@'); at >= 0 {
			if user, password, has := strings.Cut(rest[:at], ":"); has && password != "" {
				p.addWithUnescaped(password)
			} else if len(user) >= shortestToken {
				p.addWithUnescaped(user)
			}
		}
	}
	// In a file a value runs to the end of its line, and in an address or a connection string to the next separator.
	p.inField(line, len(line))
	for rest := line; rest != ""; {
		end := strings.IndexAny(rest, ";&?")
		if end < 0 {
			end = len(rest)
		}
		p.inField(rest, end)
		rest = rest[min(end+1, len(rest)):]
	}
}

// inField reads the name and the value that a text begins with. Only quotes take the value past end.
func (p *parts) inField(text string, end int) {
	at := strings.IndexAny(text[:end], "=:")
	if at < 0 {
		return
	}
	whole := text[at+1 : end]
	meant, _, _ := strings.Cut(whole, " #")
	if start := strings.TrimLeft(text[at+1:], " "); strings.HasPrefix(start, `"`) || strings.HasPrefix(start, "'") {
		meant, _, _ = strings.Cut(start[1:], start[:1])
	}
	for _, value := range []string{whole, meant} {
		if value = strings.Trim(value, ` "'`); callsItSecret(text[:at], value) && !isPEMHeader(value) {
			p.addWithUnescaped(value)
		}
	}
}

func isPEMHeader(value string) bool {
	label, begins := strings.CutPrefix(value, "-----BEGIN ")
	_, rest, ends := strings.Cut(label, "-----")
	return begins && ends && rest == ""
}

func (p *parts) addWithUnescaped(part string) {
	p.add(&p.tokens, part)
	if unescaped, err := url.PathUnescape(part); err == nil {
		p.add(&p.tokens, unescaped)
	}
}

func callsItSecret(name, value string) bool {
	name = strings.ToLower(strings.Trim(name, ` "'`))
	// A short word under a name like partitionKey is a field's name, and blanking it would break the agent's code.
	if strings.HasSuffix(name, "key") {
		return len(value) >= shortestToken || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	}
	return slices.ContainsFunc([]string{"password", "passwd", "pwd", "pass", "passphrase", "secret", "token", "sig", "signature"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}
