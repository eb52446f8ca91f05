package crashes

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/identity"
	"keyward/backend/jsonv"
	"keyward/backend/message"
	"keyward/backend/secret"
	. "keyward/internal/testkit"
)

func init() {
	// Each goes on until it is killed, or for as long as a daemon does.
	repeat := func(pause time.Duration, step func(s stage, round int) error) func(...string) (string, error) {
		return func(args ...string) (string, error) {
			for round, start := 0, time.Now(); time.Since(start) < time.Minute; round++ {
				if err := step(stage(args[0]), round); err != nil {
					return "", err
				}
				time.Sleep(pause)
			}
			return "never killed", nil
		}
	}
	jobs["keep reading"] = repeat(0, func(s stage, _ int) error {
		return adf.View(s.file("a"), func(reader *adf.Reader) error {
			_, err := reader.InboxCounts()
			return err
		})
	})
	jobs["keep setting"] = repeat(100*time.Millisecond, func(s stage, round int) error {
		opened, err := agent.Open(s.person().Me(), s.file("a"), NoPassword)
		if err != nil {
			return err
		}
		return opened.SetSecret("key", secret.Hide(strconv.Itoa(round)))
	})
}

// beside runs a job in another process, which must not have failed by the time it is stopped.
func beside(t *testing.T, job string, s stage) (child *Child, stop func()) {
	child = NewChild(job, string(s))
	OK(t, child.Ready())
	child.Go()
	stop = sync.OnceFunc(func() {
		_ = child.Process.Kill()
		if _, err := child.Result(); err != nil && !strings.HasSuffix(err.Error(), ": ") { // a kill leaves nothing on stderr
			t.Errorf("%s: %v", job, err)
		}
	})
	t.Cleanup(stop)
	return child, stop
}

func hello(to string, sender *identity.SigningKey) string {
	draft := message.Draft{To: to, Content: jsonv.NewString("hello")}
	return Must(message.Protect(message.Compose(draft, message.Sender{DID: sender.DID()}, adf.RandomID(20), time.Now()), 1, sender)).JSON()
}

func TestAWriteThatBeginsDuringAReadOfALeftoverLogIsStored(t *testing.T) {
	for name, write := range map[string]func(path string) error{
		"an update": func(path string) error {
			_, err := adf.Update(path, func(tx *adf.Tx) error { return tx.PutMeta(adf.MetaEntry{Key: "note", Value: "stored"}) })
			return err
		},
		"a session": func(path string) error {
			session, err := adf.OpenSession(path)
			if err != nil {
				return err
			}
			defer session.Close()
			return session.Transact(func(work *adf.Work) error { return work.AddLog(adf.LogEntry{Message: "stored"}) })
		},
	} {
		s := newStage(t)
		s.person().Create(t, s.file("a"))
		other := Database(s.file("a"))
		Must(other.Exec(`INSERT INTO adf_meta (key, value) VALUES ('in the log', '')`))
		for _, suffix := range []string{"", "-wal", "-shm"} { // as a kill leaves them
			Copy(t, s.file("a")+suffix, s.file("killed")+suffix)
		}
		OK(t, other.Close())
		written := make(chan error, 1)
		OK(t, adf.View(s.file("killed"), func(*adf.Reader) error {
			go func() { written <- write(s.file("killed")) }()
			time.Sleep(100 * time.Millisecond) // a slow read
			return nil
		}))
		if err := <-written; err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAServedAgentTakesEveryMessageWhileAnotherProcessReadsIt(t *testing.T) {
	s, sender := newStage(t), identity.NewSigningKey()
	to := string(s.person().Create(t, s.file("a")).DID())
	daemon, _ := beside(t, "serve", s)
	inbox := Must(daemon.Line()) + "/agents/a/inbox"
	beside(t, "keep reading", s)
	for i := range Stressed(20, 600) {
		post(t, inbox, hello(to, sender))
		time.Sleep(time.Duration(i%3) * 15 * time.Millisecond) // the file is let go between some, and not between others
	}
}

func TestAServedAgentTakesEveryMessageAfterAKillWhileItsSecretsChange(t *testing.T) {
	s, sender := newStage(t), identity.NewSigningKey()
	to := string(s.person().Create(t, s.file("a")).DID())
	for range Stressed(2, 40) {
		daemon, kill := beside(t, "serve", s)
		inbox := Must(daemon.Line()) + "/agents/a/inbox"
		_, stop := beside(t, "keep setting", s)
		var killed atomic.Bool
		var senders sync.WaitGroup
		for range 4 {
			senders.Go(func() {
				for !killed.Load() {
					post(t, inbox, hello(to, sender))
				}
			})
		}
		time.Sleep(600 * time.Millisecond)
		kill()
		killed.Store(true)
		senders.Wait()
		stop()
	}
}
