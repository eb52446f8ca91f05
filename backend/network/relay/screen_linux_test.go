package relay

import (
	"image"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"keyward/backend/fault"
	"keyward/backend/workspace/screen"
	. "keyward/internal/testkit"
	"keyward/internal/testkit/xdesktop"
)

func TestAScreenIsRefusedUnlessItIsShared(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.share(s.address, Share{Shell: true})
	_, err := s.offers.Screen(t.Context(), s.agents["scout"], screen.Action{Kind: screen.Screenshot})
	Fails(t, err, fault.Refused, "shares no screen")
}

func TestASharedScreenShowsNoFolderWithoutAShell(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.share(s.address, Share{Screen: true})
	read := screen.Action{Kind: screen.Start, Text: "cat " + filepath.Join(s.folder, "notes.txt")}
	_, err := s.offers.Screen(t.Context(), s.agents["scout"], read)
	Fails(t, err, fault.Failed, "No such file")
}

func TestASharedScreenKeepsItsProgramsUntilTheConnectionEnds(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	relay, _ := s.share(s.address, Share{Shell: true, Screen: true})
	do := func(action screen.Action) screen.Picture {
		return Must(Must(s.offers.Screen(t.Context(), s.agents["scout"], action)).Checked())
	}
	picture := do(screen.Action{Kind: screen.Start, Text: "flock notes.txt xev -geometry 400x300+0+0"})
	xdesktop.Await(t, "xev's window", func() bool {
		return xdesktop.Colour(do(screen.Action{Kind: screen.Screenshot}).Data, 200, 200) == xdesktop.White
	})
	held := flock.New(filepath.Join(s.folder, "notes.txt"))
	defer func() { _ = held.Close() }()
	if picture.Size() != image.Pt(screen.Width, screen.Height) || Must(held.TryLock()) {
		t.Fatalf("the picture is %v, or its program has ended", picture.Size())
	}
	relay.stop()
	if !Must(held.TryLock()) {
		t.Error("a program outlasts the connection")
	}
}
