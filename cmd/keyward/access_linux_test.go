package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "keyward/internal/testkit"
)

func TestAServerThatCanSignExchangesEncryptedMail(t *testing.T) {
	t.Parallel()
	owner, server, peer := newHost(t), newHost(t), newHost(t)
	did := owner.json("new", "a.adf").Get("did").Str()
	peer.run("", "new", "a.adf")
	owner.run("", "config", "set", "a.adf", "security.level", "2")
	peer.run("", "config", "set", "a.adf", "security.level", "2")
	key := server.run("", "daemons", "key")
	server.run("", "identity", "follow", owner.json("identity", "show").Get("owner_did").Str())
	owner.run("", "access", "add", "a.adf", key, "--yes")
	owner.deliver("a.adf", server)
	here, there := server.serve("."), peer.serve("a.adf")
	send := `{"address":"` + there.listen + `/agents/a/card","text":"an answer"}`
	if answer := here.call("POST", "/agents/a/send", send); !strings.Contains(answer, "--can-sign") {
		t.Errorf("with only the secrets, sending gave %s", answer)
	}

	owner.run("", "access", "add", "a.adf", key, "--can-sign", "--yes")
	owner.deliver("a.adf", server)
	if !here.logged("serving agent").Get("can_sign").Truthy() {
		t.Fatal("it does not say that it can sign")
	}
	peer.run("a question", "send", "a.adf", "--address", here.listen+"/agents/a/card")
	here.call("POST", "/agents/a/send", send)
	got := server.json("inbox", "a.adf").Items()[0].Pick("content", "encrypted").JSON()
	if got != `{"content":"a question","encrypted":true}` {
		t.Errorf("the server has %s", got)
	}
	got = peer.json("inbox", "a.adf").Items()[0].Pick("from", "content", "verified", "encrypted").JSON()
	if want := fmt.Sprintf(`{"from":%q,"content":"an answer","verified":true,"encrypted":true}`, did); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	here.stop()
	there.stop()
}

func TestAJobWithTwoVariablesUsesSecretsAndPassesNeitherOn(t *testing.T) {
	t.Parallel()
	url, certificate := keyedServer(t)
	owner, job := newKeyedHost(t, url, certificate), newHost(t)
	owner.run("", "access", "add", "scout.adf", job.run("", "daemons", "key"), "--yes")
	owner.run("", "mcp", "add", "scout.adf", "m", "--no-sandbox", "--", "sh", "-c",
		"env >"+job.path("seen")+"; exec mcp-stand-in serve-mcp")
	owner.deliver("scout.adf", job)
	job.through = []string{
		"env", "-i", "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "SSL_CERT_FILE=" + certificate,
		"KEYWARD_OWNER=" + owner.json("identity", "show").Get("owner_did").Str(),
		"KEYWARD_RUNTIME_KEY=" + string(Must(os.ReadFile(job.path("home/runtime-enc-key")))),
	}
	OK(t, os.RemoveAll(job.path("home")))
	if got := job.run("", "secret", "get", "scout.adf", "KEY"); got != sandboxKey {
		t.Errorf("with no home at all it reads %q", got)
	}
	job.through = append(job.through, "HOME="+t.TempDir())
	const script = `env; curl -sSf -H "Authorization: Bearer $KEY" "$0/echo" && echo reached`
	job.run("", "mcp", "test", "scout.adf", "m")
	for how, seen := range map[string]string{
		"exec":       job.run("", "exec", "scout.adf", "--all", "--", "sh", "-ec", script, url),
		"mask":       job.run("", "exec", "scout.adf", "--all", "--mask", "--", "sh", "-ec", script, url),
		"proxy":      job.run("", "exec", "scout.adf", "--all", "--proxy", "--", "sh", "-ec", script, url),
		"sandbox":    job.confined(script, url),
		"MCP server": string(Must(os.ReadFile(job.path("seen")))) + "reached",
	} {
		if !strings.Contains(seen, "PATH=") || !strings.HasSuffix(seen, "reached") || strings.Contains(seen, "KEYWARD_OWNER") ||
			strings.Contains(seen, "private_key") || (how != "exec" && strings.Contains(seen, sandboxKey)) {
			t.Errorf("%s saw %s", how, seen)
		}
	}
}
