package timers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
)

// plan is what one timer will do, and when.
type plan struct {
	rule
	due             time.Time
	wakes, runsCode bool
	// obstacle is a sentence that says why it does less than it asks for. If it does nothing, it waits and is not used up.
	obstacle string
}

func (p plan) fires() bool { return p.wakes || p.runsCode }

func scopesOf(timer adf.Timer) []string {
	scopes, _ := jsonv.Parse(timer.Scope) // then it has none
	return scopes.Strings()
}

func planOf(timer adf.Timer, settings *config.Settings, now time.Time) plan {
	r, err := stored(timer).compile()
	p := plan{rule: r, due: instant(timer.NextAt, now)}
	if err != nil {
		p.obstacle = "It cannot fire: " + err.Error() + "."
		return p
	}
	if r.Mode == Cron {
		p.due = r.calendar.inZone(p.due, instant(max(timer.LastFiredAt, timer.CreatedAt), now))
	}
	scopes := scopesOf(timer)
	forModel, forCode := slices.Contains(scopes, config.AgentScope), slices.Contains(scopes, config.SystemScope) && timer.Lambda != ""
	if !forModel && !forCode {
		p.obstacle = "It neither wakes the agent nor names any code."
	}
	if forCode {
		p.obstacle = codeObstacle(timer, settings)
		p.runsCode = p.obstacle == ""
	}
	if forModel {
		obstacle := modelObstacle(timer.Loop, settings)
		if p.wakes = obstacle == ""; !p.wakes {
			p.obstacle = obstacle
		}
	}
	return p
}

const switchedOff = "The agent is switched off."

func codeObstacle(timer adf.Timer, settings *config.Settings) string {
	switch {
	case settings.State == config.Off:
		return switchedOff
	case isShellScript(timer.Lambda):
		return "Keyward does not run a timer's shell script."
	case !settings.TimersReach(config.SystemScope):
		return "The agent's on_timer trigger does not let timers run code."
	default:
		return ""
	}
}

func isShellScript(lambda string) bool { return strings.HasSuffix(adf.LambdaFile(lambda), ".sh") }

func modelObstacle(loop string, settings *config.Settings) string {
	switch {
	case settings.State == config.Off:
		return switchedOff
	case settings.State == config.Suspended:
		return "The agent is suspended."
	case loop != "":
		return "It is for a side loop, which Keyward does not run."
	case !settings.TimersReach(config.AgentScope):
		return "The agent's on_timer trigger does not let timers wake it."
	case settings.Model.Provider.Text == "":
		return "The agent has no model to wake."
	default:
		return ""
	}
}

// trustedFrom is the time before which the clock must have been wrong at the timer's last firing, or be wrong now.
// A cron timer waits out a clock that is set back by less than two days, so that no time of day fires twice.
func (p plan) trustedFrom(timer adf.Timer, now time.Time) time.Time {
	switch {
	case p.Mode == Cron:
		return instant(max(timer.LastFiredAt, timer.CreatedAt), now).Add(-48 * time.Hour)
	case p.Mode == Interval && timer.LastFiredAt != 0:
		return instant(timer.LastFiredAt, now).Add(-lateness)
	case p.Mode == Interval && p.StartAt == 0:
		return instant(timer.CreatedAt, now).Add(-lateness)
	default:
		return time.Time{}
	}
}

// Quiet is the span in which an agent has nothing to do, in Unix milliseconds. It is zero if that is for ever.
type Quiet struct {
	From  int64 `json:"from,omitempty"`
	Until int64 `json:"until"`
}

// Next is when to look at the agent, and zero for never.
func (q Quiet) Next(now time.Time) time.Time {
	switch {
	case q.Until == 0:
		return time.Time{}
	case now.UnixMilli() < q.From:
		return now
	default:
		return instant(q.Until, now)
	}
}

