//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/model"
)

func (s *served) kill() {
	OK(s, s.process.Process.Kill())
	_ = s.process.Wait()
}

func TestATimerFiresOnceThoughItsDaemonIsKilledWhileTheModelAnswers(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 10)
	h, provider := newHost(t), model.New(t, func(request model.Request) model.Turn {
		asked <- struct{}{}
		return model.Turn{Text: "Done.", Stall: request.Index == 0}
	})
	h.agentWithModel("scout.adf", provider)
	first := h.serve("scout.adf")
	h.run("", "timer", "add", "scout.adf", "--in", "1s", "--note", "THE-NOTE")
	<-asked
	second := h.serve("scout.adf")
	first.kill()
	if wake := second.logged("agent ran").Get("wake").Str(); wake != "timer 1" {
		t.Errorf("it ran for %q", wake)
	}
	second.stop()
	requests := provider.Requests()
	if len(requests) != 2 || strings.Count(requests[1].Body, "THE-NOTE") != 1 || strings.Contains(second.wholeLog.String(), "THE-NOTE") {
		t.Errorf("%d requests, the last %s", len(requests), requests[len(requests)-1].Body)
	}
	if got := Query(t, h.path("scout.adf"), `SELECT run_count || expired FROM adf_timers`); got != "11" {
		t.Errorf("its count and end are %s", got)
	}
}

func TestKillsAroundAFiringNeitherLoseNorRepeatIt(t *testing.T) {
	t.Parallel()
	h, provider := newHost(t), model.New(t, func(model.Request) model.Turn { return model.Say("Done.") })
	h.agentWithModel("scout.adf", provider)
	path := h.path("scout.adf")
	for round := range Stressed(5, 100) {
		SQL(t, path, `INSERT INTO adf_timers (schedule_json, next_wake_at, scope, payload, created_at)
			VALUES ('{"mode":"once"}', 1, '["agent"]', 'NOTE', 1)`)
		killed := h.serve("scout.adf")
		time.Sleep(rand.N(time.Duration(round%5+1) * 15 * time.Millisecond))
		killed.kill()
		fired := Query(t, path, `SELECT min(expired) FROM adf_timers`) == "1"
		if !fired || Query(t, path, `SELECT count(*) FROM keyward_wakes`) != "0" {
			daemon := h.serve("scout.adf")
			daemon.logged("agent ran")
			daemon.stop()
		}
		const tally = `SELECT (SELECT sum(run_count) FROM adf_timers) || ' ' ||
			sum(instr(content_json, 'fired on') > 0) || ' ' || sum(role = 'assistant') FROM adf_loop`
		if got, want := Query(t, path, tally), fmt.Sprint(round+1, round+1, round+1); got != want {
			t.Fatalf("firings, messages and answers are %s, want %s", got, want)
		}
	}
}

func TestAWakeForMailThatFailsIsTriedAgainAfterARestart(t *testing.T) {
	t.Parallel()
	outage := model.Turn{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"7200"}}}
	h, provider := newHost(t), model.Turns(t, outage, model.Use("msg_read", `{}`), model.Say("Read."))
	h.agentWithModel("scout.adf", provider)
	h.run("", "new", "sender.adf")
	daemon := h.serve("scout.adf")
	h.run("wake up", "send", "sender.adf", "--address", daemon.listen+"/agents/scout/card")
	if failed := daemon.logged("agent failed"); failed.Get("retry") == nil || failed.Get("wake").Str() != "mail" {
		t.Errorf("it logs %s", failed.JSON())
	}
	daemon.kill()
	if failure := h.json("timer", "list", "scout.adf").Get("failures").Items()[0]; !strings.Contains(failure.Get("problem").Str(), "503") {
		t.Errorf("its owner sees %s", failure.JSON())
	}
	SQL(t, h.path("scout.adf"), `UPDATE keyward_wakes SET next_at = next_at - 7200000`)
	daemon = h.serve("scout.adf")
	daemon.logged("agent ran")
	daemon.stop()
	if last := provider.Requests()[2]; strings.Count(last.Body, "New messages arrived") != 1 || !last.Contains("wake up") {
		t.Errorf("the model got %s", last.Body)
	}
}
