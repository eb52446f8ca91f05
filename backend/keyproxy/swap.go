package keyproxy

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/secret"
	"keyward/backend/secrets"
)

type swap struct {
	placeholder string
	value       secret.Text
}

// putSecretsIn changes the headers and the query. In a path or a body, a secret could be made into content that others read.
func (x *exchange) putSecretsIn(r *http.Request) error {
	if len(x.namesIn([]string{r.URL.Path})) > 0 {
		x.tell(fault.New(fault.Refused, "a request to %s had a placeholder in its path, where no secret is put", x.origin))
	}
	texts, headers := []string{r.URL.RawQuery}, make([][]string, 0, len(r.Header))
	for name, values := range r.Header {
		if name != "Referer" { // it only repeats an earlier query, and ends up in logs
			texts, headers = append(texts, values...), append(headers, values)
		}
	}
	login, isBasic := basicLogin(r.Header)
	if err := x.take(r, x.namesIn(append(texts, login))); err != nil || len(x.sent) == 0 {
		return err
	}
	for _, values := range headers {
		for i, value := range values {
			values[i] = x.filled(value, nil)
		}
	}
	r.URL.RawQuery = x.filled(r.URL.RawQuery, url.QueryEscape)
	if filled := x.filled(login, nil); isBasic && filled != login {
		// The secret's own patterns would leave the letters of base64 that it shares with its neighbours.
		encoded := base64.StdEncoding.EncodeToString([]byte(filled))
		r.Header.Set("Authorization", "Basic "+encoded)
		x.patterns = secrets.PatternsOf(secret.Hide(encoded)).Then(x.patterns)
	}
	return nil
}

func basicLogin(header http.Header) (login string, isBasic bool) {
	scheme, encoded, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Basic") {
		return "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	return string(decoded), err == nil
}

// namesIn are the secrets whose placeholders are in some texts.
func (x *exchange) namesIn(texts []string) (names []string) {
	for _, text := range texts {
		if !strings.Contains(text, secrets.PlaceholderMark) {
			continue
		}
		for name, placeholder := range x.placeholders {
			if placeholder != "" && strings.Contains(text, placeholder) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// take refuses the request if a secret may not go with it, unless the host is allowed anyway: that one gets the placeholder.
func (x *exchange) take(r *http.Request, names []string) error {
	var tied []string
	for _, name := range names {
		switch _, held := x.now.held[name]; {
		case held && x.now.grants.Sends(name, x.origin, r):
			tied = append(tied, name)
		case !x.now.isAllowed(x.origin):
			return notTied(x.now, name, x.origin)
		case x.now.unreadable == nil:
			x.tell(notTied(x.now, name, x.origin))
		}
	}
	use := secrets.Use{Purpose: secrets.Proxy, Destination: x.origin, Request: r, Grants: &x.now.grants, Tally: &x.tally}
	if x.options.ByOwner {
		use.Warn = func(sentence string) { x.tell(errors.New(strings.TrimSuffix(sentence, "."))) }
	}
	for _, name := range tied {
		value, err := x.now.held[name].ForRequest(use)
		if err != nil {
			return err
		}
		x.sent = append(x.sent, swap{x.placeholders[name], value})
	}
	return nil
}

func (x *exchange) filled(text string, escape func(string) string) string {
	for _, one := range x.sent {
		if value := one.value.Reveal(); escape == nil {
			text = strings.ReplaceAll(text, one.placeholder, value)
		} else {
			text = strings.ReplaceAll(text, one.placeholder, escape(value))
		}
	}
	return text
}

// unfilled puts the placeholders back into the query of an address that the host gives, so that the program can follow it.
func (x *exchange) unfilled(address string) string {
	for _, one := range x.sent {
		for _, end := range []string{"&", ">", "\n"} {
			marked := strings.ReplaceAll(address+"\n", "="+url.QueryEscape(one.value.Reveal())+end, "="+one.placeholder+end)
			address = strings.TrimSuffix(marked, "\n")
		}
	}
	return address
}
