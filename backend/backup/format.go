// Package backup writes all of an owner's agents, settings and managed workspaces into one file, and brings them back.
//
// The file is a tar archive in the age format, encrypted to the owner's public key, so Create needs no phrase and Open needs
// nothing else. Anyone can encrypt to that key. So the archive ends with a signature of the install that made it, and Open
// reads it to the end before it gives out the Archive that Restore writes from.
package backup

import (
	"archive/tar"
	"encoding/json"
	"strings"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
)

// The entries of an archive, in their order. The three folders hold any number.
const (
	settingsEntry   = "settings.json"
	keysEntry       = "keys.json"
	recordsFolder   = "profile"
	agentsFolder    = "agents"
	workspaceFolder = "workspaces"
	manifestEntry   = "backup.json"
	signatureEntry  = "signature"
)

const (
	formatVersion = 1
	// signingPrefix keeps the signature from passing for any other that the runtime key makes.
	signingPrefix = "keyward-backup-v1\n"
	// signatureSize is known ahead, so that the signature can cover its own tar header.
	signatureSize = len("ed25519:") + 88

	// maxDocument bounds an entry that is read into memory.
	maxDocument = 64 << 20
	maxAgents   = 100_000
	maxName     = 4096
	// maxProblems bounds the list of what was left out. The rest are counted in its last line.
	maxProblems = 1000
)

// manifest says what an archive holds, and who stands behind it.
type manifest struct {
	Format    int       `json:"format"`
	CreatedAt time.Time `json:"created_at"`
	// Delegation is the owner's certificate for the key that signs.
	Delegation string `json:"delegation"`
	// Origins has the path that each agent had, by its name below agentsFolder.
	Origins map[string]string `json:"agents"`
	LeftOut []fleet.Problem   `json:"left_out"`
}

// storedKeys is keysEntry. Nothing but the archive and the key store ever holds it.
type storedKeys struct {
	Providers map[string]string `json:"provider_keys"`
	Publisher []byte            `json:"publisher_key_pkcs8,omitempty"`
}

// Progress is told how far the work is. It may be nil.
type Progress func(done, total int)

func (p Progress) tell(done, total int) {
	if p != nil {
		p(done, total)
	}
}

// Contents is what a backup holds.
type Contents struct {
	Path       string       `json:"path"`
	CreatedAt  time.Time    `json:"created_at" ts_type:"string"`
	OwnerDID   identity.DID `json:"owner_did"`
	Size       int64        `json:"size"`
	Agents     int          `json:"agents"`
	Workspaces int          `json:"workspaces"`
	// LeftOut is what could not be read when it was made.
	LeftOut []fleet.Problem `json:"left_out"`
	// Access is set by Open: the daemons and holders that a restore would bring to this computer, which cannot know whether they
	// have lost access since. Its owner must be asked.
	Access []agent.Holder `json:"access,omitempty"`
}

func signed(digest []byte) []byte { return append([]byte(signingPrefix), digest...) }

func encode(document any) []byte {
	content, _ := json.MarshalIndent(document, "", "  ") // these types always encode
	return append(content, '\n')
}

// place splits an entry's name into its folder and the rest. It refuses a name that could lead out of that folder, and an
// entry of a kind that the folder never has.
func place(header *tar.Header) (folder, rest string, _ error) {
	name := header.Name
	if header.Typeflag == tar.TypeDir {
		name = strings.TrimSuffix(name, "/")
	}
	plain := len(name) <= maxName
	for part := range strings.SplitSeq(name, "/") {
		plain = plain && part != "" && part != "." && part != ".."
	}
	folder, rest, _ = strings.Cut(name, "/")
	inWorkspace := folder == workspaceFolder && strings.Contains(rest, "/")
	switch header.Typeflag {
	case tar.TypeReg:
		plain = plain && (folder != workspaceFolder || inWorkspace) && (rest != "" || (folder != agentsFolder && folder != recordsFolder))
	case tar.TypeDir:
		plain = plain && folder == workspaceFolder && rest != ""
	case tar.TypeSymlink:
		plain = plain && inWorkspace
	default:
		plain = false
	}
	for key := range header.PAXRecords { // a sparse file unpacks to any size
		plain = plain && !strings.HasPrefix(key, "GNU.sparse.")
	}
	if !plain {
		return "", "", fault.New(fault.Refused, "the archive has an entry that no backup has: %.200q", header.Name).WithHint(useAnother)
	}
	return folder, rest, nil
}

const useAnother = "Nothing was restored. Use another backup."
