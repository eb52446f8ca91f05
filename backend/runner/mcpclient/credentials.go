package mcpclient

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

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
	env   map[string]string
	files map[string][]byte
	// private values are kept out of errors.
	private []string
}

func (s Server) credentials(secrets Secrets) (*credentials, error) {
	c := &credentials{env: maps.Clone(s.env), files: map[string][]byte{}}
	for _, name := range slices.Sorted(maps.Keys(s.sealed)) {
		_, inClear := c.env[name]
		value, found, err := s.secret(secrets, name, s.sealed[name] && !inClear)
		if err != nil {
			return nil, err
		}
		if found {
			c.env[name] = value
			c.hide(value)
		}
	}
	for _, file := range s.files {
		record, found, err := s.secret(secrets, "file:"+file.path, file.required)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		content, ok := decodeFile(record)
		if !ok {
			return nil, fault.New(fault.Failed, "the credential file %s of %s is damaged or over 256 KiB", shown(file.path), s.label())
		}
		c.files[file.path] = content
		c.hide(string(content))
	}
	return c, nil
}

func (s Server) secret(secrets Secrets, name string, required bool) (value string, found bool, err error) {
	for _, namespace := range slices.Compact([]string{s.namespace, s.Name}) {
		stored, found, err := secrets("mcp:" + namespace + ":" + name)
		if err != nil {
			cause := fault.From(err)
			cause.Message = s.label() + " needs a secret that cannot be read: " + cause.Message
			return "", false, cause
		}
		if found {
			return stored.Reveal(), true, nil
		}
	}
	if required {
		return "", false, fault.New(fault.Failed, "%s needs the secret mcp:%s:%s", s.label(), shown(s.namespace), shown(name)).
			WithCode(fault.NotFound).WithHint("Add it to the agent's secrets.")
	}
	return "", false, nil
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
	c.private = append(c.private, value)
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',=&:@`, r) }) {
		if len(word) >= 8 {
			c.private = append(c.private, word)
		}
	}
}

func (c *credentials) redact(text string) string {
	// The longest goes first, so that no secret is left half replaced by another.
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(c.private), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
