package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/checkout"
	"keyward/internal/testkit/model"
)

func TestChatShowsADiffAndACommandsOutput(t *testing.T) {
	t.Parallel()
	checkout.NeedSandbox(t)
	h, folder := newHost(t), checkout.New(t)
	h.agentWithModel("scout.adf", model.New(t, checkout.Mender()))
	h.run("", "workspace", "add", "scout.adf", folder)
	h.run("", "permit", "mode", "scout.adf", "approve_edits")
	chat := h.command("chat", "scout.adf")
	chat.Stdin, chat.SysProcAttr = strings.NewReader("Mend it."), &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	terminal := Must(pty.StartWithAttrs(chat, nil, chat.SysProcAttr))
	defer terminal.Close()
	var screen string
	for piece, answered := make([]byte, 4096), 0; ; {
		n, err := terminal.Read(piece)
		if screen += strings.ReplaceAll(string(piece[:n]), "\r", ""); err != nil {
			break
		}
		if strings.Count(screen, "[N]o") > answered {
			answered += Must(terminal.WriteString("y\n")) / 2
		}
	}
	OK(t, chat.Wait())
	const diff = "  | -  echo $(($1 - $2))\n  | +  echo $(($1 + $2))\n"
	for _, want := range []string{"  > FAIL: sum\n", diff, "in the sandbox", checkout.Done} {
		if !strings.Contains(screen, want) {
			t.Errorf("%q is not in\n%s", want, screen)
		}
	}
	checkout.Mended(t, folder)
}

func TestANativeCommandDoesNotOutliveAKilledKeyward(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.run("", "new", "scout.adf")
	h.run("", "workspace", "add", "scout.adf", t.TempDir(), "--native", "--shell")
	output, theirs, err := os.Pipe()
	OK(t, err)
	defer output.Close()
	killed := h.command("workspace", "exec", "scout.adf", "--", "sh", "-c", "sleep 120 & sleep 0.3; echo started; wait")
	killed.Stdout = theirs
	OK(t, killed.Start())
	OK(t, theirs.Close())
	Must(bufio.NewReader(output).ReadString('\n'))
	OK(t, killed.Process.Kill())
	_ = killed.Wait()
	OK(t, output.SetReadDeadline(time.Now().Add(time.Minute)))
	Must(io.ReadAll(output)) // it ends once no process holds it
}
