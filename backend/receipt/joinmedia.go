package receipt

import "keyward/backend/merge"

func joinMedia(into *Grants, other Grants, choose Chooser) {
	for _, theirs := range other.Media {
		ours, has := into.MediaOf(theirs.Kind)
		switch alike := has && ours.described() == theirs.described(); {
		case alike:
			ours.Samples = ours.Samples || theirs.Samples
			into.PutMedia(ours)
		case !has || choose(Clash{"media " + string(theirs.Kind), ours.described(), theirs.described()}) == merge.Theirs:
			into.PutMedia(theirs)
		}
	}
}

// described says all of a grant but whether it takes voice samples.
func (m Media) described() string {
	words := m.Words() + ", with " + m.Model + " of " + m.Provider
	if m.Voice != "" {
		words += ", in the voice " + m.Voice
	}
	return words
}

func mediaWords(g Grants) (words []string) {
	for _, media := range g.Media {
		if words = append(words, media.described()); media.Samples {
			words = append(words, MediaPart(media.samplesSubject()))
		}
	}
	return words
}

// joinSamples comes after joinMedia, and keeps only the answers for the host that has won.
func joinSamples(into *Grants, other Grants, _ Chooser) {
	for _, stored := range other.Samples {
		if !into.HasSample(ParseSample(stored)) {
			into.Samples = append(into.Samples, stored)
		}
	}
	into.keepSamples()
}

func sampleWords(g Grants) (words []string) {
	for _, stored := range g.Samples {
		words = append(words, MediaPart(ParseSample(stored).subject()))
	}
	return words
}
