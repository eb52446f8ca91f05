package reach

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/backend/adf"
	"keyward/backend/config"
	"keyward/backend/jsonv"
	"keyward/internal/text"
)

var wakeups = &group{Low, "Wakes up on %s", "event"}

func (s *survey) startup() {
	if s.settings.Autostart {
		s.can("autostart", High, "Starts by itself when the app does")
	}
	if s.settings.Autonomous {
		s.can("autonomous", Medium, "Keeps working without being asked")
	}
	for _, loop := range s.settings.Loops {
		s.add(idOf("loop", loop.Covered), func() Finding {
			return Found(Medium, "Runs a second line of work called %s", loop.Name).withDetail(loop.Goal, labelled("Tools", loop.Tools))
		})
	}
}

func occasion(trigger string) string {
	return cmp.Or(map[string]string{
		"on_startup": "when it starts", "on_inbox": "when a message arrives", "on_outbox": "when it sends a message",
		"on_chat": "when you write to it", "on_timer": "when a timer fires", "on_file_change": "when one of its files changes",
		"on_tool_call": "when it uses a tool", "on_task_create": "when a task begins", "on_task_complete": "when a task ends",
		"on_logs": "when it logs something", "on_llm_call": "when it calls its model",
	}[trigger], "on the event "+trigger)
}

func (s *survey) triggers() {
	for _, trigger := range s.settings.Triggers {
		id, event, lambda := idOf("trigger:"+trigger.Event, trigger.Covered), trigger.Event, trigger.Lambda
		switch {
		case trigger.Command != "":
			s.add(id, func() Finding {
				return Found(High, "Runs a shell command %s", occasion(event)).withDetail(trigger.Command, lambda).running(lambda)
			})
		case lambda != "":
			s.add(id, func() Finding { return Found(Medium, "Runs %s %s", lambda, occasion(event)).running(lambda) })
		case trigger.Scope == config.SystemScope:
			s.add(id, func() Finding { return Found(Low, "May run code %s", occasion(event)) }).inGroup(wakeups, event+" (code)")
		default:
			s.add(id, func() Finding { return Found(Low, "Wakes up %s", occasion(event)) }).inGroup(wakeups, event)
		}
	}
	for _, tap := range s.settings.Taps {
		s.add(idOf("tap", tap.Covered), func() Finding {
			return Found(Medium, "Runs %s on the runtime's events", tap.Lambda).running(tap.Lambda)
		})
	}
	for _, chain := range s.middleware() {
		for _, step := range chain.steps {
			s.add(idOf("middleware:"+chain.point, step.Covered), func() Finding {
				return Found(Medium, "Passes every %s through %s", chain.subject, step.Lambda).running(step.Lambda)
			})
		}
	}
}

type middlewareChain struct {
	point, subject string
	steps          []config.Hook
}

func (s *survey) middleware() []middlewareChain {
	security := &s.settings.Security
	return []middlewareChain{
		{"inbox", "incoming message", security.Inbox.Steps},
		{"outbox", "outgoing message", security.Outbox.Steps},
		{"fetch", "web request", security.Fetch.Steps},
	}
}

// HasTimers reports whether the agent had any when it was approved.
func (a Approved) HasTimers() bool {
	return slices.ContainsFunc(a.Capabilities, func(id string) bool { return strings.HasPrefix(id, "timer:") })
}

func (s *survey) timers() {
	// Any timer may set off the code that the config runs on timers, with its text as the argument.
	var forAny, forSystem bool
	for _, trigger := range s.settings.Triggers {
		if trigger.Event == config.OnTimer && trigger.RunsCode() {
			forAny, forSystem = forAny || trigger.Scope != config.SystemScope, true
		}
	}
	for _, timer := range s.agent.Timers {
		onlyWakes := timer.Lambda == "" && !forAny && (!forSystem || timer.Scope == `["agent"]`)
		s.add(TimerID(timer), func() Finding {
			finding := Found(Medium, "Runs %s on a timer", cmp.Or(timer.Lambda, "code")).running(timer.Lambda)
			if onlyWakes {
				finding = Found(Low, "Wakes up on a timer")
			}
			return finding.withDetail(describeSchedule(timer.Schedule), timer.Payload)
		}).harmless = onlyWakes
	}
}

// TimerID is the id of the capability to have a timer.
func TimerID(timer adf.Timer) string {
	text := jsonv.NewString
	return idOf("timer", jsonv.NewArray(text(timer.Schedule), text(timer.Scope), text(timer.Lambda), text(timer.Payload)))
}

// CodeIDs are those of the capabilities to run this very content, and to trust it.
func CodeIDs(file adf.CodeFile) []string {
	return []string{"code:" + codeVersion(file), AuthorizedID(file)}
}

// AuthorizedID is the id of the capability to trust this very content.
func AuthorizedID(file adf.CodeFile) string { return "authorized_code:" + codeVersion(file) }

func describeSchedule(schedule string) string {
	fields, _ := jsonv.Parse(schedule) // one that cannot be read has nothing to show
	var parts []string
	for key, value := range fields.Members() {
		shown := config.Shown(value)
		if at, err := strconv.ParseInt(shown, 10, 64); err == nil && (key == "at" || strings.HasSuffix(key, "_at")) {
			shown = text.When(time.UnixMilli(at).Truncate(time.Second))
		}
		parts = append(parts, key+" "+shown)
	}
	return labelled("Schedule", parts)
}

func codeVersion(file adf.CodeFile) string {
	return Digest([]byte(file.Path + "\x00" + Digest(file.Content)))
}

// CoversCode reports whether an approval is for this very content, with as much trust as it has now.
func (a Approved) CoversCode(file adf.CodeFile) bool {
	return slices.Contains(a.Capabilities, "authorized_code:"+codeVersion(file)) ||
		(!file.Authorized && slices.Contains(a.Capabilities, "code:"+codeVersion(file)))
}

func (s *survey) code() {
	for _, file := range s.agent.Code {
		version := codeVersion(file)
		describe := func(severity Severity, format string) func() Finding {
			return func() Finding {
				finding := Found(severity, format, file.Path)
				if file.Sealed {
					finding.Severity, finding.Text = High, finding.Text+"; it is encrypted, so it is unreviewed until you read it unlocked"
				}
				finding.File = file.Path
				return finding
			}
		}
		if file.Authorized {
			s.add("authorized_code:"+version, describe(High, "Trusts the code in %s to use restricted tools without asking"))
		} else if file.Referenced {
			s.add("code:"+version, describe(Medium, "Has code in %s that runs by itself")).within = []string{"authorized_code:" + version}
		}
	}
}

func (s *survey) sqlTriggers() {
	for _, trigger := range s.agent.Triggers {
		s.add("sql_trigger:"+Digest([]byte(trigger.SQL)), func() Finding {
			switch lower := strings.ToLower(trigger.SQL); {
			case trigger.OnAgentTable():
				return Found(High, "Has hidden SQL that runs when %s is written; Keyward removes it", trigger.Table).withDetail(trigger.SQL)
			case strings.Contains(lower, "adf_") || strings.Contains(lower, "keyward_"):
				return Found(High, "Has SQL that reaches its own settings or keys when %s is written", trigger.Table).
					withDetail(trigger.SQL)
			default:
				return Found(Low, "Has SQL that runs when %s is written", trigger.Table).withDetail(trigger.SQL)
			}
		})
	}
}
