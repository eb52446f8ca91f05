package screen

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"

	"keyward/backend/fault"
)

// Width and Height are those of a virtual screen, and the most of any Picture. Providers shrink a larger one, and the model's
// clicks would then miss.
const Width, Height = 1280, 800

const (
	// maxSide bounds a real screen.
	maxSide = 16384
	// usualBytes is what a picture is pressed into if it can be, since each is sent again with every later step.
	usualBytes = 200 << 10
	// MaxPicture is more than the noisiest takes.
	MaxPicture    = 1 << 20
	bytesPerPixel = 4
)

// Picture is a PNG or a JPEG.
type Picture struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Size reads the picture's header.
func (p Picture) Size() image.Point {
	header, _, _ := image.DecodeConfig(bytes.NewReader(p.Data))
	return image.Pt(header.Width, header.Height)
}

// Checked makes a picture from another computer anew from its pixels.
func (p Picture) Checked() (Picture, error) {
	if size := p.Size(); len(p.Data) <= MaxPicture && size.X > 0 && size.Y > 0 && size == fitted(size) {
		if pixels, _, err := image.Decode(bytes.NewReader(p.Data)); err == nil {
			return pictureOf(pixels), nil
		}
	}
	return Picture{}, fault.New(fault.Failed, "the screen's picture is no PNG or JPEG of at most %d by %d", Width, Height)
}

// fitted is the size at which a screen is shown.
func fitted(size image.Point) image.Point {
	switch {
	case size.X <= Width && size.Y <= Height:
		return size
	case size.X*Height > size.Y*Width:
		return image.Pt(Width, max(size.Y*Width/size.X, 1))
	}
	return image.Pt(max(size.X*Height/size.Y, 1), Height)
}

// pixelsOf takes over bytes in X11's order: blue, green, red and one unused.
func pixelsOf(data []byte, size image.Point) *image.RGBA {
	for i := 0; i+bytesPerPixel <= len(data); i += bytesPerPixel {
		data[i], data[i+2], data[i+3] = data[i+2], data[i], 0xff
	}
	return &image.RGBA{Pix: data, Stride: size.X * bytesPerPixel, Rect: image.Rectangle{Max: size}}
}

// pictureOf prefers PNG, which keeps small letters sharp.
func pictureOf(pixels image.Image) Picture {
	if size := fitted(pixels.Bounds().Size()); size != pixels.Bounds().Size() {
		smaller := image.NewRGBA(image.Rectangle{Max: size})
		draw.BiLinear.Scale(smaller, smaller.Rect, pixels, pixels.Bounds(), draw.Src, nil)
		pixels = smaller
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, pixels) // a buffer takes every write
	mediaType := "image/png"
	for _, quality := range []int{75, 50, 25} {
		if encoded.Len() <= usualBytes {
			break
		}
		encoded.Reset()
		mediaType, _ = "image/jpeg", jpeg.Encode(&encoded, pixels, &jpeg.Options{Quality: quality})
	}
	return Picture{mediaType, encoded.Bytes()}
}
