package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
	"keyward/backend/jsonv"
	"keyward/backend/profile"
	"keyward/internal/text"
)

// Draft is a folder that is fit to be signed. Reading it comes first, so that no key is made in vain.
type Draft struct {
	manifest *jsonv.Value
	content  map[string][]byte
	leftOut  []string
}

// Built is a package that has just been written.
type Built struct {
	Summary
	Path string `json:"path"`
	// NewKey is set if the publisher key was made for it.
	NewKey bool `json:"new_key"`
	// LeftOut are hidden files, agents and packages that lie in the folder.
	LeftOut []string `json:"left_out"`
}

// ReadFolder reads a folder that has a pfp.json.
func ReadFolder(folder string) (*Draft, error) {
	root, err := os.OpenRoot(folder)
	if err == nil {
		defer root.Close()
		if _, err = root.Stat(manifestEntry); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("it has no %s", manifestEntry)
		}
	}
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot read the package's folder: %w", err).
			WithHint("Give a folder that has a %s.", manifestEntry).WithCure("see one", "package build", "--help")
	}
	draft := &Draft{content: map[string][]byte{}, leftOut: []string{}}
	if err := draft.readFiles(root.FS()); err != nil {
		return nil, refuse(Malformed, "the folder cannot be packed: %w", err).
			WithHint("Rename or move what does not belong in the package.")
	}
	if err := draft.readManifest(); err != nil {
		return nil, refuse(Malformed, "%s is not valid: %w", manifestEntry, err).WithHint("Mend it, and build again.").
			WithCure("see a good one", "package build", "--help")
	}
	return draft, nil
}

// isLeftOut keeps .env, .git, an agent used for trying the package, and earlier builds from being published.
func isLeftOut(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return strings.HasPrefix(path.Base(name), ".") || extension == ".pfp" || extension == ".adf" || strings.HasPrefix(extension, ".adf-") ||
		name == lockEntry || name == signatureEntry
}

func (d *Draft) readFiles(folder fs.FS) error {
	var checked tally
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case isLeftOut(name):
			if d.leftOut = append(d.leftOut, name); entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%.100q is a link or a device, not a plain file", name)
		}
		info, err := entry.Info()
		if err == nil {
			err = checked.add(name, uint64(info.Size()))
		}
		if err == nil {
			d.content[name], err = fs.ReadFile(folder, name)
		}
		return err
	})
}

// readManifest fills in what goes without saying, and refuses an object that could never be installed.
func (d *Draft) readManifest() error {
	document, err := text.Decode(d.content[manifestEntry])
	if err != nil {
		return err
	}
	delete(d.content, manifestEntry)
	if d.manifest, err = parseStrictly(document); err != nil {
		return err
	}
	if d.manifest.Kind() == jsonv.Object && d.manifest.Get("format") == nil {
		d.manifest.SetString("format", manifestFormat)
	}
	if err := checkManifest(d.manifest); err != nil {
		return err
	}
	if developer := d.manifest.Get("developer"); developer != nil && developer.Kind() != jsonv.Object {
		return errors.New(`"developer" must be an object such as {"name": "Ada"}`)
	}
	ids := map[string]bool{}
	for i, object := range d.manifest.Get("objects").Items() {
		kind, name, entry := object.Get("type").Str(), object.Get("name").Str(), object.Get("path").Str()
		if kind == "" || name == "" || entry == "" {
			return fmt.Errorf(`object %d needs a "type", a "name" and a "path"`, i+1)
		}
		if object.Get("id") == nil {
			object.SetString("id", kind+":"+name)
		}
		entry = path.Clean(strings.ReplaceAll(entry, `\`, "/"))
		object.SetString("path", entry)
		id := object.Get("id").Str()
		if _, found := d.content[entry]; !found {
			return fmt.Errorf("%.100q names the file %.100q, which is not among those to pack", id, entry)
		}
		if why := whyUnusable(kindOf(object), entry, d.content); why != "" && isSupported(kindOf(object)) {
			return fmt.Errorf("%.100q cannot be used: %s", id, why)
		}
		if ids[id] {
			return fmt.Errorf("the object %.100q occurs twice", id)
		}
		ids[id] = true
	}
	return nil
}

// BuildOptions are the choices of a build.
type BuildOptions struct {
	// Out is the new file. Empty stands for NAME-VERSION.pfp in the working folder.
	Out string `json:"out"`
	// NewKey replaces the publisher key for good.
	NewKey bool `json:"new_key"`
}

// Build signs the draft with the install's publisher key. It never overwrites a file.
func (d *Draft) Build(install *profile.Install, options BuildOptions) (Built, error) {
	built := Built{Path: options.Out, LeftOut: d.leftOut}
	if built.Path == "" {
		built.Path = d.manifest.Get("package").Str() + "-" + d.manifest.Get("version").Str() + ".pfp"
		if !isEntryName(built.Path) || strings.ContainsAny(built.Path, "/:") {
			return built, fault.New(fault.Usage, "the version cannot be part of a file's name").WithCure("name the file", "--out")
		}
	}
	if _, err := os.Lstat(built.Path); err == nil {
		return built, fault.New(fault.Failed, "%s already exists", built.Path).WithCode(fault.Exists).
			WithHint("Raise the version, or delete that file.").WithCure("choose another", "--out")
	}
	if options.NewKey && d.manifest.Get("developer", "public_key") != nil {
		return built, namesAnotherKey()
	}
	key, created, err := install.PublisherKey(options.NewKey)
	if err != nil {
		return built, err
	}
	signed, err := d.sign(key)
	if err != nil {
		return built, err
	}
	// Reading it back holds the builder to every rule of the reader.
	verified, err := read(bytes.NewReader(signed), int64(len(signed)))
	if err != nil {
		return built, fault.From(err).WithHint("Make the package smaller, and build again.")
	}
	if err := durable.Create(built.Path, bytes.NewReader(signed)); err != nil {
		return built, fault.New(fault.Failed, "cannot write the package: %w", err).WithCure("choose another place", "--out")
	}
	built.Summary, built.NewKey = verified.summary, created
	return built, nil
}

func namesAnotherKey() error {
	return refuse(KeyMismatch, "%s names a key that is not your publisher key", manifestEntry).
		WithHint("Delete developer.public_key, and Keyward fills in yours. " +
			"Those who have the package from the other key must then accept the change.")
}

func (d *Draft) sign(key *identity.SigningKey) ([]byte, error) {
	der, err := key.DID().SPKI()
	if err != nil {
		return nil, err
	}
	public, manifest := keyFromSPKI(der), d.manifest.Clone()
	if named := manifest.Get("developer", "public_key"); named.Truthy() && !public.Equal(parseKey(named.Str())) {
		return nil, namesAnotherKey()
	}
	manifest.SetPath([]string{"developer", "public_key"}, jsonv.NewString(formatKey(public)))
	entries, hashes := map[string][]byte{manifestEntry: canonical(manifest)}, jsonv.NewObject()
	hashes.SetString(manifestEntry, hashOf(entries[manifestEntry]))
	for name, content := range d.content {
		entries[name] = content
		hashes.SetString(name, hashOf(content))
	}
	lock := jsonv.NewObject().SetString("format", lockFormat).Set("generated_at", jsonv.NewInt(0)).Set("files", hashes)
	signature := strings.TrimPrefix(key.Sign(signedBytes(manifest, lock)), "ed25519:")
	entries[lockEntry], entries[signatureEntry] = canonical(lock), []byte(signature)
	return writeArchive(entries)
}
