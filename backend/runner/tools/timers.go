package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
	"keyward/backend/timers"
	"keyward/internal/alarm"
	"keyward/internal/text"
)

func timerTools() []Tool {
	set := editing(setTimer, Tool{
		Name: "sys_set_timer", Class: gate.Change,
		Description: "Set a timer that wakes you later, or runs code. sys_list_timers tells the time. Timers fire only while Keyward runs.",
		Schema: object(properties{
			"schedule": object(properties{
				"type": oneOf("", timers.Once, "delay", timers.Interval, timers.Cron), "at": aNumber("For once: Unix milliseconds"),
				"delay_ms": aNumber("For delay"), "every_ms": aNumber("For interval: 5000 or more"),
				"cron":     aString("For cron: five fields, in local time"),
				"start_at": aNumber("For interval: Unix milliseconds"), "end_at": aNumber("Unix milliseconds"), "max_runs": aNumber(""),
			}, "type"),
			"scope":   {Type: "array", Items: oneOf("", "agent", "system"), Description: "agent wakes you; system runs the lambda"},
			"payload": aString("A note that you get when it fires"), "lambda": aString("path/file.ts:function"),
			"locked": {Type: "boolean", Description: "Only your owner may delete it"},
		}, "schedule", "scope"),
	})
	rehearse := set.Effect
	set.Effect = func(c *Call) error {
		c.Args = withDelayResolved(c.Args)
		return rehearse(c)
	}
	return []Tool{set, {
		Name: "sys_list_timers", Class: gate.Read, Run: listTimers, Description: "List your timers, and tell the time.",
		Schema: object(properties{"include_expired": {Type: "boolean"}}),
	}, editing(deleteTimer, Tool{
		Name: "sys_delete_timer", Class: gate.Change, Description: "Delete a timer.", Schema: object(properties{"id": aNumber("")}, "id"),
	})}
}

// withDelayResolved fixes a delay's end once, so that the timer that is stored is the one that was rehearsed and approved.
func withDelayResolved(args *jsonv.Value) *jsonv.Value {
	schedule := args.Get("schedule")
	delay := timers.Whole(schedule.Get("delay_ms"))
	if schedule.Get("type").Str() != "delay" || delay <= 0 {
		return args
	}
	return args.Omit().Set("schedule", schedule.Omit().Set("at", jsonv.NewInt(int(time.Now().UnixMilli()+delay))))
}

func setTimer(c *Call, e *custody.Edit) (string, error) {
	fields, now := c.Args.Get("schedule"), alarm.Now()
	request := timers.Request{
		Schedule: timers.ScheduleOf(fields.Get("type").Str(), fields), Scopes: c.Args.Get("scope").Strings(),
		Note: c.text("payload"), Lambda: c.text("lambda"), Locked: c.Args.Get("locked").Truthy(),
	}
	schedule := &request.Schedule
	if schedule.Mode == "delay" {
		if timers.Whole(fields.Get("delay_ms")) <= 0 {
			return "", invalid("A delay needs a delay_ms above 0.")
		}
		// The owner may take longer to agree than the delay lasts.
		schedule.Mode, now = timers.Once, time.UnixMilli(min(now.UnixMilli(), schedule.At)).In(now.Location())
	}
	entry, err := request.Put(e, now)
	switch {
	case err != nil:
		return "", asInput(err)
	case entry.Next == nil:
		return fmt.Sprintf("Timer %d is set, but does not fire for now. %s",
			entry.ID, cmp.Or(entry.Obstacle, "Your timers are paused.")), nil
	default:
		first := entry.Next.In(now.Location())
		return fmt.Sprintf("Timer %d is set. %s. It first fires on %s (UTC%s).",
			entry.ID, entry.Words, text.When(first), first.Format("-07:00")), nil
	}
}

// listTimers gives code the bare list, as ADF Studio does. A model has no other way to know the time.
func listTimers(_ context.Context, c *Call) (string, error) {
	rows := []timers.Row{}
	err := c.view(func(reader *adf.Reader) error {
		active, _, err := reader.Pending(c.State.Schema)
		var expired []adf.Timer
		if err == nil && c.Args.Get("include_expired").Truthy() {
			expired, err = reader.ExpiredTimers(c.State.Schema)
		}
		for _, timer := range slices.Concat(active, expired) {
			rows = append(rows, timers.RowOf(timer))
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if now := alarm.Now(); c.Caller == gate.Model {
		return encode(map[string]any{"now": now.Format("Monday " + time.RFC3339), "now_ms": now.UnixMilli(), "timers": rows})
	}
	return encode(rows)
}

func deleteTimer(c *Call, e *custody.Edit) (string, error) {
	id := timers.Whole(c.Args.Get("id"))
	if slices.ContainsFunc(e.Timers, func(timer adf.Timer) bool { return timer.ID == id && timer.Locked }) {
		c.Concerns = append(c.Concerns, fmt.Sprintf("Timer %d is locked.", id))
	}
	return "OK", timers.Delete(e, id)
}
