package gateway

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"html"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"keyward/backend/fault"
)

//go:embed skins
var builtInSkins embed.FS

// Skin is the look of the page that asks for the key.
type Skin struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`

	template    string
	placeholder *regexp.Regexp
}

// LoadSkin reads a built-in skin by name, or else a folder. An empty name is the plain one.
func LoadSkin(name string) (Skin, error) {
	name = cmp.Or(name, "plain")
	folder := os.DirFS(name)
	if name == "plain" || name == "terminal" {
		folder, _ = fs.Sub(builtInSkins, "skins/"+name) // it fails only for a path that is not valid
	}
	skin, err := readSkin(folder)
	if err != nil {
		return Skin{}, fault.New(fault.Refused, "the gateway skin %.200q cannot be used: %w", name, err).
			WithHint("A skin is plain, terminal, or a folder with skin.json and template.html.")
	}
	return skin, nil
}

func readSkin(folder fs.FS) (skin Skin, err error) {
	description, err := readPart(folder, "skin.json")
	if err != nil {
		return skin, err
	}
	if json.Unmarshal([]byte(description), &skin) != nil {
		return skin, errors.New("skin.json is not a JSON object with a name, a title and a description")
	}
	if skin.template, err = readPart(folder, "template.html"); err == nil && !strings.Contains(skin.template, formPath) {
		err = errors.New("template.html has no form that posts to " + formPath)
	}
	skin.placeholder = regexp.MustCompile(`\{\{\s*(next_url|error|cooldown)\s*\}\}`)
	return skin, err
}

func readPart(folder fs.FS, name string) (string, error) {
	const limit = 1 << 20
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if len(content) > limit {
		return "", errors.New(name + " is past the limit of 1 MiB")
	}
	return string(content), err
}

// render makes one pass, so that a placeholder inside a value stays text.
func (s Skin) render(next, words, cooldown string) string {
	values := map[string]string{"next_url": next, "error": words, "cooldown": cooldown}
	return s.placeholder.ReplaceAllStringFunc(s.template, func(found string) string {
		return html.EscapeString(values[strings.TrimSpace(strings.Trim(found, "{}"))])
	})
}
