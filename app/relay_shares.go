package app

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"keyward/backend/fault"
	"keyward/backend/network/mesh"
	"keyward/backend/network/relay"
	"keyward/backend/profile"
)

// maxWarnings are kept for each shared folder, the newest last.
const maxWarnings = 10

// SharedFolder is a folder that the window offers to an agent on a daemon.
type SharedFolder struct {
	ID      string       `json:"id"`
	Address string       `json:"address"`
	Share   relay.Share  `json:"share"`
	Status  relay.Status `json:"status"`
	// Warnings say what the sandbox did about files that a command left.
	Warnings []string `json:"warnings"`
	// Failure is why it gave up.
	Failure *Failure `json:"failure"`

	end func()
}

// sharedFolders each have a connection of their own, so that one starts and stops without cutting off another's command.
type sharedFolders struct {
	mu  sync.Mutex
	all []*SharedFolder
}

// ListSharedFolders are in the order in which they were shared.
func (s *RelayService) ListSharedFolders() []SharedFolder {
	folders := &s.relay.folders
	folders.mu.Lock()
	defer folders.mu.Unlock()
	listed := []SharedFolder{}
	for _, folder := range folders.all {
		listed = append(listed, *folder)
	}
	return listed
}

// ShareFolder offers it until StopSharing, or until the app quits.
func (s *RelayService) ShareFolder(address, gatewayKey string, share relay.Share) error {
	return s.changeProfile(func(home *profile.Profile) error {
		if _, err := mesh.ParseAddress(address); err != nil {
			return err
		}
		client, err := mesh.ClientFor(address, optional(gatewayKey))
		if err != nil {
			return err
		}
		share.Agent, share.Folder = strings.TrimSpace(share.Agent), strings.TrimSpace(share.Folder)
		if !filepath.IsAbs(share.Folder) && !strings.HasPrefix(share.Folder, "~") {
			return fault.New(fault.Usage, "the folder's path is not a full one").WithHint("Choose the folder, or type its whole path.")
		}
		folder := &SharedFolder{ID: rand.Text(), Address: strings.TrimSpace(address), Share: share, Warnings: []string{}}
		show := func(change func()) {
			s.relay.folders.mu.Lock()
			change()
			s.relay.folders.mu.Unlock()
			s.announceChange()
		}
		offering := relay.WithoutKey(home)
		err = offering.Offer(context.Background(), relay.Sharing{Shares: []relay.Share{share}, Warn: func(note string) {
			show(func() { folder.Warnings = append(folder.Warnings[max(0, len(folder.Warnings)+1-maxWarnings):], note) })
		}})
		if err != nil {
			return err
		}
		return s.relay.folders.start(folder, func(ctx context.Context) {
			err := guardErr(func() error {
				return offering.Run(ctx, client, address, func(status relay.Status) { show(func() { folder.Status = status }) })
			})
			if ctx.Err() == nil {
				show(func() { folder.Status, folder.Failure = relay.Status{}, failureOf(err) })
			}
		})
	})
}

// StopSharing returns when any command in the folder has ended.
func (s *RelayService) StopSharing(id string) {
	s.relay.folders.stop(func(folder *SharedFolder) bool { return folder.ID == id })
	s.announceChange()
}

// start takes the place of a like one that has given up.
func (f *sharedFolders) start(folder *SharedFolder, run func(context.Context)) error {
	alike := func(other *SharedFolder) bool {
		return other.Address == folder.Address && strings.EqualFold(other.Share.Agent, folder.Share.Agent)
	}
	f.stop(func(other *SharedFolder) bool { return alike(other) && other.Failure != nil })
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.ContainsFunc(f.all, alike) {
		return fault.New(fault.Failed, "you already share a folder with %s there", folder.Share.Agent).
			WithHint("Stop sharing that one first.")
	}
	folder.end = inBackground(run)
	f.all = append(f.all, folder)
	return nil
}

func (f *sharedFolders) stop(chosen func(*SharedFolder) bool) {
	var ending sync.WaitGroup
	defer ending.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.all = slices.DeleteFunc(f.all, func(folder *SharedFolder) bool {
		if !chosen(folder) {
			return false
		}
		ending.Go(folder.end)
		return true
	})
}

func (f *sharedFolders) close() { f.stop(func(*SharedFolder) bool { return true }) }
