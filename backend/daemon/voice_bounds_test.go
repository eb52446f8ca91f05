package daemon

import (
	"strings"
	"testing"

	"keyward/backend/secrets"
	"keyward/backend/voice"
	. "keyward/internal/testkit"
)

func TestWhoeverWritesTheFileCannotBecomeTheWorker(t *testing.T) {
	t.Parallel()
	v, chosen := withVoice(t, "bob"), strings.Repeat("chosen", 8)
	SQL(t, v.path("bob"), `UPDATE adf_identity SET value = CAST('`+chosen+`' AS BLOB), encryption_algo = 'plain'
		WHERE purpose = '`+secrets.WorkerKey+`'`)
	status, answer := v.with(v.daemonToken(), "POST", "/agents/bob/voice", "")
	if !strings.Contains(answer.Get("message").Str(), "admits nobody") {
		t.Errorf("a session is answered %d %s", status, answer.JSON())
	}
	if status, _ := v.with(chosen, "POST", "/voice/bootstrap/bob", ""); status != 401 {
		t.Errorf("a key that was written into the file is answered %d", status)
	}
	v.set("bob", voice.Change{NewWorkerKey: true})
	v.join("bob")
}

func TestAWorkerCannotFillTheDaemonOrSpoilTheHistory(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	_, worker := v.join("bob")
	// A provider refuses every request whose history has a call of such a name.
	if answer := worker.Ask(`{"type":"tool_call","name":"read a file"}`); answer.Get("type").Str() != "error" {
		t.Errorf("the worker gets %s", answer.JSON())
	}
	large := `{"type":"hello"}` + strings.Repeat(" ", 1<<20-100)
	for range 33 {
		if answer := worker.Ask(large); answer.Get("reason").Str() == "refused" {
			v.allOver()
			return
		}
	}
	t.Error("the session takes frames without end")
}
