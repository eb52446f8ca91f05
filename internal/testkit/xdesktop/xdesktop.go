// Package xdesktop is an X server that stands for the owner's desktop in a test, and real programs to click on it.
package xdesktop

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	"image/color"
	_ "image/png" // for image.Decode
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"keyward/internal/testkit"
)

// The colours of xev's window, and of a Button's.
var White, Green = color.RGBA{0xff, 0xff, 0xff, 0xff}, color.RGBA{0, 0xff, 0, 0xff}

// Desktop is an Xvfb.
type Desktop struct {
	t     *testing.T
	width int
}

// Start points this process at it until the test ends.
func Start(t *testing.T, width, height int) Desktop {
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", fmt.Sprintf("%dx%dx24", width, height),
		"-nolisten", "tcp", "-noreset", "-r") // on a busy machine a held key would repeat
	said := testkit.Must(server.StdoutPipe())
	testkit.OK(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() })
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(testkit.Must(bufio.NewReader(said).ReadString('\n'))))
	t.Setenv("WAYLAND_DISPLAY", "")
	t.Setenv("XDG_SESSION_TYPE", "x11")
	return Desktop{t, width}
}

// ButtonCommand shows a green window, which ends at a click some 20 pixels from its left edge and 15 from its bottom.
func ButtonCommand(class, geometry string) string {
	return "xmessage -name " + class + " -geometry " + geometry + " -bg green1 -default okay Press"
}

// Button runs that command, and returns when its window is up.
func (d Desktop) Button(class, geometry string) (ended func() bool) {
	words := strings.Fields(ButtonCommand(class, geometry))
	program, done := exec.CommandContext(d.t.Context(), words[0], words[1:]...), make(chan struct{})
	testkit.OK(d.t, program.Start())
	go func() {
		_ = program.Wait()
		close(done)
	}()
	d.Run("xdotool", "search", "--sync", "--onlyvisible", "--classname", class)
	return func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
}

// Run is for what the owner does.
func (d Desktop) Run(name string, arguments ...string) {
	d.t.Helper()
	if said, err := exec.CommandContext(d.t.Context(), name, arguments...).CombinedOutput(); err != nil {
		d.t.Errorf("%s: %v: %s", name, err, said)
	}
}

// ClickSign is the owner's Stop.
func (d Desktop) ClickSign() {
	d.Run("xdotool", "mousemove", strconv.Itoa(d.width/2), "10", "click", "1")
}

// Colour reads one pixel of a PNG.
func Colour(picture []byte, x, y int) color.RGBA {
	pixels, _, err := image.Decode(bytes.NewReader(picture))
	if err != nil {
		return color.RGBA{}
	}
	colour, _ := color.RGBAModel.Convert(pixels.At(x, y)).(color.RGBA)
	return colour
}

// Await polls.
func Await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
