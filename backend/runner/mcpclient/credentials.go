package mcpclient

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"

	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/jsonv"
	"keyward/backend/secret"
)

const maxCredentialFile = 256 << 10

// Secrets reads one of the agent's secrets, such as mcp:github:TOKEN. A locked one is an error.
type Secrets func(name string) (value secret.Text, found bool, err error)

// credentials is all that a server is given.
type credentials struct {
	secret.Redacted
	env map[string]string
	// mu guards private, which gains tokens as they are refreshed.
	mu    sync.Mutex
	files map[string][]byte
	// private values are kept out of errors.
	private []string
}

func (s Server) credentials(secrets Secrets) (*credentials, error) {
	c := &credentials{env: maps.Clone(s.Env), files: map[string][]byte{}}
	for _, wanted := range s.Secrets() {
		value, found, err := s.secret(secrets, wanted)
		switch {
		case err != nil:
			return nil, err
		case !found:
		case wanted.File == "":
			c.env[wanted.Variable] = value
			c.hide(value)
		default:
			content, ok := decodeFile(value)
			if !ok {
				return nil,
					fault.New(fault.Failed, "the credential file %s of %s is damaged or over 256 KiB", shown(wanted.File), s.label())
			}
			c.files[wanted.File] = content
			c.hide(string(content))
		}
	}
	for name, written := range s.Env {
		if c.env[name] == written {
			c.env[name] = c.fill(written)
		}
	}
	for _, key := range s.PlainKeys() {
		c.hide(key.Value.Reveal())
	}
	return c, nil
}

// fill puts the server's secrets in place of the references to them.
func (c *credentials) fill(text string) string {
	return config.Fill(text, func(variable string) string { return strings.TrimSpace(c.env[variable]) })
}

func (s Server) secret(secrets Secrets, wanted config.ServerSecret) (value string, found bool, err error) {
	for _, name := range wanted.Names {
		stored, found, err := secrets(name)
		if err != nil {
			cause := fault.From(err)
			cause.Message = s.label() + " needs a secret that cannot be read: " + cause.Message
			return "", false, cause
		}
		if found {
			return stored.Reveal(), true, nil
		}
	}
	switch {
	case !wanted.Required:
		return "", false, nil
	case len(wanted.Names) == 0:
		return "", false,
			fault.New(fault.Refused, "%s needs the secret %s, which may be another server's", s.label(), shown(wanted.Withheld[0])).
				WithHint("Give the server a name that no other has as its name or package, and variables without a colon.")
	default:
		return "", false, fault.New(fault.Failed, "%s needs the secret %s", s.label(), shown(wanted.Names[0])).
			WithCode(fault.NotFound).WithCure("add it", "secret set", "FILE", "NAME")
	}
}

func decodeFile(record string) (content []byte, ok bool) {
	file, err := jsonv.Parse(record)
	if err != nil || file.Get("encoding").Str() != "base64" || file.Get("data").Kind() != jsonv.String {
		return nil, false
	}
	content, err = base64.StdEncoding.DecodeString(file.Get("data").Str())
	return content, err == nil && len(content) <= maxCredentialFile
}

// hide also takes a value's longer words, since a program prints the token and not the file around it.
func (c *credentials) hide(value string) {
	if value = strings.TrimSpace(value); value == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.private = append(c.private, value)
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',=&:@`, r) }) {
		if len(word) >= 8 {
			c.private = append(c.private, word)
		}
	}
}

func (c *credentials) redact(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The longest goes first, so that no secret is left half replaced by another.
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(c.private), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
