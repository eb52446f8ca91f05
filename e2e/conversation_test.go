//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"keyward/internal/testkit/model"
)

func (w *Window) expectSaid(want ...string) {
	w.t.Helper()
	eventually(w.t, func() error {
		return expectEqual("the owner's messages", strings.Join(w.Texts(".said-owner"), "|"), strings.Join(want, "|"))
	})
}

func TestATurnWithoutAWholeAnswerSaysSoAndKeepsItsMark(t *testing.T) {
	me := newResident(t)
	server := model.Turns(t,
		model.Turn{Text: "Deleting", Stall: true},
		model.Turn{Status: http.StatusUnauthorized},
		model.Turn{Calls: []model.Call{
			{Name: "sys_code", Arguments: `{"code":"await adf.fs_write({path: 'a', content: ''}); throw 1"}`},
			{Name: "fs_read", Arguments: `{}`},
		}},
		model.Turn{Text: "It is half past", Truncated: true, InputTokens: 1200, OutputTokens: 19},
		model.Turn{},
		model.Turn{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"40"}}},
	)
	made := withModel(t, me.Person, me.file("Scout"), server)
	must(t, made.SetCaps(0, 500_000))
	w := me.launch()
	w.Clicks("Scout", "Chat")
	w.say("Delete it all.")
	w.WaitForText("Deleting")
	w.Click("Stop")
	w.WaitForText("Stopped.")
	w.say("What time is it?")
	w.Click("Send again")
	w.WaitForText("The answer was cut off")
	w.expectSaid("Delete it all.", "What time is it?")
	must(t, expectEqual("the last message that the model got", server.Requests()[2].Last().Text, "What time is it?"))
	must(t, expectEqual("the calls' marks", strings.Join(w.Texts(".step .badge"), "|"), "Error|Not done"))
	w.WaitForText("1,234 for the last answer")
	w.Click("Permissions")
	w.ScrollTo("Spending")
	w.See("1,234 tokens used by the last one", "permissions-spending")
	w.Click("Chat")
	w.say("Say something.")
	w.WaitForText("The model gave an empty answer.")

	w.Close()
	w = me.launch()
	w.Clicks("Scout", "Chat")
	w.See("of 500,000 today", "chat-endings")
	must(t, expectEqual("the marks after a restart", strings.Join(w.Texts(".said-ending"), "|"),
		"Stopped.|The answer was cut off at the model's limit, model.max_tokens.|The model gave an empty answer."))
	w.Click("Send again")
	w.See("Trying again in", "chat-waiting")
	w.Click("Stop")
	w.WaitForNoText("Trying again in")
	w.expectSaid("Delete it all.", "What time is it?", "Say something.")
}

func TestTheComposerLosesNothingAndTheChatFollowsOnlyFromItsEnd(t *testing.T) {
	me := newResident(t)
	long, release := strings.Repeat("A line of the answer.\n\n", 60), make(chan struct{})
	server := model.New(t, func(request model.Request) model.Turn {
		switch request.Index {
		case 0:
			return model.Say(long + "The **first** end.")
		case 1, 4, 6:
			return model.Turn{Status: http.StatusBadRequest, Error: "prompt is too long: 9000 tokens > 8192 maximum"}
		case 2, 5:
			return model.Say("They asked for two lines.")
		}
		select {
		case <-release:
		case <-t.Context().Done():
		}
		return model.Say(long + "The second end.")
	})
	withModel(t, me.Person, me.file("Scout"), server)
	w := me.launch()
	w.Clicks("Scout", "Chat")
	expectAtEnd := func(want bool) {
		t.Helper()
		eventually(t, func() error {
			var atEnd bool
			w.Eval(`const log = document.querySelector('.chat-log'); return log.scrollHeight - log.scrollTop - log.clientHeight < 2`,
				&atEnd)
			return expectEqual("at the end", fmt.Sprint(atEnd), fmt.Sprint(want))
		})
	}

	tooLong := strings.Repeat(strings.Repeat("word ", 20)+"\n", 3100)
	w.Paste("Message", tooLong)
	w.Click("Send")
	w.See("the limit is 300 KiB", "chat-too-long")
	w.Clicks("Secrets", "Chat")
	if w.Value("Message") != tooLong {
		t.Error("the message was lost")
	}

	w.Type("Message", "one")
	// As WebKit reports the Enter that picks a word in an input method.
	w.Eval(`document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', keyCode: 229, bubbles: true}))`, nil)
	w.Press("shift+Return", "2", "Return")
	w.expectSaid("one\n2")
	w.WaitForText("The first end.")
	expectAtEnd(true)
	w.WaitForNoText("Stop")
	w.Click("Copy this answer")
	w.WaitForClipboard(long + "The **first** end.")

	w.Paste("Message", "More,\nand more,\nand more")
	w.Press("period")
	w.WaitForValue("Message", "More,\nand more,\nand more.")
	expectAtEnd(true)
	w.Click("Send")
	w.See("The earlier conversation was summarised", "chat-summarised")
	w.Eval(`document.querySelector('.chat-log').scrollTop = 0`, nil)
	w.WaitForText("Latest")
	close(release)
	w.WaitForText("The second end.")
	expectAtEnd(false)
	w.Screenshot("chat-scrolled")
	w.Click("Latest")
	expectAtEnd(true)
	w.Click("The earlier conversation was summarised")
	w.See("They asked for two lines.", "chat-summary")

	w.say("Too much for this model.")
	w.Click("Edit the message")
	w.WaitForValue("Message", "Too much for this model.")
	must(t, expectEqual("the focused messages", fmt.Sprint(len(w.Texts(".composer textarea:focus"))), "1"))
	w.Screenshot("chat-overflow")
}
