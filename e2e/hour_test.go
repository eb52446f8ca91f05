//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
	"keyward/internal/testkit/sshd"
)

const shopKey, sharePassword = "sk-proj-CANARY7rT2mVb9LcW4nZk8Hd", "plum harbor lantern forty"

// A newcomer has a project with a .env file, a server, and no profile yet.
type newcomer struct {
	*keyboard
	office *sshd.Server
	model  *model.Server
}

func TestTheFirstHourByKeyboard(t *testing.T) {
	if testkit.Stressed(0, 1) == 0 {
		t.Skip("it presses every key, and `make stress` has the time")
	}
	t.Parallel()
	me := newcomer{
		office: sshd.Start(t), model: model.Turns(t, model.Use("workspace_read", `{"path":"sum.py"}`), model.Say("It subtracts.")),
	}
	if output, err := exec.Command("go", "build", "-o", me.program(), "keyward/cmd/keyward").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	me.keyboard = atAKeyboard(t, Options{Env: []string{"PATH=" + me.office.Path}})
	must(t, errors.Join(
		os.Mkdir(me.file("shop"), 0o700), os.Mkdir(me.file("usb"), 0o700),
		os.WriteFile(me.file("shop/.env"), []byte("OPENAI_API_KEY="+shopKey+"\nPORT=3000\n"), 0o600),
		os.WriteFile(me.file("shop/sum.py"), []byte("def add(a, b):\n    return a - b\n"), 0o600),
	))

	me.use("Continue")
	var phrase string
	me.within(7, "writing down the phrase", func() { phrase = me.writeDownPhrase() })
	me.importKeys()
	me.runInTheSandbox()
	me.buildAnAgent()
	me.giveItTheCheckout()
	me.deploy()
	sent := me.share()
	archive := me.backUp()
	me.Close()

	claimByKeyboard(t, sent)
	restoreByKeyboard(t, archive, phrase)
}

func atAKeyboard(t *testing.T, options Options) *keyboard {
	w := NewDesktop(t).Launch(options)
	w.Resize(900, 600)
	return &keyboard{Window: w}
}

func (n newcomer) file(name string) string { return filepath.Join(n.Home, name) }

// program is the command line, for the server and for the newcomer's terminal.
func (n newcomer) program() string { return filepath.Join(n.office.Home, "bin", "keyward") }

func (n newcomer) writeDownPhrase() string {
	n.WaitForText("Paper is best")
	n.use("Continue", "Show words")
	n.WaitForText("Hide words")
	words := n.Texts("dialog .words li")
	n.use("I wrote them down")
	n.WaitForText("Check your copy")
	for _, label := range n.Texts(".word-checks label") {
		var position int
		testkit.Must(fmt.Sscanf(label, "Word %d", &position))
		n.fill(label, words[position-1])
	}
	n.submit("Finish")
	n.waitForNoDialog()
	return strings.Join(words, " ")
}

func (n newcomer) importKeys() {
	n.use("Import a .env…")
	n.ChooseFile("Import", n.file("shop/.env"))
	n.fill("Name", "My shop")
	n.Screenshot("hour-keys-need-an-agent")
	n.submit("Create")
	n.reach("control", "Tie OPENAI_API_KEY to api.openai.com")
	n.Press("space")
	n.use("Import 2 secrets", "Done")
	n.See("Tied to api.openai.com", "hour-keys")
}

func (n newcomer) runInTheSandbox() {
	n.use("Run a program with them…")
	n.fill("Your command", "ls && echo $OPENAI_API_KEY")
	n.use("Copy the sandboxed command")
	n.Screenshot("hour-run")
	n.WaitForClipboard("keyward exec '" + n.file("Agents/My shop.adf") + "' --all --sandbox . -- sh -c 'ls && echo $OPENAI_API_KEY'")
	terminal := n.Command("sh", "-c", n.Clipboard())
	terminal.Dir, terminal.Env = n.file("shop"), append(terminal.Env, "PATH="+filepath.Dir(n.program())+":"+os.Getenv("PATH"))
	if output, err := terminal.CombinedOutput(); err != nil || !strings.Contains(string(output), "sk-proj-keyward") {
		n.t.Errorf("the copied command gave %v: %s", err, output)
	}
	n.Press("Escape")
	n.waitForFocus("Run a program with them…")
}

