package screen

import (
	"image"
	"image/color"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"golang.org/x/image/draw"

	"keyward/backend/fault"
)

// OwnClass is the class that X11 knows Keyward's windows by, whatever their profile.
const OwnClass = "keyward-desktop"

// desktop is a connection to the owner's X server, which is trusted as any program on it must trust it.
type desktop struct {
	conn *xgb.Conn
	root xproto.Window
	sign xproto.Window

	ended           chan struct{}
	end, disconnect func()
}

func unreachable(err error) error {
	return fault.New(fault.Failed, "cannot use the desktop: %w", err)
}

func openDesktop(name string) (*desktop, error) {
	xgb.Logger.SetOutput(io.Discard) // it would complain on stderr of a desktop that needs no password
	conn, err := xgb.NewConnDisplay(name)
	if err != nil {
		return nil, unreachable(err)
	}
	screen := xproto.Setup(conn).DefaultScreen(conn)
	d := &desktop{conn: conn, root: screen.Root, ended: make(chan struct{}), disconnect: sync.OnceFunc(conn.Close)}
	d.end = sync.OnceFunc(func() { close(d.ended) })
	const onWayland = "XWAYLAND"
	switch wayland, failure := xproto.QueryExtension(conn, uint16(len(onWayland)), onWayland).Reply(); {
	case failure != nil:
		err = unreachable(failure)
	case wayland.Present:
		err = errWayland()
	case screen.RootDepth != 24 || xproto.Setup(conn).ImageByteOrder != xproto.ImageOrderLSBFirst:
		err = fault.New(fault.Refused, "the real screen cannot be used: it has %d bits of colour, and Keyward reads 24", screen.RootDepth)
	default:
		err = d.putUpSign(screen)
	}
	if err != nil {
		d.disconnect()
		return nil, err
	}
	return d, nil
}

// Done is closed when the owner has stopped it, or it is closed.
func (d *desktop) Done() <-chan struct{} { return d.ended }

func (d *desktop) size() (image.Point, error) {
	shape, err := xproto.GetGeometry(d.conn, xproto.Drawable(d.root)).Reply()
	if err != nil || shape == nil {
		return image.Point{}, ErrStopped
	}
	if max(shape.Width, shape.Height) > maxSide {
		return image.Point{}, fault.New(fault.Refused, "the desktop is more than %d pixels across", maxSide)
	}
	return image.Pt(int(shape.Width), int(shape.Height)), nil
}

// capture holds the server still, so that no window moves between the picture and the search for those to cover.
func (d *desktop) capture(size image.Point) (*image.RGBA, error) {
	xproto.GrabServer(d.conn)
	defer xproto.UngrabServer(d.conn)
	const allPlanes = 1<<32 - 1
	taken, err := xproto.GetImage(d.conn, xproto.ImageFormatZPixmap, xproto.Drawable(d.root),
		0, 0, uint16(size.X), uint16(size.Y), allPlanes).Reply()
	if err != nil {
		return nil, unreachable(err)
	}
	if taken == nil || len(taken.Data) != size.X*size.Y*bytesPerPixel {
		return nil, fault.New(fault.Failed, "the desktop gave no picture that Keyward can read")
	}
	pixels := pixelsOf(taken.Data, size)
	return pixels, d.coverOwnWindows(pixels)
}

// coverOwnWindows paints over as much of them as is in sight.
func (d *desktop) coverOwnWindows(pixels *image.RGBA) error {
	tree, err := xproto.QueryTree(d.conn, d.root).Reply()
	if err != nil || tree == nil {
		return ErrStopped
	}
	covered := image.NewAlpha(pixels.Rect)
	for _, window := range tree.Children { // from the bottom up
		state, _ := xproto.GetWindowAttributes(d.conn, window).Reply()
		if state == nil || state.MapState != xproto.MapStateViewable || state.Class == xproto.WindowClassInputOnly {
			continue
		}
		if shape, _ := xproto.GetGeometry(d.conn, xproto.Drawable(window)).Reply(); shape != nil {
			corner, border := image.Pt(int(shape.X), int(shape.Y)), 2*int(shape.BorderWidth)
			area, paint := image.Rect(0, 0, int(shape.Width)+border, int(shape.Height)+border).Add(corner), image.Transparent
			if window != d.sign && d.isOwn(window, framesDeep) {
				paint = image.Opaque
			}
			draw.Draw(covered, area, paint, image.Point{}, draw.Src)
		}
	}
	draw.DrawMask(pixels, pixels.Rect, image.NewUniform(color.Gray{Y: 0x60}), image.Point{}, covered, image.Point{}, draw.Over)
	return nil
}

// framesDeep is how many frames a window manager may put around a program's window.
const framesDeep = 3

// isOwn takes a child of the root. A window that goes while it is looked at is nobody's.
func (d *desktop) isOwn(window xproto.Window, depth int) bool {
	class, _ := xproto.GetProperty(d.conn, false, window, xproto.AtomWmClass, xproto.AtomString, 0, 64).Reply()
	if class != nil && strings.Contains(strings.ToLower(string(class.Value)), OwnClass) {
		return true
	}
	if depth == 0 {
		return false
	}
	tree, _ := xproto.QueryTree(d.conn, window).Reply()
	return tree != nil && slices.ContainsFunc(tree.Children, func(child xproto.Window) bool { return d.isOwn(child, depth-1) })
}

// admit refuses input that a window of Keyward's would get.
func (d *desktop) admit(next step) error {
	for _, place := range next.touches {
		found, err := xproto.TranslateCoordinates(d.conn, d.root, d.root, int16(place.X), int16(place.Y)).Reply()
		if err != nil || found == nil {
			return ErrStopped
		}
		if d.isOwn(found.Child, framesDeep) {
			return fault.New(fault.Refused, "that place is in Keyward's own window, which no agent may use")
		}
	}
	if len(next.touches) > 0 {
		return nil
	}
	focused, err := d.focused()
	if err == nil && d.isOwn(focused, framesDeep) {
		err = fault.New(fault.Refused, "the keys would go to Keyward's own window, which no agent may use").
			WithHint("Click another window first.")
	}
	return err
}

// focused is the child of the root that would get a key.
func (d *desktop) focused() (xproto.Window, error) {
	unknown := fault.New(fault.Failed, "cannot tell which window would get the keys")
	focus, _ := xproto.GetInputFocus(d.conn).Reply()
	pointer, _ := xproto.QueryPointer(d.conn, d.root).Reply()
	if focus == nil || pointer == nil {
		return 0, unknown
	}
	if focus.Focus == xproto.InputFocusNone || focus.Focus == xproto.InputFocusPointerRoot || focus.Focus == d.root {
		return pointer.Child, nil
	}
	for window := focus.Focus; ; {
		tree, _ := xproto.QueryTree(d.conn, window).Reply()
		if tree == nil {
			return 0, unknown
		}
		if tree.Parent == d.root {
			return window, nil
		}
		window = tree.Parent
	}
}
