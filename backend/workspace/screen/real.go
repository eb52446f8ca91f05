package screen

import (
	"context"
	"errors"
	"image"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"keyward/backend/fault"
	"keyward/backend/profile"
)

// ErrStopped is why a Real ends when its sign is clicked, or taken off the screen.
var ErrStopped = fault.New(fault.Refused, "the owner stopped the use of their screen")

// Real is the owner's desktop. While it is open, a sign stands on it and no other agent of the profile can have it.
type Real struct {
	home    *profile.Profile
	xdotool string
	name    string
	release func()

	// mu keeps to one action at a time.
	mu sync.Mutex
	*desktop
}

// CheckReal says why this process has no real screen to give, and touches none.
func CheckReal() error { return checkSession(runtime.GOOS, os.Getenv) }

func checkSession(system string, variable func(string) string) error {
	refusal := func(why string) *fault.Error {
		return fault.New(fault.Refused, "the real screen cannot be used: %s", why)
	}
	switch display := variable("DISPLAY"); {
	case system != "linux":
		return refusal("on this system Keyward cannot keep an agent away from its own window, as it does with X11 on Linux")
	case variable("WAYLAND_DISPLAY") != "" || variable("XDG_SESSION_TYPE") == "wayland":
		return errWayland()
	case display == "":
		return refusal("this is no desktop session, as DISPLAY is not set").WithHint("A virtual screen needs no desktop.")
	case !strings.HasPrefix(display, ":"):
		return refusal("DISPLAY names another computer's desktop, which this grant is not for")
	}
	return nil
}

func errWayland() error {
	return fault.New(fault.Refused, "the real screen cannot be used: this desktop runs Wayland, which hides other programs' windows").
		WithHint("Use a virtual screen, or log in to an X11 session.")
}

// OpenReal puts up the sign.
func OpenReal(home *profile.Profile) (_ *Real, err error) {
	if err := CheckReal(); err != nil {
		return nil, err
	}
	r := &Real{home: home, name: os.Getenv("DISPLAY")}
	if r.xdotool, err = exec.LookPath("xdotool"); err != nil {
		return nil, notInstalled("xdotool", "xdotool")
	}
	if r.release, err = home.HoldScreen(); err != nil {
		return nil, err
	}
	if r.desktop, err = openDesktop(r.name); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// Do refuses while Keyward shows a secret or a question, and any input that would go to a window of Keyward's.
func (r *Real) Do(ctx context.Context, action Action) (picture Picture, err error) {
	if action.Kind == Start {
		return Picture{}, misfit("programs are started only on a virtual screen")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	size, err := r.size()
	if err != nil {
		return Picture{}, err
	}
	err = action.perform(ctx, size, func(next step) (said string, err error) {
		err = r.unshielded(ctx, func() (err error) {
			said, err = r.input(next)
			return err
		})
		return said, err
	})
	if err != nil {
		return Picture{}, err
	}
	var pixels *image.RGBA
	if err := r.unshielded(ctx, func() (err error) {
		pixels, err = r.capture(size)
		return err
	}); err != nil {
		return Picture{}, err
	}
	return pictureOf(pixels), nil
}

// unshielded waits a moment for a shield to go, as that of a dialog that is closing.
func (r *Real) unshielded(ctx context.Context, act func() error) error {
	const tries, pause = 4, 500 * time.Millisecond
	for try := 1; ; try++ {
		select {
		case <-r.Done():
			return ErrStopped
		default:
		}
		err := r.home.UnlessShielded(act)
		if !errors.Is(err, profile.ErrShielded) || try == tries {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (r *Real) input(next step) (string, error) {
	if err := r.admit(next); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, r.xdotool, next.arguments...)
	command.Env = []string{"DISPLAY=" + r.name, "LC_ALL=C.UTF-8", "HOME=" + os.Getenv("HOME")}
	if authority := os.Getenv("XAUTHORITY"); authority != "" {
		command.Env = append(command.Env, "XAUTHORITY="+authority)
	}
	said, err := command.CombinedOutput()
	if err != nil {
		err = fault.New(fault.Failed, "the screen did not take the input: %w: %.300q", err, said)
	}
	return string(said), err
}

// Close takes the sign down, after the action that is under way.
func (r *Real) Close() {
	r.end()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.disconnect()
	r.release()
}
