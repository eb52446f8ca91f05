package launch

import (
	"slices"
	"strings"
	"testing"

	"keyward/backend/agent"
	"keyward/backend/secret"
)

func TestAllLeavesOutWhatSteersAProgram(t *testing.T) {
	given := strings.Fields(`OPENAI_API_KEY GITHUB_TOKEN DATABASE_URL NODE_ENV NODE_AUTH_TOKEN CARGO_REGISTRY_TOKEN
		GOOGLE_API_KEY LD_SDK_KEY port`)
	steering := strings.Fields(`PATH Path LD_PRELOAD DYLD_INSERT_LIBRARIES NODE_OPTIONS BASH_ENV PYTHONPATH PERL5OPT GIT_SSH_COMMAND
		npm_config_script_shell https_proxy SSL_CERT_FILE NODE_EXTRA_CA_CERTS HOME KEYWARD_HOME KEYWARD_SECRET_KEY _JAVA_OPTIONS`)
	stored := []agent.Secret{{Name: "OPENAI_BASE_URL", CodeAccess: true}, {Name: "BROKEN", State: "damaged"},
		{Name: "provider:openai:apiKey"}, {Name: "1A"}}
	for _, name := range slices.Concat(given, steering) {
		stored = append(stored, agent.Secret{Name: name})
	}
	var plan Plan
	if plan.AddAll(stored); !slices.Equal(plan.Secrets(), given) {
		t.Fatalf("it takes %q", plan.Secrets())
	}
	values := slices.Repeat([]secret.Text{secret.Hide("v")}, len(given))
	values[0] = secret.Hide(strings.Repeat("v", 128<<10))
	variables, leftOut, err := plan.Variables(values)
	if err != nil || len(variables) != len(given)-1 || variables[0] != "GITHUB_TOKEN=v" || len(leftOut) != len(steering)+3 {
		t.Errorf("it sets %.40q, leaves out %q, and gives %v", variables, leftOut, err)
	}
}

func TestASecretsValueIsNotExpandedAgain(t *testing.T) {
	var plan Plan
	if err := plan.AddFile([]byte("A=${x}-${y}$${x}\n")); err != nil {
		t.Fatal(err)
	}
	variables, _, err := plan.Variables([]secret.Text{secret.Hide("${y}"), secret.Hide("2")})
	if err != nil || !slices.Equal(variables, []string{"A=${y}-2$${y}"}) {
		t.Errorf("it sets %q, and gives %v", variables, err)
	}
	if err := plan.AddFile([]byte("\nA=${x")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("an open ${ gives %v", err)
	}
}