func (n newcomer) buildAnAgent() {
	n.use("New agent")
	n.fill("Name", "Scout")
	n.submit("Create")
	n.use("Write instructions…")
	n.waitForEditorFocus(true)
	n.run("xdotool", "type", "You review the shop's code.")
	n.waitForEditor("You review the shop's code.") // the words that a new agent comes with give way
	n.use("Save")
	n.waitForNoDialog()
	n.use("Choose a model…", "Add a provider…")
	n.pick("OpenAI-compatible")
	n.fill("Address", n.model.URL())
	n.fill("Default model", "small-1")
	n.use("Add", "Save")
	n.waitForNoDialog()
	n.Screenshot("hour-built")
}

func (n newcomer) giveItTheCheckout() {
	n.pick("Permissions")
	n.use("Give it a folder…")
	n.fill("Folder", "~/shop")
	n.submit("Save")
	n.See("has a shell", "hour-workspace")
	n.pick("Chat")
	n.fill("Message", "What does sum.py do?")
	n.submit("Send")
	n.WaitForText("It subtracts.")
	if read := n.model.Requests()[1].Last().Results[0].Content; !strings.Contains(read, "a - b") {
		n.t.Errorf("the agent read %q", read)
	}
}

func (n newcomer) deploy() {
	n.within(1, "seeing who can open it", func() {
		n.pick("Identity")
		n.See("Who can open this?", "hour-identity")
	})
	n.use("Push to…")
	n.fill("Place", sshd.Host+":Scout.adf")
	n.submit("Push")
	n.WaitForText("Up to date")
	n.ScrollTo("Places")
	n.See("add the server as a holder", "hour-pushed")
	const instructions = `SELECT config_json ->> 'instructions' FROM adf_config`
	there := testkit.Query(n.t, filepath.Join(n.office.Home, "Scout.adf"), instructions)
	must(n.t, expectEqual("the server's copy", there, "You review the shop's code."))
}

func (n newcomer) share() (sent string) {
	sent = n.file("for a friend.adf")
	n.fill("Search", "shop")
	n.Press("Return")
	n.WaitForText("My shop.adf")
	n.use("Share a copy…")
	n.fill("Password for the copy", sharePassword)
	n.submit("Continue")
	n.use("Save the copy…")
	n.ChooseFile("Save the copy", sent)
	n.use("Done")
	return sent
}

func (n newcomer) backUp() (archive string) {
	n.use("Settings")
	n.pick("Backup")
	n.use("Back up now…")
	n.ChooseFile("Choose a folder", n.file("usb"))
	n.See("Backed up 2 agents", "hour-backup")
	return testkit.Must(filepath.Glob(n.file("usb/*")))[0]
}

func claimByKeyboard(t *testing.T, sent string) {
	friend := atAKeyboard(t, Options{Args: []string{sent}})
	friend.use("Continue", "Later")
	friend.WaitForText("Someone else’s agent")
	friend.within(3, "claiming", func() {
		friend.use("Continue")
		friend.fill("Share password", sharePassword)
		friend.submit("Claim & Open")
	})
	friend.WaitForText("The agent is now yours")
	friend.revealTheKey()
	friend.Close()
}

func restoreByKeyboard(t *testing.T, archive, phrase string) {
	next := atAKeyboard(t, Options{})
	next.pick("Restore a backup")
	next.use("Continue", "Choose a file…")
	next.ChooseFile("Choose a backup", archive)
	next.fill("Recovery phrase", phrase)
	next.use("Check it", "Restore")
	next.See("Restored 2 agents", "hour-restored")
	next.use("Done")
	next.WaitForText("Scout")
	next.fill("Search", "shop")
	next.Press("Return")
	next.revealTheKey()
}

func (k *keyboard) revealTheKey() {
	k.pick("Secrets")
	k.use("Reveal OPENAI_API_KEY")
	k.WaitForText(shopKey)
}
