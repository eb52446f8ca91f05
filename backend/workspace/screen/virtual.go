package screen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"image"
	"io"
	"math"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/internal/durable"
)

// A virtual screen's program is a shell, which reads its orders from Keyward. Whatever runs beside it could answer in its place,
// so each answer has a length that is known beforehand, and is taken only as pixels or as text to show. No X11 is spoken to it.
const (
	scratch    = "/tmp/.screen"
	frameBytes = Width * Height * bytesPerPixel
	// An order is answered with three digits of its status, and then the start of its output, padded with NULs.
	statusBytes, saidBytes = 3, 2000
	// patience is how long an answer may take.
	patience = 30 * time.Second

	lacksServer, lacksInput = 101, 102
)

// startServer waits for the display's number, which Xvfb writes once it takes clients.
const startServer = `command -v Xvfb >/dev/null || exit %d
command -v xdotool >/dev/null || exit %d
mkdir -p /tmp/.X11-unix && mkfifo %[3]s/ready || exit
Xvfb :0 -screen 0 %dx%dx24 -fbdir %[3]s -nolisten tcp -noreset -displayfd 3 3>%[3]s/ready >%[3]s/server 2>&1 &
read -r number <%[3]s/ready || { cat %[3]s/server; exit 1; }`

// Virtual is an Xvfb in the sandbox, with the programs that were started on it.
type Virtual struct {
	process *confine.Process
	stop    context.CancelFunc
	// removeFolder is for the empty one of a screen that was given none.
	removeFolder func()

	// mu is held from an order to the end of its answer.
	mu      sync.Mutex
	orders  *io.PipeWriter
	answers *io.PipeReader
	last    Picture
	seed    maphash.Seed
	digest  uint64
}

// StartVirtual takes a granted folder, if there is one, and makes it read-only: the screen's programs outlive the turn whose
// changes the owner reviews. ctx bounds only the start.
func StartVirtual(ctx context.Context, spec confine.Spec) (_ *Virtual, err error) {
	if runtime.GOOS != "linux" {
		return nil, fault.New(fault.Refused, "a virtual screen is an X server in Linux's sandbox, and this computer does not run Linux")
	}
	v := &Virtual{seed: maphash.MakeSeed(), removeFolder: func() {}}
	if spec.Granted = spec.Folder != ""; !spec.Granted {
		if spec.Folder, v.removeFolder, err = durable.Scratch(); err != nil {
			return nil, fault.New(fault.Failed, "cannot make a folder for the screen: %w", err)
		}
	}
	spec.Stdin, v.orders = io.Pipe()
	v.answers, spec.Stdout = io.Pipe()
	spec.Command, spec.ReadOnly = []string{"/bin/sh"}, true
	spec.Environment = append([]string{"DISPLAY=:0"}, spec.Environment...)
	spec.Limits.Output = math.MaxInt64 // only what was asked for is read

	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	v.stop = func() {
		stop()
		_, _ = v.orders.Close(), v.answers.Close()
	}
	defer context.AfterFunc(ctx, v.stop)()
	if v.process, err = confine.Start(life, spec); err != nil {
		v.stop()
		v.removeFolder()
		return nil, err
	}
	go func() {
		<-v.process.Done()
		v.stop()
	}()
	if err := v.startServer(); err != nil {
		v.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return v, nil
}

func (v *Virtual) startServer() error {
	switch status, said, err := v.run(fmt.Sprintf(startServer, lacksServer, lacksInput, scratch, Width, Height)); {
	case err != nil:
		return err
	case status == lacksServer:
		return notInstalled("Xvfb", "xvfb")
	case status == lacksInput:
		return notInstalled("xdotool", "xdotool")
	case status != 0:
		return fault.New(fault.Failed, "the virtual screen did not start: %.300q", said)
	}
	return nil
}

// ask ends the screen unless it gets the whole answer, since the next could not be told from the rest of this one.
func (v *Virtual) ask(order string, length int) ([]byte, error) {
	late := time.AfterFunc(patience, v.stop)
	defer late.Stop()
	answer := make([]byte, length)
	_, err := io.WriteString(v.orders, order+"\n")
	if err == nil {
		_, err = io.ReadFull(v.answers, answer)
	}
	if err == nil {
		return answer, nil
	}
	v.stop()
	const hint = "Its programs have ended with it. The next action starts an empty one."
	if _, cause := v.process.Wait(); cause != nil && !errors.Is(cause, context.Canceled) {
		return nil, fault.New(fault.Failed, "the virtual screen has ended: %w", cause).WithHint(hint)
	}
	return nil, fault.New(fault.Failed, "the virtual screen has ended, or did not answer").WithHint(hint)
}

func (v *Virtual) run(script string) (status int, said string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	const order = "mkdir -p %[1]s; (%[2]s\n) </dev/null >%[1]s/said 2>&1; printf %%03d $?; cat %[1]s/said /dev/zero | head -c %[3]d"
	answer, err := v.ask(fmt.Sprintf(order, scratch, script, saidBytes), statusBytes+saidBytes)
	if err != nil {
		return 0, "", err
	}
	if status, err = strconv.Atoi(string(answer[:statusBytes])); err != nil {
		v.stop()
		return 0, "", fault.New(fault.Failed, "the virtual screen was ended, since one of its programs answered in its place")
	}
	output, _, _ := bytes.Cut(answer[statusBytes:], []byte{0})
	return status, strings.ToValidUTF8(strings.TrimSpace(string(output)), "?"), nil
}

func quoted(words ...string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString(" '" + strings.ReplaceAll(word, "'", `'\''`) + "'")
	}
	return line.String()
}

