//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	. "keyward/internal/bench/floor"
)

// screen is a virtual display whose pixels are in a file.
type screen struct {
	display string
	pixels  []byte
}

const screenWidth, bytesPerPixel = 1280, 4

func (w *workshop) openScreen() (s screen, closeScreen func()) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1280x800x24", "-fbdir", w.folder)
	number := bufio.NewReader(Must(server.StdoutPipe()))
	Check(server.Start())
	s.display = ":" + strings.TrimSpace(Must(number.ReadString('\n')))
	file := Must(os.Open(w.path("Xvfb_screen0")))
	mapped := Must(syscall.Mmap(int(file.Fd()), 0, int(Must(file.Stat()).Size()), syscall.PROT_READ, syscall.MAP_SHARED))
	// After the header comes a table of colours, 12 bytes each.
	s.pixels = mapped[binary.BigEndian.Uint32(mapped)+12*binary.BigEndian.Uint32(mapped[76:]):]
	return s, func() {
		Check(server.Process.Signal(syscall.SIGTERM))
		_ = server.Wait()
	}
}

// rowsWithText counts the lines of pixels near the window's left edge that have many shades, as only letters do.
func (s screen) rowsWithText() (rows int) {
	for y := 200; y < 600; y += 4 {
		var shades [256]byte
		for x := 60; x < 200; x++ {
			shades[s.pixels[(y*screenWidth+x)*bytesPerPixel]] = 1
		}
		if bytes.Count(shades[:], []byte{1}) > 8 {
			rows++
		}
	}
	return rows
}

func benchWindow(w *workshop) {
	const tags = "-tags=desktop,production,webkit2_41"
	Must(w.newFleet(1000).Sweep(context.Background()))
	s, closeScreen := w.openScreen()
	defer closeScreen()
	var running *exec.Cmd
	quit := func() {
		if running != nil {
			Check(syscall.Kill(-running.Process.Pid, syscall.SIGKILL))
			_ = running.Wait()
			time.Sleep(time.Second)
		}
	}
	defer quit()
	painting := func(program string) task {
		return func() func() {
			quit()
			require(s.rowsWithText() == 0, "start from an empty screen")
			running = w.command("dbus-run-session", "--", program)
			running.Env = append(running.Env, "DISPLAY="+s.display, "GDK_BACKEND=x11", "NO_AT_BRIDGE=1")
			running.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			return func() {
				Check(running.Start())
				for start := time.Now(); s.rowsWithText() < 15; time.Sleep(2 * time.Millisecond) {
					require(time.Since(start) < time.Minute, "see the window paint")
				}
			}
		}
	}
	compare("Window, until 1,000 agents are listed", 9, painting(w.build("keyward", tags)),
		painting(w.build("keyward/internal/bench/floor/window", tags)), "floor", 1.3)
}