func (q *Quiet) narrow(from, until time.Time) {
	if end := max(until.UnixMilli(), 1); q.Until == 0 || end < q.Until {
		q.Until = end
	}
	q.From = max(q.From, from.UnixMilli())
}

// QuietOf does no I/O. Whether the agent is approved, unlocked and the copy that fires is for the caller to check.
func QuietOf(settings *config.Settings, timers []adf.Timer, wakes []adf.Wake, now time.Time) (quiet Quiet) {
	for _, timer := range timers {
		if p := planOf(timer, settings, now); p.fires() {
			quiet.narrow(p.trustedFrom(timer, now), p.due)
		}
	}
	if wake := nextWake(settings, wakes); wake != nil {
		retry := instant(wake.NextAt, now)
		quiet.narrow(retry.Add(-longestWait), retry)
	}
	return quiet
}

// NextOf is when an approved agent has something to do in this copy, and zero for never or while it is locked.
func NextOf(state *custody.State, timers []adf.Timer, wakes []adf.Wake, now time.Time) time.Time {
	if len(timers)+len(wakes) == 0 || state.RequireRunnable() != nil {
		return time.Time{}
	}
	if !FileOf(state).Fires() {
		timers, wakes = nil, onlyMail(wakes)
	}
	return QuietOf(state.Settings(), timers, wakes, now).Next(now)
}

// Fire moves due timers on, and queues a wake for those that wake the model. Once the transaction is committed, no other
// process and no restart fires them again. It stops after one that has code, and returns it for the caller to run.
func Fire(agent *adf.Snapshot, work *adf.Work, now time.Time) (withCode *adf.Timer, _ error) {
	timers, wakes, err := work.Pending(agent.Schema)
	if err != nil {
		return nil, err
	}
	settings := agent.Settings()
	slices.SortStableFunc(timers, func(a, b adf.Timer) int { return cmp.Compare(a.NextAt, b.NextAt) })
	for _, timer := range timers {
		p := planOf(timer, settings, now)
		if !p.fires() {
			continue
		}
		settled, fires := p.settle(timer, now)
		if settled == timer {
			continue
		}
		if err := work.SettleTimer(agent.Schema, settled); err != nil {
			return nil, err
		}
		if !fires {
			continue
		}
		// A wake that is still owed stands for this firing too, or an outage would end in a burst.
		if p.wakes && !slices.ContainsFunc(wakes, func(wake adf.Wake) bool { return wake.Timer == timer.ID }) {
			wake := adf.Wake{Timer: timer.ID, Note: noteOf(timer), At: now.UnixMilli(), NextAt: now.UnixMilli()}
			if err := work.AddWake(wake); err != nil {
				return nil, err
			}
		}
		if p.runsCode {
			return &settled, nil
		}
	}
	return nil, nil
}

func (p plan) settle(timer adf.Timer, now time.Time) (_ adf.Timer, fires bool) {
	switch {
	case now.Before(p.trustedFrom(timer, now)):
		timer.CreatedAt, timer.LastFiredAt = min(timer.CreatedAt, now.UnixMilli()), min(timer.LastFiredAt, now.UnixMilli())
		return p.moveOn(timer, p.after(now, now)), false
	case now.Before(p.due):
		return timer, false
	case p.MaxRuns > 0 && timer.Runs >= p.MaxRuns, p.EndAt > 0 && now.Add(-lateness).UnixMilli() > p.EndAt:
		return p.moveOn(timer, time.Time{}), false
	}
	timer.Runs, timer.LastFiredAt = timer.Runs+1, now.UnixMilli()
	return p.moveOn(timer, p.after(p.due, now)), true
}

func (r rule) moveOn(timer adf.Timer, next time.Time) adf.Timer {
	timer.Expired = next.IsZero() || (r.MaxRuns > 0 && timer.Runs >= r.MaxRuns) || (r.EndAt > 0 && next.UnixMilli() > r.EndAt)
	if !timer.Expired {
		timer.NextAt = next.UnixMilli()
	}
	return timer
}
