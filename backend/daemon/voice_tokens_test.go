package daemon

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/jsonv"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/backend/voice"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/livekit"
)

func TestEachPartyGetsOneRoomAndTheLeastRights(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	expect := func(ticket *jsonv.Value, seconds int, sources string, isWorker bool) {
		t.Helper()
		want := fmt.Sprintf(`{"canPublish":true,"canPublishData":true,"canPublishSources":%s,"canSubscribe":true,`+
			`"canUpdateOwnMetadata":%t,"room":%s,"roomAdmin":false,"roomCreate":false,"roomJoin":true}`,
			sources, isWorker, ticket.Get("room").JSON())
		claims := livekit.Claims(ticket.Get("token").Str())
		var begins, expires int
		Must(fmt.Sscan(claims.Get("nbf").JSON()+" "+claims.Get("exp").JSON(), &begins, &expires))
		if claims.Get("video").JSON() != want || claims.Get("iss").Str() != livekit.APIKey || expires-begins != seconds+5 {
			t.Errorf("the claims are %s", claims.JSON())
		}
	}
	caller, worker := v.begin("bob")
	expect(caller, 660, `["microphone"]`, false)
	expect(worker, 660, `["microphone"]`, true)
	if rest := caller.Omit("session_id", "room", "url", "token").JSON(); rest != "{}" || caller.Get("url").Str() != v.server.URL {
		t.Errorf("the caller gets %s", caller.JSON())
	}
	if strings.Contains(worker.JSON(), "CANARY") || fmt.Sprint(v.server.Rooms()) != "["+caller.Get("room").Str()+"]" {
		t.Errorf("the worker gets %s, and the rooms are %q", worker.JSON(), v.server.Rooms())
	}
	uses := Must(v.owner.Open(t, v.path("bob")).SecretUses(secrets.LiveKitSecret))
	if len(uses) != 1 || uses[0].Purpose != "voice" || uses[0].Destination != v.server.URL {
		t.Errorf("the uses are %+v", uses)
	}

	v.set("bob", voice.Change{Video: new(true), MaxSeconds: new(3600)})
	next, _ := v.begin("bob")
	expect(next, 900, `["microphone","camera","screen_share","screen_share_audio"]`, false)
	if next.Get("room").Str() == caller.Get("room").Str() {
		t.Error("two sessions have one room")
	}
}

func TestEachCredentialOpensOnlyWhatItIsFor(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob", "eve")
	caller, worker := v.begin("bob")
	_, eves := v.begin("eve")
	session, control := caller.Get("session_id").Str(), worker.Get("control_token").Str()
	credentials := map[string]string{
		"none": "", "the daemon's token": v.daemonToken(), "the API secret": livekit.APISecret,
		"the caller's room token": caller.Get("token").Str(), "the worker's room token": worker.Get("token").Str(),
		"the worker key": v.workerKey("bob"), "another's worker key": v.workerKey("eve"),
		"the control token": control, "another's control token": eves.Get("control_token").Str(),
	}
	for name, token := range credentials {
		if name != "the control token" && v.dial(session, token) != nil {
			t.Errorf("%s opens the control channel", name)
		}
		for route, opener := range map[string]string{
			"/voice/bootstrap/bob": "the worker key", "/voice/bootstrap/nobody": "", "/agents/bob/voice": "the daemon's token",
			"/agents/bob/voice/" + session + "/stop": "the daemon's token", "/agents/bob/approvals/1": "the daemon's token",
		} {
			if name == opener {
				continue
			}
			if status, _ := v.with(token, "POST", route, ""); status != 401 {
				t.Errorf("%s answers %d to %s", route, status, name)
			}
		}
	}
	if v.dial(eves.Get("session_id").Str(), control) != nil || v.dial(session+"?token="+control, "") != nil {
		t.Error("the control token works for another session, or in the address")
	}
	if stop := v.api("POST", "/agents/eve/voice/"+session+"/stop", ""); stop.Get("was_live").JSON() != "false" {
		t.Errorf("stopping it as another agent's answers %s", stop.JSON())
	}

	var racers sync.WaitGroup
	var admitted atomic.Int32
	for range 8 {
		racers.Go(func() {
			if v.dial(session, control) != nil {
				admitted.Add(1)
			}
		})
	}
	if racers.Wait(); admitted.Load() != 1 {
		t.Errorf("one control token opened %d connections", admitted.Load())
	}
}

func TestASessionGoesToOneWorkerAndItsTokenExpires(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	_, first := v.begin("bob")
	key, waiting := v.workerKey("bob"), make(chan *jsonv.Value)
	go func() {
		_, ticket := v.with(key, "POST", "/voice/bootstrap/bob", "")
		waiting <- ticket
	}()
	next := v.api("POST", "/agents/bob/voice", "").Get("session_id").Str()
	second := <-waiting
	if second.Get("session_id").Str() != next {
		t.Fatalf("a second worker gets %s", second.JSON())
	}
	if old := first.Get("control_token").Str(); v.dial(first.Get("session_id").Str(), old) != nil || v.dial(next, old) != nil {
		t.Error("the token of a session that is over still opens")
	}
	v.ahead.Store(int64(time.Minute))
	if v.dial(next, second.Get("control_token").Str()) != nil {
		t.Error("a token that is a minute old still opens")
	}
	v.allOver()

	v.set("bob", voice.Change{NewWorkerKey: true})
	if status, _ := v.with(key, "POST", "/voice/bootstrap/bob", ""); status != 401 {
		t.Errorf("a replaced worker key gets %d", status)
	}
}

func TestAStartThatCannotWorkNamesTheCauseAndLeavesNothing(t *testing.T) {
	t.Parallel()
	v := withVoice(t, "bob")
	bob := v.owner.Open(t, v.path("bob"))
	refused := func(cause string) {
		t.Helper()
		status, answer := v.with(v.daemonToken(), "POST", "/agents/bob/voice", "")
		if status != 422 || !strings.Contains(answer.JSON(), cause) {
			t.Errorf("it answers %d %s, want %q", status, answer.JSON(), cause)
		}
		v.allOver()
	}
	OK(t, bob.SetSecret(secrets.LiveKitSecret, secret.Hide("another secret")))
	refused("does not accept the API key and secret")
	OK(t, bob.DeleteSecret(secrets.LiveKitSecret))
	refused("keyward secret set FILE livekit:apiSecret")
	OK(t, bob.SetSecret(secrets.LiveKitSecret, secret.Hide(" \""+livekit.APISecret+"\"\u200b")))
	OK(t, bob.SetSecret(secrets.WorkerKey, secret.Hide("short")))
	refused("--new-worker-key")
	Must(voice.Off(bob.Source()))
	refused("not set up")

	v.set("bob", voice.Change{URL: v.server.URL, APIKey: livekit.APIKey})
	session, worker := v.join("bob")
	v.server.Close()
	v.api("POST", "/agents/bob/voice/"+session+"/stop", "")
	worker.Dismissed("stopped")
}
