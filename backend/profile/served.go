package profile

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"

	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/durable"
)

// GivenHandle is an agent's name in its address. Others have that address, so it must outlast a restart.
type GivenHandle struct {
	// Wanted is the agent's own handle, which another may have had first.
	Wanted string `json:"wanted"`
	Handle string `json:"handle"`
	Path   string `json:"path"`
	// Since is when it was given, in Unix nanoseconds.
	Since int64 `json:"since,string"`
}

func (p *Profile) handlesPath() string { return p.Path("handles.json") }

// GivenHandles are by the agent's DID.
func (p *Profile) GivenHandles() (map[identity.DID]GivenHandle, error) {
	given := map[identity.DID]GivenHandle{}
	content, err := os.ReadFile(p.handlesPath())
	if err == nil {
		err = json.Unmarshal(content, &given)
	}
	if (err != nil && !errors.Is(err, fs.ErrNotExist)) || given == nil {
		return map[identity.DID]GivenHandle{},
			fault.New(fault.Failed, "cannot read %s, which keeps the agents' addresses", p.handlesPath()).
				WithHint("Restore it, or delete it. Agents of one name may then swap addresses.")
	}
	return given, nil
}

// KeepHandles adds to GivenHandles, durably.
func (p *Profile) KeepHandles(changed map[identity.DID]GivenHandle) error {
	unlock, err := p.lock("handles", true)
	if err != nil {
		return err
	}
	defer unlock()
	given, err := p.GivenHandles()
	if err != nil {
		return err
	}
	maps.Copy(given, changed)
	content, _ := json.Marshal(given) // these types always encode
	if err := durable.Replace(p.handlesPath(), content); err != nil {
		return cannotWrite(p.Home, err)
	}
	return nil
}

// Serving is a listener that is open now, and the agents at it.
type Serving struct {
	URL string `json:"url"`
	// Outward is set if other computers can reach it.
	Outward bool                    `json:"outward"`
	Handles map[identity.DID]string `json:"handles"`
}

const servingFolder = "serving"

// Announcement tells this profile's other processes of a listener.
type Announcement struct{ posting }

// NewAnnouncement says nothing until Set.
func (p *Profile) NewAnnouncement() *Announcement {
	return &Announcement{p.posting(servingFolder, rand.Text())}
}

// Set replaces what is announced.
func (a *Announcement) Set(serving Serving) error { return a.post(serving) }

// Withdraw ends it.
func (a *Announcement) Withdraw() { a.withdraw() }

// NowServing are this profile's listeners, in whichever process.
func (p *Profile) NowServing() []Serving { return posted[Serving](p, servingFolder) }
