package pack

import (
	"cmp"
	"slices"
	"strings"
)

// follows reports whether a version is known to be the same as another or later.
// The format allows any text, so what cannot be ordered counts as a step back.
func follows(version, other string) bool {
	release, stage, ok := splitVersion(version)
	otherRelease, otherStage, otherOK := splitVersion(other)
	if !ok || !otherOK {
		return version == other
	}
	if order := slices.CompareFunc(release, otherRelease, compareParts); order != 0 {
		return order > 0
	}
	// A release comes after its previews.
	return stage == nil || (otherStage != nil && slices.CompareFunc(stage, otherStage, compareParts) >= 0)
}

// splitVersion reads a semantic version, with any number of parts.
func splitVersion(version string) (release, stage []string, ok bool) {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "+")
	numbers, preview, isPreview := strings.Cut(version, "-")
	if release = strings.Split(numbers, "."); slices.ContainsFunc(release, func(part string) bool { return !consistsOf(part, digits) }) {
		return nil, nil, false
	}
	for len(release) > 0 && consistsOf(release[len(release)-1], "0") {
		release = release[:len(release)-1]
	}
	if isPreview {
		stage = strings.Split(preview, ".")
	}
	return release, stage, true
}

// compareParts orders numbers by value, and before words.
func compareParts(a, b string) int {
	switch aIsNumber, bIsNumber := consistsOf(a, digits), consistsOf(b, digits); {
	case aIsNumber && bIsNumber:
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	case aIsNumber:
		return -1
	case bIsNumber:
		return 1
	default:
		return strings.Compare(a, b)
	}
}
