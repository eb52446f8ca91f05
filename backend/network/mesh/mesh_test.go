package mesh_test

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/claim"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/network/mesh"
	"keyward/backend/runner/sandbox"
	. "keyward/internal/testkit"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	m.Run()
}

type scene struct {
	*testing.T
	owner  Person
	path   string
	did    identity.DID
	agent  *mesh.Agent
	sender *identity.SigningKey
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, owner: NewPerson(t), path: filepath.Join(t.TempDir(), "bob.adf"), sender: identity.NewSigningKey()}
	s.did = s.owner.Create(t, s.path).DID()
	s.agent = onMesh(t, s.owner, s.path)
	return s
}

func (s *scene) message(level int, content string) *jsonv.Value {
	draft := message.Draft{To: string(s.did), Content: jsonv.NewString(content)}
	sender := message.Sender{DID: s.sender.DID(), Handle: "alice", ReplyTo: "http://127.0.0.1:7295/agents/alice/inbox"}
	return Must(message.Protect(message.Compose(draft, sender, adf.RandomID(20), time.Now()), level, s.sender))
}

func (s *scene) receive(wire *jsonv.Value) (string, error) {
	return s.agent.Receive(s.Context(), wire, local, time.Now())
}

func (s *scene) answers(wire *jsonv.Value, want int) {
	s.Helper()
	_, err := s.receive(wire)
	if status, words := statusOf(s.T, err); status != want {
		s.Fatalf("got %d %s, want %d", status, words, want)
	}
}

func (s *scene) box(box adf.Box) []mesh.Item {
	return Must(s.agent.List(adf.MailQuery{Box: box, Limit: 1000}))
}

func TestAReplayIsStoredOnce(t *testing.T) {
	s := newScene(t)
	wire, arrivals := s.message(1, "once"), make(chan struct{}, 100)
	s.agent.Arrived = func() { arrivals <- struct{}{} }
	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() { Must(s.receive(wire)) })
	}
	senders.Wait()
	if len(s.box(adf.Inbox)) != 1 || len(arrivals) != 1 {
		t.Fatalf("%d rows and %d wakings", len(s.box(adf.Inbox)), len(arrivals))
	}
	s.agent.Rest()
	SQL(t, s.path, `DELETE FROM adf_inbox`)
	s.agent = onMesh(t, s.owner, s.path)
	respelled := strings.TrimRight(wire.Get("signature").Str(), "=")
	s.answers(wire.Omit().SetString("signature", respelled).Set("transit", mustParse(`{"hop":1}`)), 202)
	if rows := s.box(adf.Inbox); len(rows) != 0 {
		t.Errorf("it came back after a restart: %v", rows)
	}
}

func TestAMessageIsStoredWithWhatItSetsOffOrNotAtAll(t *testing.T) {
	s := newScene(t)
	wire, failure := s.message(1, "wake up"), errors.New("the wake cannot be stored")
	s.agent.Arriving = func(_ *custody.State, work *adf.Work) error { return cmp.Or(work.AddWake(adf.Wake{}), failure) }
	if _, err := s.receive(wire); err == nil || len(s.box(adf.Inbox)) > 0 {
		t.Fatal("the message was taken without its wake")
	}
	failure = nil
	s.answers(wire, 202)
	s.answers(wire, 202)
	if rows, wakes := s.box(adf.Inbox), SnapshotOf(s.path).Wakes; len(rows) != 1 || len(wakes) != 1 {
		t.Fatalf("%d rows and %d wakes", len(rows), len(wakes))
	}
}

func TestAStrippedCopyDoesNotDisplaceTheSignedMessage(t *testing.T) {
	s := newScene(t)
	wire := s.message(1, "hello")
	s.answers(wire.Omit("signature"), 202)
	s.answers(wire, 202)
	if rows := s.box(adf.Inbox); len(rows) != 2 || !rows[0].Verified || rows[1].Verified {
		t.Errorf("got %+v", rows)
	}
}

func TestChangedSettingsApplyToTheVeryNextMessage(t *testing.T) {
	s := newScene(t)
	for range 5 {
		s.answers(s.message(0, "hello"), 202)
		s.owner.Configure(t, s.path, "security.allow_unsigned", "false")
		s.answers(s.message(0, "hello"), 403)
		s.owner.Configure(t, s.path, "security.allow_unsigned", "true")
	}
	s.answers(s.message(0, "hello"), 202)
	SQL(t, s.path, `UPDATE adf_config SET config_json = json_set(config_json, '$.messaging.visibility', 'public')`)
	_, err := s.receive(s.message(1, "hello"))
	Fails(t, err, fault.NeedsReview, "has changed")
}

func TestAFileCanBeReplacedAndRekeyedWhileItIsServed(t *testing.T) {
	s := newScene(t)
	spare := Copy(t, s.path, s.path+".new")
	s.answers(s.message(1, "to the old file"), 202)
	OK(t, os.Rename(spare, s.path))
	s.answers(s.message(1, "to the new file"), 202)
	if rows := s.box(adf.Inbox); len(rows) != 1 || rows[0].Content != "to the new file" {
		t.Errorf("got %+v", rows)
	}
	s.agent.Rest()
	OK(t, s.owner.Open(t, s.path).Rekey())
	s.answers(s.message(1, "to the old DID"), 403)
	if left := Must(filepath.Glob(s.path + "*")); len(left) != 1 || Query(t, s.path, `PRAGMA integrity_check`) != "ok" {
		t.Errorf("left %q", left)
	}
}

