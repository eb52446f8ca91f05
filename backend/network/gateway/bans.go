package gateway

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"keyward/backend/fault"
	"keyward/backend/internal/durable"
	"keyward/backend/network/edge"
	"keyward/backend/profile"
)

// Ban shuts out an IPv4 address, or the /64 of an IPv6 one. Each is a file, so another process can lift it without a lock.
type Ban struct {
	Address netip.Addr `json:"address"`
	Until   time.Time  `json:"until"`
}

func bansFolder(home *profile.Profile) string { return home.Path("gateway", "bans") }

func banPath(home *profile.Profile, network netip.Addr) string {
	return filepath.Join(bansFolder(home), strings.ReplaceAll(network.String(), ":", "_")+".json")
}

func save(home *profile.Profile, ban Ban) error {
	content, err := json.Marshal(ban)
	if err != nil {
		return err
	}
	return durable.ReplaceLazily(banPath(home, ban.Address), content)
}

func isLifted(home *profile.Profile, network netip.Addr) bool {
	_, err := os.Stat(banPath(home, network))
	return errors.Is(err, fs.ErrNotExist)
}

// Bans lists those in force, and clears away those that have run out.
func Bans(home *profile.Profile, now time.Time) ([]Ban, error) {
	entries, err := os.ReadDir(bansFolder(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Failed, "cannot read the gateway's bans: %w", err).
			WithHint("Run this as the user that runs the daemon.")
	}
	bans := []Ban{}
	for _, entry := range entries {
		var ban Ban
		path := filepath.Join(bansFolder(home), entry.Name())
		content, _ := os.ReadFile(path) // what cannot be read does not parse
		switch {
		case json.Unmarshal(content, &ban) != nil || path != banPath(home, ban.Address):
		case now.Before(ban.Until):
			bans = append(bans, ban)
		default:
			_ = os.Remove(path)
		}
	}
	return bans, nil
}

// Lift ends a ban. A running daemon notices at that address's next request.
func Lift(home *profile.Profile, typed string) error {
	address, err := netip.ParseAddr(strings.TrimSpace(typed))
	if err != nil {
		return fault.New(fault.Usage, "that is not an IP address").WithCure("see the banned ones", "gateway bans")
	}
	switch err := os.Remove(banPath(home, edge.Network(address.Unmap()))); {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Failed, "%s is not banned", address).WithCode(fault.NotFound).
			WithHint("Bans are kept in a profile. Is %s the daemon's?", profile.HomeVariable).
			WithCure("see those of this one", "gateway bans")
	case err != nil:
		return fault.New(fault.Failed, "cannot lift the ban: %w", err).WithHint("Run this as the user that runs the daemon.")
	}
	return nil
}
