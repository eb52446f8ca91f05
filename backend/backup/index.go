package backup

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
)

// index is what a restore must know before it writes.
type index struct {
	manifest   manifest
	agents     []agentEntry
	workspaces int
	// signature tells this backup from any other.
	signature string
}

type agentEntry struct {
	name   string
	size   int64
	digest []byte
}

// readIndex reads a whole tar stream, and fails unless an install of the owner's has signed it. It parses only the manifest.
func readIndex(plain io.Reader, owner identity.DID) (found index, _ error) {
	digest := sha256.New()
	entries, buffer := tar.NewReader(io.TeeReader(plain, digest)), make([]byte, bufferSize)
	var contents []byte
	for names := 0; ; {
		header, err := entries.Next()
		if err == io.EOF || errors.Is(err, tar.ErrHeader) { //nolint:errorlint // a wrapped one is age's, for a file that is cut short
			return found, notSigned()
		}
		if err != nil {
			return found, err
		}
		folder, rest, err := place(header)
		switch {
		case err != nil:
		case header.Name == signatureEntry:
			return found, found.verify(entries, plain, digest.Sum(nil), contents, owner)
		case header.Name == manifestEntry:
			contents, err = readDocument(header.Name, entries)
		case folder == agentsFolder:
			if names += len(rest); len(found.agents) == maxAgents || names > maxDocument {
				return found, fault.New(fault.Refused, "the backup is past the limit of %d agents", maxAgents)
			}
			own := sha256.New()
			_, err = io.CopyBuffer(own, entries, buffer)
			found.agents = append(found.agents, agentEntry{rest, header.Size, own.Sum(nil)})
		case folder == workspaceFolder && !strings.Contains(rest, "/"):
			found.workspaces++
		}
		if err != nil {
			return found, err
		}
	}
}

func (i *index) verify(entries *tar.Reader, plain io.Reader, digest, contents []byte, owner identity.DID) error {
	signature, err := io.ReadAll(io.LimitReader(entries, int64(signatureSize)+1))
	if err != nil {
		return err
	}
	if _, err := entries.Next(); err == nil {
		return notSigned()
	}
	if _, err := io.Copy(io.Discard, plain); err != nil { // only age's last block shows that nothing is missing
		return err
	}
	var signer struct {
		Format     int    `json:"format"`
		Delegation string `json:"delegation"`
	}
	if json.Unmarshal(contents, &signer) != nil {
		return notSigned()
	}
	if signer.Format > formatVersion {
		return fault.New(fault.Refused, "the backup is in format %d, from a newer Keyward", signer.Format).WithHint("Update Keyward.")
	}
	delegation, err := attest.Parse(signer.Delegation)
	if err != nil || delegation.Issuer() != owner || !delegation.Proves(attest.Runtime, delegation.Subject(), time.Now()) ||
		!delegation.Subject().Verify(signed(digest), string(signature)) {
		return notSigned()
	}
	i.signature = string(signature)
	return json.Unmarshal(contents, &i.manifest)
}

func notSigned() error {
	return fault.New(fault.Refused, "this file is encrypted to you, but none of your computers signed it as a backup").
		WithHint("Anyone who has your contact card can make such a file. " + useAnother)
}

func readDocument(name string, from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, maxDocument+1))
	if len(content) > maxDocument {
		return nil, pastLimit(name)
	}
	return content, err
}

func pastLimit(name string) error {
	return fault.New(fault.Refused, "%.200q is past the limit of %d MiB for a record in a backup", name, maxDocument>>20)
}
