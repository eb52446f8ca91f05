package pack

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"os/exec"
	"path/filepath"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/identity"
	. "keyward/internal/testkit"
)

type fixtures struct {
	Package string
	Keys    map[string]struct {
		Public string `json:"public_key"`
	}
	Files []struct {
		File, Reason, Version, Signer string
		Objects                       []string
		Signed                        string `json:"signed_bytes_sha256"`
	}
	Scenarios []struct {
		Name  string
		Steps []struct {
			Op, File, Reason string
			Force            bool
			Pinned           string `json:"pinned_after"`
			Version          string `json:"version_after"`
		}
	}
}

// keyNamed gives the fixtures' keys for A and B.
func keyNamed(name string) *identity.SigningKey {
	seed := sha256.Sum256([]byte("keyward fixture key " + name))
	return Must(identity.ParseSigningKey(Must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed[:])))))
}

func hasCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if (code == "" && err != nil) || (code != "" && !fault.Is(err, code)) {
		t.Fatalf("got %v, want the code %q", err, code)
	}
}

func TestPawFlowsFilesGiveTheirVerdicts(t *testing.T) {
	var all fixtures
	LoadJSON(t, &all, "pfp", "manifest.json")
	for _, want := range all.Files {
		p, err := Open(Outside(t, "fixtures", "pfp", want.File))
		if hasCode(t, err, fault.Code(want.Reason)); err != nil {
			continue
		}
		got := p.Summary()
		if got.Version != want.Version || got.Key != all.Keys[want.Signer].Public || got.Digest != "sha256:"+want.Signed ||
			len(got.Objects) != len(want.Objects) || got.Objects[0].ID != want.Objects[0] || got.Objects[0].Unusable != "" {
			t.Errorf("%s: %+v", want.File, got)
		}
	}
}

func TestPawFlowsScenariosGiveTheirVerdicts(t *testing.T) {
	var all fixtures
	LoadJSON(t, &all, "pfp", "manifest.json")
	for _, scenario := range all.Scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			s := newScene(t)
			for i, step := range scenario.Steps {
				var p *Package
				var err error
				if step.Op == "uninstall" {
					err = s.remove(all.Package, Consent{})
					step.Pinned = scenario.Steps[i-1].Pinned // stricter than PawFlow
				} else if p, err = Open(Outside(t, "fixtures", "pfp", step.File)); err == nil {
					consent := Consent{NewSigner: step.Force}
					switch {
					case scenario.Name == "downgrade" && i > 0:
						hasCode(t, s.install(p, consent), Downgrade)
						consent.Downgrade = true
					case i > 0 && scenario.Steps[i-1].Op == "uninstall":
						hasCode(t, s.install(p, consent), KeyMismatch)
						consent.NewSigner = true
					}
					err = s.install(p, consent)
				}
				hasCode(t, err, fault.Code(step.Reason))
				version := ""
				for _, installed := range Must(List(s.agent)) {
					version = installed.Version
				}
				if pinned := Must(s.Pins())[0].Key; pinned != all.Keys[step.Pinned].Public || version != step.Version {
					t.Fatalf("step %d left version %q and the pin %s", i, version, pinned)
				}
			}
		})
	}
}

func TestBuildsTheEntriesThatPawFlowBuilt(t *testing.T) {
	theirs := unzip(readFile(Outside(t, "fixtures", "pfp", "v1-key-a.pfp")))
	files := map[string]string{}
	for _, entry := range theirs {
		files[entry.name] = entry.content
	}
	for i, ours := range unzip(Must(Must(ReadFolder(folderWith(t, files))).sign(keyNamed("A")))) {
		if ours != theirs[i] {
			t.Errorf("got %v, want %v", ours, theirs[i])
		}
	}
}

const pythonVerifier = `
import base64, hashlib, json, sys, zipfile
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
z = zipfile.ZipFile(sys.argv[1])
C = lambda x: json.dumps(x, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
manifest, lock = json.loads(z.read("pfp.json")), json.loads(z.read("pfp.lock.json"))
assert C(manifest) == z.read("pfp.json"), C(manifest)
assert all(i.date_time == (1980, 1, 1, 0, 0, 0) and i.external_attr >> 16 & 0o777 == 0o644 for i in z.infolist())
assert lock["files"] == {n: "sha256:" + hashlib.sha256(z.read(n)).hexdigest()
    for n in z.namelist() if n not in ("pfp.lock.json", "signature.ed25519")}
key = Ed25519PublicKey.from_public_bytes(base64.b64decode(manifest["developer"]["public_key"][8:]))
key.verify(base64.b64decode(z.read("signature.ed25519")), C({"lock": lock, "manifest": manifest}))
`

func TestPythonVerifiesWhatIsBuilt(t *testing.T) {
	if exec.Command(Python(), "-c", "import cryptography").Run() != nil {
		t.Skip("needs Python with the cryptography package")
	}
	folder := folderWith(t, map[string]string{"a.js": "1", manifestEntry: `{"package": "ada.notes", "version": "1", "objects": [],
		"odd": {"10": 1, "9": 2, "__proto__": 3, "\uffff": 4, "😀": "<&>\u2028\u007f\u0001\n\/é"},
		"numbers": [1.0, 1.50, 1E3, 1e-7, 0.0001, 1e15, 1e16, -0, -0.0, 123456789012345678901234567890, 1.5e300]}`})
	built := Must(Must(ReadFolder(folder)).Build(NewPerson(t).Me(), BuildOptions{Out: filepath.Join(t.TempDir(), "a.pfp")}))
	if out, err := exec.Command(Python(), "-c", pythonVerifier, built.Path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
