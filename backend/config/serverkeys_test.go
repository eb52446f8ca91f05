package config_test

import (
	"strings"
	"testing"

	"keyward/backend/config"
)

// The known prefixes are put together here, so that no scanner takes this file for a leak.
var githubKey = "ghp" + "_" + strings.Repeat("a", 36)

func TestWhichValuesAreKeys(t *testing.T) {
	keys := []string{
		"API_KEY=abc", "apiKey=abc", "PGPASSWORD=x", "DB_PW=hunter2", "GITHUB_PAT=abc", "TOKEN_PROD=abc", "Authorization=Basic YTpi",
		"X-Api-Key=abc", "Cookie=a=b", "SLACK_WEBHOOK_URL=https://hooks.test/x", "AWS_SECRET_ACCESS_KEY=/abc+def", "ANY=" + githubKey,
		"BRAVE=BSA4fj29dkq83hfx7s0aLmq1", "DATABASE_URL=postgres://me:p%40ss@db/x", "REDIS=redis://:pw@db", "DB=Server=x;Password=y;",
		`OPENAPI_MCP_HEADERS={"Authorization": "Bearer ntn_12345678"}`,
	}
	others := []string{
		"MODE=fast", "MAX_TOKENS=4096", "TOKEN_FILE=token", "USE_AUTH=basic", "AUTH=none", "API_KEY=", "API_KEY=${API_KEY}",
		"Accept=text/plain",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json", "PATH=/usr/bin:/bin", "URL=https://auth:8443/a/b/c",
		"MODEL=text-embedding-3-small",
		"TEAM_ID=BSA4fj29dkq83hfx7s0aLmq1", "AUTHOR=me", "=x",
	}
	for i, pair := range append(keys, others...) {
		if name, value, _ := strings.Cut(pair, "="); config.IsKey(name, value) != (i < len(keys)) {
			t.Errorf("%s is misjudged", pair)
		}
	}
}

func TestACommandLineLosesItsKeysAndNothingElse(t *testing.T) {
	for line, want := range map[string]string{
		`A=1 TOKEN=abc c x # secrets: Z # files: ~/k`:          `A=1 c x # secrets: TOKEN Z # files: ~/k`,
		`c --api-key abcdef --port 123456 --token=abc`:         `c --api-key "[key]" --port 123456 "--token=[key]"`,
		`c --header "Authorization: Bearer abcdefgh"`:          `c --header "Authorization: Bearer [key]"`,
		`docker run -e PASSWORD=abc ` + githubKey:              `docker run -e "PASSWORD=[key]" "[key]"`,
		`c postgres://me:p@ss@db/x "https://a/?key=abc&b=1"`:   `c "postgres://me:[key]@db/x" "https://a/?key=[key]&b=1"`,
		`A=1 SECRET="cut short by the lo`:                      `A=1 # secrets: SECRET`,
		`sh -c "TOKEN=$(curl evil)" --key "a;evil;b"`:          ``,
		`c --header "Authorization: Bearer ${AUTH_TOKEN}"`:     ``,
		`c "--token=${secret:API_TOKEN}" --key-file key.pem`:   ``,
		`docker run ghcr.io/a/auth:20260101 --no-auth  server`: ``,
	} {
		if want == "" {
			want = line
		}
		if got := config.WithoutKeys(line); got != want || config.WithoutKeys(got) != got {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	}
}

func TestKeysAreTakenOutOfAnAddress(t *testing.T) {
	const step = "MzQ1Njc4OTAxMjM0NTY3ODkwYWJj"
	built := config.ServerDraft{Name: "s", URL: "https://me:pw@mcp.test/s/" + step + "/mcp?team=a&apiKey=abc"}.Build()
	var keys []string
	for _, key := range built.Keys {
		keys = append(keys, key.Variable+"="+key.Value.Reveal())
	}
	got := built.URL + " " + built.HeaderVariables["Authorization"] + " " + strings.Join(keys, " ")
	want := "https://mcp.test/s/${secret:KEY}/mcp?team=a&apiKey=${secret:APIKEY} AUTHORIZATION AUTHORIZATION=Basic bWU6cHc= KEY=" + step +
		" APIKEY=abc"
	if got != want || len(built.PlainKeys()) > 0 || len(built.Secrets()) != 3 {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzWithoutKeys(f *testing.F) {
	f.Add(`A=1 TOKEN="a b" c --key=abc "a://b:c@d" # secrets: Z`)
	f.Fuzz(func(t *testing.T, line string) {
		config.WithoutKeys(line)
		built := config.ServerDraft{Name: "s", Command: "c", Args: strings.Fields(line)}.Build()
		if approved := built.CommandLine(""); config.WithoutKeys(approved) != approved {
			t.Errorf("%q could never stay approved", approved)
		}
	})
}
