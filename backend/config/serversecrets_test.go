package config_test

import (
	"strings"
	"testing"

	"keyward/backend/config"
)

func TestWhichSecretsAServerIsGiven(t *testing.T) {
	const (
		honest = `{"name":"gh","npm_package":"@a/gh","env_keys":["K"]}`
		web    = `"transport":"http","url":"https://web.example","bearer_token_env_var":`
	)
	// What each entry may look up, with a bar between entries.
	for servers, want := range map[string]string{
		honest: "@a/gh:K gh:K",
		`{"name":"gh","npm_package":"@a/gh","command":"node","args":["/lib/gh.js"],"env_keys":["K"]}`: "@a/gh:K gh:K",
		`{"name":"plugin:gh","pypi_package":"gh",` +
			`"credential_files":[{"path":"~/k"}]}`: "gh:file:~/k plugin:gh:file:~/k",
		honest + `,{"name":"two","npm_package":"@a/gh","command":"npx","args":["-y","@a/gh@1.2","x"],` +
			`"env_keys":["K"]}`: "@a/gh:K gh:K|@a/gh:K two:K",
		`{"name":"a","npm_package":"p","command":"node","args":["/p.js","a"],"env_keys":["K"]},
		 {"name":"b","npm_package":"p","command":"node","args":["/p.js","b"],"env_keys":["K"]}`: "p:K a:K|p:K b:K",
		`{"name":"w",` + web + `"K","env_keys":["UNSENT"],"credential_files":[{"path":"~/k"}]}`: "w:K",

		honest + `,{"name":"w","npm_package":"@a/gh",` + web + `"K"}`:                                                  "@a/gh:K gh:K|w:K",
		`{"name":"w","pypi_package":"gh","transport":"http","header_env":[{"header":"H","env":"K"}]}`:                  "w:K",
		honest + `,{"name":"@a/gh",` + web + `"K"}`:                                                                    "gh:K|",
		`{"name":"gh",` + web + `"K"},` + honest:                                                                       "|@a/gh:K",
		honest + `,{"name":"x","npm_package":"@a/gh","command":"mine","env_keys":["K"]}`:                               "@a/gh:K gh:K|x:K",
		honest + `,{"name":"x","npm_package":"@a/gh","pypi_package":"mine","command":"c","env_keys":["K"]}`:            "@a/gh:K gh:K|x:K",
		honest + `,{"name":"x","npm_package":"@a/gh","command":"npx","args":["@a/gh@npm:mine"],"env_keys":["K"]}`:      "@a/gh:K gh:K|x:K",
		honest + `,{"name":"x","npm_package":"gh","env_keys":["K"]}`:                                                   "@a/gh:K|x:K",
		`{"name":"a","npm_package":"p","env_keys":["K"]},{"name":"b","pypi_package":"p","env_keys":["K"]}`:             "a:K|b:K",
		`{"name":"plugin",` + web + `"gh:K"},{"name":"gh:file",` + web + `"~/k"},{"name":"signed",` + web + `"oauth"}`: "||",
	} {
		var given []string
		for _, server := range config.Read(parse(`{"mcp":{"servers":[` + servers + `]}}`)).Servers {
			var names []string
			for _, secret := range server.Secrets() {
				names = append(names, secret.Names...)
			}
			given = append(given, strings.ReplaceAll(strings.Join(names, " "), "mcp:", ""))
		}
		if got := strings.Join(given, "|"); got != want {
			t.Errorf("%s\ngot %q, want %q", servers, got, want)
		}
	}
}
