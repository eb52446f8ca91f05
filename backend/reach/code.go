package reach

import (
	"cmp"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/jsonv"
)

var wakeups = &group{Low, "Wakes up on %s", "event"}

func (s *survey) startup() {
	if s.config.Get("autostart").Truthy() {
		s.can("autostart", High, "Starts by itself when the app does")
	}
	if s.config.Get("autonomous").Truthy() {
		s.can("autonomous", Medium, "Keeps working without being asked")
	}
	for _, loop := range s.config.Get("loops").Items() {
		if switchedOn(loop) {
			s.add(idOf("loop", loop.Omit("goal")), func() Finding {
				return Found(Medium, "Runs a second line of work called %s", shown(loop.Get("name"))).
					withDetail(shown(loop.Get("goal")), labelled("Tools", loop.Get("tools").Strings()))
			})
		}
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
	for event, trigger := range s.config.Get("triggers").Members() {
		if !switchedOn(trigger) {
			continue
		}
		for _, target := range trigger.Get("targets").Items() {
			id, command, lambda := idOf("trigger:"+event, target.Pick("scope", "lambda", "command", "filter")), target.Get("command"), target.Get("lambda")
			switch {
			case command.Truthy():
				s.add(id, func() Finding {
					return Found(High, "Runs a shell command %s", occasion(event)).withDetail(shown(command), shown(lambda)).running(lambda)
				})
			case lambda.Truthy():
				s.add(id, func() Finding { return Found(Medium, "Runs %s %s", shown(lambda), occasion(event)).running(lambda) })
			case target.Get("scope").Str() == "system":
				s.add(id, func() Finding { return Found(Low, "May run code %s", occasion(event)) }).inGroup(wakeups, event+" (code)")
			default:
				s.add(id, func() Finding { return Found(Low, "Wakes up %s", occasion(event)) }).inGroup(wakeups, event)
			}
		}
	}
	for _, tap := range s.config.Get("umbilical_taps").Items() {
		s.add(idOf("tap", tap), func() Finding {
			return Found(Medium, "Runs %s on the runtime's events", shown(tap.Get("lambda"))).running(tap.Get("lambda"))
		})
	}
	for _, chain := range s.middleware() {
		for _, step := range chain.steps {
			s.add(idOf("middleware:"+chain.point, step), func() Finding {
				return Found(Medium, "Passes every %s through %s", chain.subject, shown(step.Get("lambda"))).running(step.Get("lambda"))
			})
		}
	}
}

type middlewareChain struct {
	point, subject string
	steps          []*jsonv.Value
}

func (s *survey) middleware() []middlewareChain {
	security := s.config.Get("security")
	return []middlewareChain{
		{"inbox", "incoming message", security.Get("middleware", "inbox").Items()},
		{"outbox", "outgoing message", security.Get("middleware", "outbox").Items()},
		{"fetch", "web request", security.Get("fetch_middleware").Items()},
	}
}

func (s *survey) timers() {
	for _, timer := range s.agent.Timers {
		lambda := jsonv.NewString(timer.Lambda)
		whole := jsonv.NewArray(jsonv.NewString(timer.Schedule), jsonv.NewString(timer.Scope), lambda, jsonv.NewString(timer.Payload))
		s.add(idOf("timer", whole), func() Finding {
			if timer.Lambda == "" {
				return Found(Low, "Wakes up on a timer").withDetail(describeSchedule(timer.Schedule), timer.Payload)
			}
			return Found(Medium, "Runs %s on a timer", timer.Lambda).withDetail(describeSchedule(timer.Schedule), timer.Payload).running(lambda)
		})
	}
}

func describeSchedule(schedule string) string {
	fields, _ := jsonv.Parse(schedule) // one that cannot be read has nothing to show
	var parts []string
	for key, value := range fields.Members() {
		parts = append(parts, key+" "+shown(value))
	}
	return labelled("Schedule", parts)
}

func codeVersion(file adf.CodeFile) string {
	return Digest([]byte(file.Path + "\x00" + Digest(file.Content)))
}

// CoversCode reports whether an approval is for this very content, with as much trust as it has now.
func (a Approved) CoversCode(file adf.CodeFile) bool {
	return slices.Contains(a.Capabilities, "authorized_code:"+codeVersion(file)) || (!file.Authorized && slices.Contains(a.Capabilities, "code:"+codeVersion(file)))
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
				return Found(High, "Has SQL that reaches its own settings or keys when %s is written", trigger.Table).withDetail(trigger.SQL)
			default:
				return Found(Low, "Has SQL that runs when %s is written", trigger.Table).withDetail(trigger.SQL)
			}
		})
	}
}
