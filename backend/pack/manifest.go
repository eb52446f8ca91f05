package pack

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"keyward/backend/jsonv"
	"keyward/internal/text"
)

// Object is something that a package offers.
type Object struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Path string `json:"path"`
	// Unusable says why Keyward leaves it out, and is empty if it does not.
	Unusable string `json:"unusable"`
}

func isPackageName(name string) bool {
	return len(name) >= 3 && len(name) <= 122 && consistsOf(name, lowerCase+digits+"._-") && strings.Trim(name, "._-") == name
}

// checkManifest leaves out the key, which a manifest gets only when it is signed.
func checkManifest(manifest *jsonv.Value) error {
	version, category, objects := manifest.Get("version").Str(), manifest.Get("category"), manifest.Get("objects")
	switch {
	case manifest.Kind() != jsonv.Object:
		return errors.New("it is not a JSON object")
	case manifest.Get("format").Str() != manifestFormat:
		return fmt.Errorf(`"format" must be %q`, manifestFormat)
	case !isPackageName(manifest.Get("package").Str()):
		return errors.New(`"package" must be 3 to 122 lower-case letters and digits, with . _ or - between them`)
	case strings.TrimSpace(version) == "" || len(version) > 100:
		return errors.New(`"version" must be text of at most 100 characters, such as "1.0.0"`)
	case category.Kind() > jsonv.Null && strings.TrimSpace(category.Str()) == "":
		return errors.New(`"category" must be text, or be left out`)
	case objects.Kind() != jsonv.Array ||
		slices.ContainsFunc(objects.Items(), func(item *jsonv.Value) bool { return item.Kind() != jsonv.Object }):
		return errors.New(`"objects" must be a list of objects`)
	case len(objects.Items()) > maxEntries:
		return errors.New(`"objects" is past the limit of 10,000`)
	}
	return nil
}

// parseKey takes every spelling that the format allows, and gives nil for any other.
func parseKey(written string) ed25519.PublicKey {
	written = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(written), "ed25519:"))
	if block, _ := pem.Decode([]byte(written)); block != nil {
		return keyFromSPKI(block.Bytes)
	}
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString} {
		if key, err := decode(written); err == nil && len(key) == ed25519.PublicKeySize {
			return key
		}
	}
	return nil
}

func keyFromSPKI(der []byte) ed25519.PublicKey {
	parsed, _ := x509.ParsePKIXPublicKey(der) // nil on an error
	key, _ := parsed.(ed25519.PublicKey)
	return key
}

func formatKey(key ed25519.PublicKey) string {
	return "ed25519:" + base64.StdEncoding.EncodeToString(key)
}

func summarize(manifest *jsonv.Value, content map[string][]byte) Summary {
	summary := Summary{
		Package: manifest.Get("package").Str(), Version: manifest.Get("version").Str(),
		Description: text.Shorten(manifest.Get("description").Str(), 1000),
		Developer:   text.Shorten(manifest.Get("developer", "name").Str(), 100),
		Objects:     []Object{}, Entries: []Entry{}, Dependencies: []string{},
	}
	// Verdicts are kept, since many objects may name one large file.
	verdicts, used, skillFolders := map[[2]string]string{}, map[string]bool{}, map[string]bool{}
	for _, listed := range manifest.Get("objects").Items() {
		object := Object{Type: listed.Get("type").Str(), Path: listed.Get("path").Str()}
		object.ID = text.Shorten(cmp.Or(listed.Get("id").Str(), object.Type+":"+listed.Get("name").Str()), 200)
		kind, known := kindOf(listed), false
		if object.Unusable, known = verdicts[[2]string{kind, object.Path}]; !known {
			object.Unusable = whyUnusable(kind, object.Path, content)
			verdicts[[2]string{kind, object.Path}] = object.Unusable
		}
		if object.Unusable == "" {
			used[object.Path] = true
			if kind == "skill" {
				skillFolders[path.Dir(object.Path)] = true
			}
		}
		summary.Objects = append(summary.Objects, object)
	}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		// A skill brings the files beside it, unless that is the whole package.
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			used[name] = used[name] || skillFolders[folder]
		}
		summary.Entries = append(summary.Entries, Entry{name, len(content[name]), used[name]})
	}
	for _, needed := range manifest.Get("dependencies").Items() {
		summary.Dependencies = append(summary.Dependencies,
			text.Shorten(cmp.Or(needed.Str(), needed.Get("package").Str(), needed.JSON()), 200))
	}
	return summary
}

// kindOf is an object's type, or for code its language.
func kindOf(object *jsonv.Value) string {
	switch kind := object.Get("type").Str(); {
	case kind == "script", object.Get("runner").Str() == "javascript":
		return "script"
	case object.Get("runner").Str() == "python":
		return "python"
	default:
		return kind
	}
}

func isSupported(kind string) bool { return kind == "skill" || kind == "prompt" || kind == "script" }

func whyUnusable(kind, entry string, content map[string][]byte) string {
	data, found := content[entry]
	switch {
	case kind == "python":
		return "it is Python, which Keyward does not run"
	case !isSupported(kind):
		return fmt.Sprintf("Keyward has no use for the type %.40q", kind)
	case !found:
		return fmt.Sprintf("its file %.100q is not in the package", entry)
	case kind == "skill" && path.Base(entry) != "SKILL.md":
		return "a skill's file must be named SKILL.md"
	case kind == "script" && !slices.Contains([]string{".js", ".mjs", ".ts"}, path.Ext(entry)):
		return "a script's file must end in .js, .mjs or .ts"
	case kind == "prompt" && !isPrompt(data):
		return `a prompt's file must be JSON such as {"prompt": "Say hello."}`
	}
	return ""
}

func isPrompt(data []byte) bool {
	document, err := text.Decode(data)
	if err != nil {
		return false
	}
	fields, err := jsonv.Parse(document)
	return err == nil && fields.Get("prompt").Kind() == jsonv.String
}
