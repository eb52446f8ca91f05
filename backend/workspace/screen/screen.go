// Package screen gives an agent a picture of an X11 display, with its mouse and keyboard.
//
// StartVirtual makes a display inside the sandbox. OpenReal takes the owner's own, and shows a sign until it is closed.
// Neither asks anyone: the caller holds them to the grant.
package screen

import (
	"context"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"keyward/backend/fault"
)

// Screen is safe for concurrent use.
type Screen interface {
	// Do checks an action, carries it out, and gives the screen as it is afterwards.
	Do(context.Context, Action) (Picture, error)
	Close()
}

// Kind is what an action does.
type Kind string

// The kinds.
const (
	Screenshot  Kind = "screenshot"
	Click       Kind = "click"
	DoubleClick Kind = "double_click"
	RightClick  Kind = "right_click"
	Move        Kind = "move"
	Drag        Kind = "drag"
	Scroll      Kind = "scroll"
	Type        Kind = "type"
	Key         Kind = "key"
	Wait        Kind = "wait"
	Start       Kind = "start"
)

// Action is plain data. Its places are pixels of the last Picture.
type Action struct {
	Kind Kind `json:"action"`
	X    *int `json:"x,omitempty"`
	Y    *int `json:"y,omitempty"`
	// ToX and ToY are where a Drag ends.
	ToX *int `json:"to_x,omitempty"`
	ToY *int `json:"to_y,omitempty"`
	// Text is what to Type, a Key such as ctrl+s, or the command line to Start.
	Text string `json:"text,omitempty"`
	// Amount is the notches to Scroll down, or up if it is negative, or the seconds to Wait.
	Amount int `json:"amount,omitempty"`
}

// The limits of an action.
const (
	MaxText   = 2000
	MaxAmount = 30
	maxKey    = 64
)

const (
	// settleTime lets a program draw its answer to an input, and startTime its first window.
	settleTime, startTime = 400 * time.Millisecond, 2 * time.Second
	// typedAtOnce is how many characters pass between two looks at the guards, and at Stop.
	typedAtOnce = 16
)

// step is one run of xdotool.
type step struct {
	arguments []string
	// touches are the places that get its clicks. With none it is keys, which go to the focus.
	touches []image.Point
}

// Check refuses what no screen could do.
func (a Action) Check() error {
	_, err := a.steps(image.Pt(maxSide, maxSide), image.Pt(maxSide, maxSide))
	return err
}

func misfit(format string, args ...any) error { return fault.New(fault.Usage, format, args...) }

// steps takes the sizes of the picture, and of the display that it shows.
func (a Action) steps(shown, actual image.Point) ([]step, error) {
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	a.Text = strings.ReplaceAll(a.Text, "\r\n", "\n")
	switch needsText := a.Kind == Type || a.Kind == Key || a.Kind == Start; {
	case needsText && a.Text == "":
		return nil, misfit("%s needs text", a.Kind)
	case utf8.RuneCountInString(a.Text) > MaxText:
		return nil, misfit("the text is longer than %d characters", MaxText)
	case !utf8.ValidString(a.Text) || strings.ContainsFunc(a.Text, isControl):
		return nil, misfit("the text holds a control character")
	case a.Amount < -MaxAmount || a.Amount > MaxAmount:
		return nil, misfit("the amount is at most %d", MaxAmount)
	}
	switch a.Kind {
	case Screenshot, Wait, Start:
		return nil, nil
	case Type:
		return typing(a.Text), nil
	case Key:
		return pressing(a.Text)
	case Click, DoubleClick, RightClick, Move, Drag, Scroll:
		return a.pointing(shown, actual)
	}
	return nil, misfit("a screen cannot %.40q", a.Kind)
}

func typing(text string) (steps []step) {
	for piece := range slices.Chunk([]rune(text), typedAtOnce) {
		steps = append(steps, step{arguments: []string{"type", "--delay", "20", "--", string(piece)}})
	}
	return steps
}

// pressing takes one word, since xdotool would read a second as a command of its own.
func pressing(chord string) ([]step, error) {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '+'
	}
	if len(chord) > maxKey || strings.ContainsFunc(chord, odd) {
		return nil, misfit("a key is one X11 name with its modifiers, such as Return, Page_Down or ctrl+shift+t")
	}
	// It would also run a lone word that names one, such as selectwindow. A plus at the end changes no key.
	return []step{{arguments: []string{"key", chord + "+"}}}, nil
}

func (a Action) pointing(shown, actual image.Point) ([]step, error) {
	var s step
	moveTo := func(x, y *int, names string) error {
		if x == nil || y == nil {
			return misfit("%s needs %s", a.Kind, names)
		}
		if !image.Pt(*x, *y).In(image.Rectangle{Max: shown}) {
			return misfit("%d, %d is outside the screen, which is %d by %d", *x, *y, shown.X, shown.Y)
		}
		place := image.Pt((2**x+1)*actual.X/(2*shown.X), (2**y+1)*actual.Y/(2*shown.Y))
		s.touches = append(s.touches, place)
		s.arguments = append(s.arguments, "mousemove", strconv.Itoa(place.X), strconv.Itoa(place.Y))
		return nil
	}
	then := func(words string) { s.arguments = append(s.arguments, strings.Fields(words)...) }
	err := moveTo(a.X, a.Y, "x and y")
	switch {
	case err != nil:
	case a.Kind == Click:
		then("click 1")
	case a.Kind == DoubleClick:
		then("click --repeat 2 --delay 60 1")
	case a.Kind == RightClick:
		then("click 3")
	case a.Kind == Drag:
		then("mousedown 1 sleep 0.1")
		err = moveTo(a.ToX, a.ToY, "to_x and to_y")
		then("sleep 0.1 mouseup 1")
	case a.Kind == Scroll && a.Amount == 0:
		err = misfit("scroll needs an amount: above 0 for down, below 0 for up")
	case a.Kind == Scroll && a.Amount < 0:
		then("click --delay 20 --repeat " + strconv.Itoa(-a.Amount) + " 4")
	case a.Kind == Scroll:
		then("click --delay 20 --repeat " + strconv.Itoa(a.Amount) + " 5")
	}
	return []step{s}, err
}

// perform runs the steps, and waits until the screen is worth a picture. A step is never cut short, or a key could stay down.
func (a Action) perform(ctx context.Context, size image.Point, run func(step) (said string, err error)) error {
	steps, err := a.steps(fitted(size), size)
	if err != nil {
		return err
	}
	for _, next := range steps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		said, err := run(next)
		if strings.Contains(said, "No such key name") { // xdotool calls that a success
			return misfit("X11 has no key named %.64q", a.Text)
		}
		if err != nil {
			return err
		}
	}
	pause := settleTime
	switch a.Kind {
	case Screenshot:
		pause = 0
	case Wait:
		pause = time.Duration(max(a.Amount, 1)) * time.Second
	case Start:
		pause = startTime
	default:
	}
	return sleep(ctx, pause)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func notInstalled(program, debianPackage string) error {
	return fault.New(fault.Refused, "the screen needs %s, which is not installed", program).
		WithHint("Install the package %s, as with `sudo apt install %[1]s`.", debianPackage)
}
