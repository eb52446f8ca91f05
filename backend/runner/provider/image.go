package provider

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/jpeg" // for image.DecodeConfig
	_ "image/png"
	"slices"

	"keyward/backend/jsonv"
)

const (
	typeImage = "image_url"
	// callMember ties a stored image to the result that it is part of. ADF has only text in a result, so its images follow it.
	callMember = "keyward_call"
	// ImageTokens errs high for an image of a megapixel or so. Providers charge by the area, whatever the bytes.
	ImageTokens = 2000

	unseenImage = "\n(The image is left out: this model takes none.)"
)

// Image is a picture in a tool's result.
type Image struct{ MediaType, Base64 string }

// NewImage takes the bytes of a PNG or a JPEG.
func NewImage(mediaType string, data []byte) Image {
	return Image{mediaType, base64.StdEncoding.EncodeToString(data)}
}

// URL holds the whole image.
func (i Image) URL() string { return "data:" + i.MediaType + ";base64," + i.Base64 }

// Showable reports whether it is what it says, and of a size that a page can draw. A stored one may be a stranger's.
func (i Image) Showable() bool {
	const longestSide = 4096
	data, err := base64.StdEncoding.DecodeString(i.Base64)
	if err != nil {
		return false
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	return err == nil && "image/"+format == i.MediaType && max(size.Width, size.Height) <= longestSide
}

// AsStored gives the blocks as a row has them: the results' images come last, as blocks of ADF's own type.
func AsStored(blocks []Block) []Block {
	stored := slices.Clone(blocks)
	for _, block := range blocks {
		for _, picture := range block.Images {
			whole := jsonv.NewObject().SetString("type", typeImage).Set(typeImage, jsonv.NewObject().SetString("url", picture.URL()))
			stored = append(stored, Block{Type: typeImage, Raw: rawOf(whole.SetString(callMember, block.ToolUseID))})
		}
	}
	return stored
}

// joinResult undoes AsStored for one item of a row, and reports whether that was a result's image.
func joinResult(earlier []Block, item *jsonv.Value) bool {
	call := item.Get(callMember)
	if call == nil {
		return false
	}
	at := slices.IndexFunc(earlier, func(b Block) bool { return b.Type == TypeToolResult && b.ToolUseID == call.Str() })
	// Without its result it is dropped, or it would pass for the user's.
	if picture, ok := imageIn(item); ok && at >= 0 {
		earlier[at].Images = append(earlier[at].Images, picture)
	}
	return true
}

// goBlind leaves the results' images out for a model that has refused them. Otherwise one would end its conversation for good.
func (c *call) goBlind(refused *refusal) bool {
	sent := slices.ContainsFunc(c.request.Messages, func(message Message) bool {
		return slices.ContainsFunc(message.Blocks, func(b Block) bool { return len(b.Images) > 0 })
	})
	blamed := refused.says("image", "multimodal", "multi-modal", "content must be a string") || refused.names("vision")
	if !once(&c.Blind, sent && blamed && !refused.overflow()) {
		return false
	}
	c.notify("The model does not take images, so it gets none. Choose another model to let it see.")
	return true
}
