package runner

import (
	"slices"

	"keyward/backend/runner/provider"
)

const (
	// maxStepImages keeps one step's row, which no compaction can divide, within what is read of a history.
	maxStepImages = 3
	// maxShownImages is how many bytes of the newest images a Conversation holds, and maxPassedImages how many it reads past.
	maxShownImages, maxPassedImages = 2 << 20, 32 << 20
)

// dropOlderImages leaves the last few among one step's results.
func dropOlderImages(results []provider.Block) {
	kept := 0
	for i := range slices.Backward(results) {
		if kept += len(results[i].Images); kept > maxStepImages && len(results[i].Images) > 0 {
			results[i].Content, results[i].Images = results[i].Content+"\n(Its image is left out: one step shows only its last few.)", nil
		}
	}
}

// imageRoom counts a conversation's images apart from its words, which a few of them would crowd out.
type imageRoom struct{ seen int }

// take is given rows from the newest back. It drops the images that are too old to show, and returns the bytes that it has counted.
func (r *imageRoom) take(blocks []provider.Block) (counted int) {
	for i, block := range slices.Backward(blocks) {
		for _, picture := range block.Images {
			if r.seen += len(picture.Base64); r.seen <= maxPassedImages {
				counted += len(picture.Base64)
			}
		}
		if r.seen > maxShownImages {
			blocks[i].Images = nil
		}
	}
	return counted
}

func shownImage(images []provider.Image) string {
	if len(images) == 0 || !images[0].Showable() {
		return ""
	}
	return images[0].URL()
}
