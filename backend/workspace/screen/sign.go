package screen

import (
	"errors"
	"time"

	"github.com/jezek/xgb/xinerama"
	"github.com/jezek/xgb/xproto"
)

// The sign has no agent's name, since an agent can choose its own.
const (
	signWords             = "A Keyward agent is using this screen. Click here to STOP it."
	signWidth, signHeight = 600, 36
	signColour, signInk   = 0xb42318, 0xffffff
)

// putUpSign makes a window that no window manager places, hides or closes.
func (d *desktop) putUpSign(screen *xproto.ScreenInfo) error {
	left, top, width := 0, 0, int(screen.WidthInPixels)
	if xinerama.Init(d.conn) == nil { // the middle of several monitors may be on none
		if monitors, _ := xinerama.QueryScreens(d.conn).Reply(); monitors != nil && len(monitors.ScreenInfo) > 0 {
			first := monitors.ScreenInfo[0]
			left, top, width = int(first.XOrg), int(first.YOrg), int(first.Width)
		}
	}
	var err error
	if d.sign, err = xproto.NewWindowId(d.conn); err != nil {
		return unreachable(err)
	}
	const events = xproto.EventMaskExposure | xproto.EventMaskButtonPress | xproto.EventMaskStructureNotify
	created := xproto.CreateWindowChecked(d.conn, screen.RootDepth, d.sign, d.root, int16(left+max(width-signWidth, 0)/2), int16(top),
		signWidth, signHeight, 0, xproto.WindowClassInputOutput, screen.RootVisual,
		xproto.CwBackPixel|xproto.CwOverrideRedirect|xproto.CwEventMask, []uint32{signColour, 1, events})
	for property, value := range map[xproto.Atom]string{
		xproto.AtomWmClass: OwnClass + "\x00" + OwnClass + "\x00", xproto.AtomWmName: signWords,
	} {
		xproto.ChangeProperty(d.conn, xproto.PropModeReplace, d.sign, property, xproto.AtomString, 8, uint32(len(value)), []byte(value))
	}
	write, err := d.signWriter()
	if err = errors.Join(created.Check(), err, xproto.MapWindowChecked(d.conn, d.sign).Check()); err != nil {
		return unreachable(err)
	}
	write()
	go d.watchSign(write)
	go d.keepSignOnTop()
	return nil
}

func (d *desktop) signWriter() (write func(), _ error) {
	font, err := xproto.NewFontId(d.conn)
	if err != nil {
		return nil, err
	}
	letterWidth := 9
	open := func(name string) error { return xproto.OpenFontChecked(d.conn, font, uint16(len(name)), name).Check() }
	if open("9x15bold") != nil {
		if letterWidth, err = 6, open("fixed"); err != nil { // the one font that every server has
			return nil, err
		}
	}
	pen, err := xproto.NewGcontextId(d.conn)
	if err != nil {
		return nil, err
	}
	xproto.CreateGC(d.conn, pen, xproto.Drawable(d.sign), xproto.GcForeground|xproto.GcBackground|xproto.GcFont,
		[]uint32{signInk, signColour, uint32(font)})
	left := int16(signWidth-letterWidth*len(signWords)) / 2
	return func() {
		xproto.ImageText8(d.conn, byte(len(signWords)), xproto.Drawable(d.sign), pen, left, signHeight/2+5, signWords)
	}, nil
}

// watchSign ends the agent's use at a click, and as soon as the sign no longer stands.
func (d *desktop) watchSign(write func()) {
	defer d.end()
	for {
		switch event, failure := d.conn.WaitForEvent(); event.(type) {
		case xproto.ExposeEvent:
			write()
		case xproto.ButtonPressEvent, xproto.UnmapNotifyEvent, xproto.DestroyNotifyEvent:
			return
		case nil:
			if failure == nil { // the connection has closed
				return
			}
		}
	}
}

func (d *desktop) keepSignOnTop() {
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-d.ended:
			return
		case <-ticks:
			xproto.ConfigureWindow(d.conn, d.sign, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
		}
	}
}