func TestAFullInboxRefusesUntilSomeAreRead(t *testing.T) {
	s := newScene(t)
	s.agent.InboxLimit.Messages = 4
	for _, step := range [][2]int{{0, 202}, {0, 202}, {0, 507}, {1, 202}, {1, 202}} {
		s.answers(s.message(step[0], "hello"), step[1])
	}
	refused := s.message(1, "refused at first")
	s.answers(refused, 507)
	OK(t, s.agent.Mark("read", s.box(adf.Inbox)[0].ID))
	Must(s.agent.Receive(t.Context(), refused, local, time.Now().Add(time.Minute)))
	if rows := s.box(adf.Inbox); len(rows) != 5 {
		t.Errorf("%d rows: a refusal must not count as seen", len(rows))
	}
}

func TestVisibility(t *testing.T) {
	s := newScene(t)
	callers := []string{"127.0.0.1", "::ffff:127.0.0.1", "10.1.2.3", "100.64.0.1", "fd00::1", "192.0.2.1"}
	for visibility, admitted := range map[string]int{"off": 0, "directory": 0, "misspelt": 0, "localhost": 2, "lan": 5, "public": 6} {
		// As another program writes it, which may take a value that Keyward would refuse.
		s.agent.Rest()
		SQL(t, s.path, `UPDATE adf_config SET config_json = json_set(config_json, '$.messaging.visibility', ?)`, visibility)
		Must(s.owner.Accept(t, s.path, claim.Options{}))
		for i, caller := range callers {
			address := netip.MustParseAddr(caller)
			_, err := s.agent.Receive(t.Context(), s.message(1, caller),
				mesh.Caller{Scope: mesh.ScopeOf(address), Address: address}, time.Now())
			if (err == nil) != (i < admitted) {
				t.Errorf("%s from %s: %v", visibility, caller, err)
			}
		}
	}
	back := Query(t, s.path, `SELECT return_path FROM adf_inbox WHERE content = 'fd00::1'`)
	if back != "http://[fd00::1]:7295/agents/alice/inbox" {
		t.Errorf("a reply would go to %s", back)
	}
}

func TestMarksThatCameWithAClaimedFileAreNotShownAsVerified(t *testing.T) {
	s := newScene(t)
	s.answers(s.message(1, "hello"), 202)
	s.agent.Rest()
	s.owner = NewPerson(t)
	Must(s.owner.Claim(t, s.path, claim.Options{}))
	s.agent = onMesh(t, s.owner, s.path)
	if row := s.box(adf.Inbox)[0]; row.Verified || !row.Inherited {
		t.Errorf("got %+v", row)
	}
}

func TestFiltersFailClosedAndCannotForgeTrust(t *testing.T) {
	s := newScene(t)
	s.owner.AddFile(t, s.path, "open.js", `export function pass() {}`, false)
	s.owner.AddFile(t, s.path, "f.ts", `
		export function forge({data}: any) {
			return {data: {...data, from: "did:key:other", meta: {message_verified: true}, payload: {content: "edited"}}}
		}
		export function boom() { throw new Error("no") }
		export function spin() { for (;;); }
		export function junk() { return {data: 7} }
		export function accept() { return {reject: {code: 200, reason: "no"}} }`, true)
	use := func(lambda string) {
		limit := "60000"
		if lambda == "f.ts:spin" { // the others must not meet it, however slowly they start
			limit = "3000"
		}
		s.owner.Configure(t, s.path, "limits.execution_timeout_ms", limit, "security.middleware.inbox", `[{"lambda":"`+lambda+`"}]`)
	}
	for _, lambda := range []string{"f.ts:boom", "f.ts:spin", "f.ts:junk", "f.ts:absent", "gone.ts:f", "open.js:pass", ""} {
		use(lambda)
		_, err := s.receive(s.message(1, "hello"))
		Fails(t, err, fault.Failed, "inbox filter failed")
	}
	use("f.ts:accept")
	s.answers(s.message(1, "hello"), 403)
	use("f.ts:forge")
	s.answers(s.message(0, "hello"), 202)
	rows := s.box(adf.Inbox)
	if len(rows) != 1 || rows[0].Content != "edited" || rows[0].Verified || rows[0].From != string(s.sender.DID()) {
		t.Errorf("got %+v", rows)
	}
}

func TestSendingIsRecordedAndFiltered(t *testing.T) {
	s := newScene(t)
	var posted []*jsonv.Value
	send := func(status int, subject string) error {
		draft := message.Draft{
			To: string(s.sender.DID()), Subject: subject, Content: jsonv.NewString("hello"), Meta: mustParse(`{"message_verified":true}`),
		}
		_, err := s.agent.Send(t.Context(), draft, "http://peer.invalid/inbox",
			func(_ context.Context, _ string, wire *jsonv.Value) (int, string, error) {
				posted = append(posted, wire)
				return status, "not today", nil
			})
		return err
	}
	s.owner.AddFile(t, s.path, "f.js",
		`export const check = ({data}) => data.message.payload.subject == "secret" ? {reject: {reason: "too secret"}} : undefined`, true)
	s.owner.Configure(t, s.path, "security.middleware.outbox", `[{"lambda":"f.js:check"}]`)
	OK(t, send(202, ""))
	Fails(t, send(403, ""), fault.Failed, "403: not today")
	Fails(t, send(202, "secret"), fault.Refused, "Outbox middleware rejected: too secret")
	rows := s.box(adf.Outbox)
	if len(rows) != 2 || rows[0].Status != "failed" || rows[1].Status != "delivered" || !rows[1].Verified || rows[1].Content != "hello" {
		t.Errorf("got %+v", rows)
	}
	if len(posted) != 2 || posted[0].Get("payload", "meta") != nil {
		t.Errorf("posted %d, the first with %s", len(posted), posted[0].JSON())
	}
}
