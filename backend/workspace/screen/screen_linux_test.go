package screen_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyward/backend/confine"
	"keyward/backend/fault"
	"keyward/backend/profile"
	"keyward/backend/workspace/screen"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/xdesktop"
)

func at(kind screen.Kind, x, y int) screen.Action { return screen.Action{Kind: kind, X: &x, Y: &y} }

func with(kind screen.Kind, text string) screen.Action { return screen.Action{Kind: kind, Text: text} }

var look = screen.Action{Kind: screen.Screenshot}

func refuses(t *testing.T, s screen.Screen, action screen.Action, words string) {
	t.Helper()
	if picture, err := s.Do(t.Context(), action); err == nil || !strings.Contains(err.Error(), words) || picture.Data != nil {
		t.Errorf("%s %q gave %v, want a failure with %q", action.Kind, action.Text, err, words)
	}
}

// endsSaying starts a program until it fails with these words, since Keyward watches one for only two seconds, and xev may lag.
func endsSaying(t *testing.T, s screen.Screen, program, words string) {
	t.Helper()
	xdesktop.Await(t, "a failure with "+words, func() bool {
		picture, err := s.Do(t.Context(), with(screen.Start, program))
		t.Log(program, "gave", err)
		return err != nil && strings.Contains(err.Error(), words) && picture.Data == nil
	})
}

func TestAVirtualScreenKeepsItsProgramsAndChangesNoFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	v := Must(screen.StartVirtual(t.Context(), confine.Spec{Folder: folder}))
	defer v.Close()
	Must(v.Do(t.Context(), with(screen.Start, "xev -geometry 400x300+0+0 -event keyboard -event button >/tmp/events")))
	xdesktop.Await(t, "xev's window", func() bool { return xdesktop.Colour(Must(v.Look()).Data, 200, 200) == xdesktop.White })
	Must(v.Do(t.Context(), at(screen.RightClick, 200, 210)))
	Must(v.Do(t.Context(), with(screen.Type, "-'$(é)")))
	endsSaying(t, v, `grep -o 'root:(200,210)\|button 3\|keysym 0x[0-9a-f]*, [a-z]*)' /tmp/events | awk '!seen[$0]++' | xargs; exit 7`,
		"root:(200,210) button 3 keysym 0x2d, minus) keysym 0x27, apostrophe) keysym 0x24, dollar) keysym 0x28, parenleft)")
	endsSaying(t, v, "touch planted", "Read-only")
	if _, err := os.Stat(filepath.Join(folder, "planted")); err == nil {
		t.Error("a program wrote to the folder")
	}

	refuses(t, v, with(screen.Key, "Nonsense"), "no key named")
	refuses(t, v, with(screen.Key, "getmouselocation"), "no key named")
	Must(v.Do(t.Context(), with(screen.Key, "ctrl+F5")))
	endsSaying(t, v, `grep -o 'state 0x4, keycode [0-9]* (keysym 0xffc2, F5)' /tmp/events; exit 7`, "F5")
	refuses(t, v, with(screen.Key, "a exec id"), "one X11 name")
	refuses(t, v, with(screen.Type, "a\x00b"), "control character")
	refuses(t, v, with(screen.Type, strings.Repeat("a", screen.MaxText+1)), "longer than")
	refuses(t, v, at(screen.Click, screen.Width, 0), "outside the screen")
	refuses(t, v, at(screen.Drag, 1, 1), "needs to_x")
	refuses(t, v, screen.Action{Kind: screen.Click}, "needs x and y")
	refuses(t, v, screen.Action{Kind: "format"}, "cannot")

	endsSaying(t, v, "kill -9 -1", "has ended")
	<-v.Done()
}

func TestAVirtualScreenDoesNotFollowAFolderThatBecameALink(t *testing.T) {
	t.Parallel()
	granted := filepath.Join(t.TempDir(), "granted")
	OK(t, os.Symlink(t.TempDir(), granted))
	_, err := screen.StartVirtual(t.Context(), confine.Spec{Folder: granted})
	Fails(t, err, fault.Refused, "now leads to")
}

func TestStopEndsAVirtualScreenThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	v := Must(screen.StartVirtual(t.Context(), confine.Spec{}))
	defer v.Close()
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Second)
	defer stop()
	_, err := v.Do(ctx, with(screen.Start, "sleep 0.2; kill -STOP -1"))
	for err == nil { // the program is late
		_, err = v.Do(ctx, look)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("it ended with %v", err)
	}
	<-v.Done()
}

func TestAPictureFromElsewhereIsBoundedPixels(t *testing.T) {
	encoded := func(width int) screen.Picture {
		noise, data := image.NewRGBA(image.Rect(0, 0, width, 300)), bytes.Buffer{}
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix[:len(noise.Pix)/2])
		OK(t, png.Encode(&data, noise))
		return screen.Picture{MediaType: "text/html", Data: append(data.Bytes(), "<script>"...)}
	}
	if made := Must(encoded(screen.Width).Checked()); made.MediaType != "image/jpeg" || bytes.Contains(made.Data, []byte("<script>")) {
		t.Errorf("it came through as %s", made.MediaType)
	}
	for _, bad := range []screen.Picture{encoded(screen.Width + 1), {Data: []byte("<svg/>")}, {}} {
		if _, err := bad.Checked(); err == nil {
			t.Errorf("%d bytes passed", len(bad.Data))
		}
	}
}

func TestTheRealScreenIsRefusedElsewhere(t *testing.T) {
	for setting, words := range map[string]string{
		"WAYLAND_DISPLAY=wayland-0": "Wayland", "XDG_SESSION_TYPE=wayland": "Wayland",
		"DISPLAY=": "no desktop", "DISPLAY=far:0": "another computer",
	} {
		t.Run(setting, func(t *testing.T) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv("WAYLAND_DISPLAY", "")
			t.Setenv("XDG_SESSION_TYPE", "")
			t.Setenv(name, value)
			if err := screen.CheckReal(); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestTheRealScreenKeepsAwayFromKeyward(t *testing.T) {
	// Twice a picture's size, so that every place is scaled.
	desktop, home := xdesktop.Start(t, 2*screen.Width, 2*screen.Height), NewPerson(t).Profile
	ownEnded := desktop.Button(screen.OwnClass, "800x600+200+200")
	otherEnded := desktop.Button("other", "400x400+800+600")
	owners := Must(screen.OpenReal(home))
	defer owners.Close()

	seen := Must(owners.Do(t.Context(), look))
	covered, sign := color.RGBA{0x60, 0x60, 0x60, 0xff}, color.RGBA{0xb4, 0x23, 0x18, 0xff}
	for place, want := range map[image.Point]color.RGBA{{300, 250}: covered, {450, 350}: xdesktop.Green, {screen.Width / 2, 2}: sign} {
		if got := xdesktop.Colour(seen.Data, place.X, place.Y); got != want {
			t.Errorf("at %v the picture has %v, want %v", place, got, want)
		}
	}
	refuses(t, owners, at(screen.Click, 110, 392), "Keyward's own window")
	refuses(t, owners, at(screen.Click, screen.Width/2, 5), "Keyward's own window")
	desktop.Run("xdotool", "mousemove", "300", "300")
	refuses(t, owners, with(screen.Key, "Return"), "Keyward's own window")
	refuses(t, owners, with(screen.Start, "true"), "only on a virtual screen")

	elsewhere := profile.At(home.Home, home.Host)
	if _, err := screen.OpenReal(elsewhere); err == nil || elsewhere.RequireScreenFree() == nil {
		t.Error("the screen seems free")
	}
	lower := elsewhere.Shield()
	refuses(t, owners, look, "showing a secret or a question")
	refuses(t, owners, at(screen.Click, 410, 492), "showing a secret or a question")
	if otherEnded() {
		t.Fatal("a click went through the shield")
	}
	lower()
	Must(owners.Do(t.Context(), at(screen.Click, 410, 492)))
	xdesktop.Await(t, "the click", otherEnded)

	desktop.ClickSign()
	<-owners.Done()
	if _, err := owners.Do(t.Context(), look); !errors.Is(err, screen.ErrStopped) || ownEnded() {
		t.Errorf("after Stop: %v; Keyward's button was pressed: %v", err, ownEnded())
	}
	owners.Close()
	OK(t, elsewhere.RequireScreenFree())
}
