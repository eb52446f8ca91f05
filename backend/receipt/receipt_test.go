package receipt

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"keyward/backend/identity"
)

// edited is the receipt after an edit on a line, as it is read back.
func edited(t *testing.T, parent *Receipt, line string, edit func(*Receipt)) (*Receipt, string) {
	t.Helper()
	next := &Receipt{Agent: "did:agent", Counter: parent.Counter + 1, Grants: parent.Grants.Clone()}
	edit(next)
	next.Follow(parent, line, nil, next.Lacks(parent, func(string) bool { return true }))
	stored, err := next.Sign(identity.NewSigningKey(), "", time.Now())
	if err == nil {
		next, err = Parse(stored.Body)
	}
	if err != nil {
		t.Fatal(err)
	}
	return next, stored.Body
}

func TestFieldsOfALaterVersionAreKept(t *testing.T) {
	later, err := Parse(`{"v":1,"agent_did":"did:agent","counter":3,"places":["a",1e400],` +
		`"grants":{"mode":"auto","tools":["t"],"workspace":{"dir":"/w"}}}`)
	if err != nil {
		t.Fatal(err)
	}
	next, _ := edited(t, later, "A", func(r *Receipt) { r.Grants.Tools = nil })
	_, body := edited(t, next, "A", func(*Receipt) {})
	if !strings.Contains(body, `"places":["a",1e400]`) || !strings.Contains(body, `"workspace":{"dir":"/w"}`) ||
		strings.Contains(body, `"tools"`) {
		t.Errorf("the body is %s", body)
	}
}

func TestALongHistoryIsBoundedAndStillTellsAFork(t *testing.T) {
	start, _ := edited(t, &Receipt{}, "A", func(r *Receipt) { r.Grants.Listeners = []string{"first"} })
	fork, _ := edited(t, start, "B", func(*Receipt) {})
	early, body := edited(t, start, "A", func(r *Receipt) { r.Grants.Listeners = nil })
	last := early
	for i := range 600 {
		last, body = edited(t, last, fmt.Sprint("line", i/6), func(r *Receipt) { r.Grants.Tools = []string{fmt.Sprint(i)} })
	}
	if len(body) > 24<<10 {
		t.Errorf("the receipt has grown to %d bytes", len(body))
	}
	if len(fork.BringsBack(last.InForce(), last.Clock, last)) == 0 {
		t.Error("a removal that is no longer listed comes back unasked")
	}
	again, _ := edited(t, last, "A", func(r *Receipt) { r.Grants.Listeners = []string{"first"} })
	if returned := again.BringsBack(last.InForce(), last.Clock, last); len(returned) > 0 {
		t.Errorf("a grant that was given again counts as %v", returned)
	}
}

func TestARaisedCapIsStillACap(t *testing.T) {
	start, _ := edited(t, &Receipt{}, "A", func(*Receipt) {})
	fork, _ := edited(t, start, "B", func(*Receipt) {})
	capped, _ := edited(t, start, "A", func(r *Receipt) { r.Grants.DayTokens = 100 })
	raised, _ := edited(t, capped, "A", func(r *Receipt) { r.Grants.DayTokens = 200 })
	for _, removal := range fork.BringsBack(raised.InForce(), raised.Clock, raised) {
		fork.Grants.Withdraw(removal)
	}
	if fork.Grants.DayTokens != 200 {
		t.Errorf("the cap is %d", fork.Grants.DayTokens)
	}
}