// Do leaves a program that it starts running. If ctx ends first, so does the screen, whose programs could hold up any answer.
func (v *Virtual) Do(ctx context.Context, action Action) (Picture, error) {
	defer context.AfterFunc(ctx, v.stop)()
	picture, err := v.do(ctx, action)
	if ctx.Err() != nil {
		v.stop()
		return Picture{}, context.Cause(ctx)
	}
	return picture, err
}

func (v *Virtual) do(ctx context.Context, action Action) (Picture, error) {
	err := action.Check()
	if err == nil && action.Kind == Start {
		const start = `rm -f %[1]s/ended %[1]s/output; { setsid sh -c%[2]s >%[1]s/output 2>&1; echo $? >&3; } 3>%[1]s/ended &`
		_, _, err = v.run(fmt.Sprintf(start, scratch, quoted(action.Text)))
	}
	if err == nil {
		err = action.perform(ctx, image.Pt(Width, Height), v.input)
	}
	if err == nil && action.Kind == Start {
		err = v.checkStarted()
	}
	if err != nil {
		return Picture{}, err
	}
	return v.Look()
}

func (v *Virtual) input(next step) (string, error) {
	status, said, err := v.run("LC_ALL=C.UTF-8 xdotool" + quoted(next.arguments...))
	if err == nil && status != 0 {
		err = fault.New(fault.Failed, "the screen did not take the input: %.300q", said)
	}
	return said, err
}

func (v *Virtual) checkStarted() error {
	status, said, err := v.run(fmt.Sprintf(`read -r status <%[1]s/ended; tail -c %[2]d %[1]s/output; exit ${status:-0}`,
		scratch, saidBytes))
	if err == nil && status != 0 {
		err = fault.New(fault.Failed, "the program ended with status %d, and said %q", status, said)
	}
	return err
}

// Look gives the screen as it is, also in the middle of an action.
func (v *Virtual) Look() (Picture, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	// Xvfb keeps its pixels at the end of this file.
	frame, err := v.ask(fmt.Sprintf("tail -c %d %s/Xvfb_screen0 </dev/null || exit", frameBytes, scratch), frameBytes)
	if err != nil {
		return Picture{}, err
	}
	if digest := maphash.Bytes(v.seed, frame); digest != v.digest {
		v.digest, v.last = digest, pictureOf(pixelsOf(frame, image.Pt(Width, Height)))
	}
	return v.last, nil
}

// Done is closed when the screen has ended.
func (v *Virtual) Done() <-chan struct{} { return v.process.Done() }

// Close returns when its programs have ended.
func (v *Virtual) Close() {
	v.stop()
	<-v.process.Done()
	v.removeFolder()
}
