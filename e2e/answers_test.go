//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"keyward/internal/testkit/model"
)

const formattedAnswer = "## Trip\n\nThree things, in **order**:\n\n" +
	"1. Book the [train](https://example.net/trains?day=2)\n2. Pack `adapter`\n\n" +
	"| City | Nights |\n|---|--:|\n| Lisbon | 3 |\n\n```sh\nkeyward files scout.adf\n```\n\n" +
	"<b>raw</b> ![pixel](https://example.net/p.png) 👩\u200d💻\n\nمی\u200cخواهم"

func TestAnAnswerIsFormattedAndALongQuestionKeepsItsSubjectInSight(t *testing.T) {
	me := newResident(t)
	server := model.Turns(t,
		model.Say(formattedAnswer),
		model.Use("fs_write", fmt.Sprintf(`{"content":%q,"path":"plans/lisbon.md"}`, strings.Repeat("One more line.\n", 300))),
		model.Say("It is not saved."),
	)
	scout := me.Create(t, me.file("Scout"), "provider:local:apiKey", "sk-test")
	must(t, scout.SetConfig("providers", fmt.Sprintf(`[{"id":"local","type":"openai-compatible","baseUrl":%q}]`, server.URL())))
	must(t, scout.SetModel("local", "small-1", nil))
	must(t, scout.SetMode("default"))

	w := me.launch()
	w.Clicks("Scout", "Chat")
	w.say("Plan it.")
	w.See("Image: pixel", "chat-formatted")
	must(t, expectEqual("the table", strings.Join(w.Texts(".markdown td"), "|"), "Lisbon|3"))
	must(t, expectEqual("markup from the answer", fmt.Sprintf("%q", w.Texts(".markdown :is(b, img, [href])")), "[]"))
	w.WaitForText("👩\u200d💻")
	w.WaitForText("می\u200cخواهم")
	w.Click("train")
	w.See("https://example.net/trains?day=2", "chat-link")
	w.Press("Escape")
	w.waitForNoDialog()

	w.Resize(900, 600)
	w.Type("Message", "Save it.")
	w.with("control", "Send", func(element) error { return nil }) // the first answer has ended
	w.Press("Return")
	w.See("It asks to use fs_write", "chat-long-question")
	var seen []string
	w.Eval(`return [...document.querySelectorAll('.approval-question code, .approval button')].filter((node) => {
		const box = node.getBoundingClientRect();
		return node.contains(document.elementFromPoint(box.left + 4, box.top + box.height / 2));
	}).map((node) => node.textContent)`, &seen)
	must(t,
		expectEqual("what is in sight", strings.Join(seen, "|"), "fs_write|plans/lisbon.md|Deny|Allow once|Allow for this conversation"))
	var focused string
	w.Eval(`return document.activeElement.tagName`, &focused)
	must(t, expectEqual("what has the keyboard", focused, "TEXTAREA"))
	w.Click("Deny")
	w.WaitForText("It is not saved.")
}
