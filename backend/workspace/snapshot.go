package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"io/fs"
	"path"
	"sync"
	"time"

	"keyward/backend/fault"
)

// The limits of what is kept for an undo.
const (
	maxFollowed = 300_000
	// maxKept counts a folder's files before a turn, and maxKeptAfter those that it changed.
	maxKept      = 1 << 30
	maxKeptAfter = 128 << 20
	// maxKeptIgnored takes in local settings, and leaves out what was built.
	maxKeptIgnored = 256 << 10
)

// coarsestTick is that of a disk's clock. A file that was written so recently could change again and keep its times.
const coarsestTick = 2 * time.Second

type nodeKind uint8

const (
	absent nodeKind = iota
	fileNode
	linkNode
	folderNode
	// These are folders whose content is not followed.
	ignoredNode
	gitNode
	unreadableNode
)

// stamp changes when a file does.
type stamp struct {
	Size, Modified, Changed int64
	Mode                    fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), changeTime(info), info.Mode()}
}

// node is what one path held. Its fields have fixed sizes, since it is stored as it is.
type node struct {
	Kind  nodeKind
	Stamp stamp
	// Recent is set if Stamp cannot vouch for the content.
	Recent bool
	// Digest is of the content, or of a link's target. It is zero for a file that was not read.
	Digest [sha256.Size]byte
	Copy   span
}

func (n node) hasContent() bool { return n.Kind == fileNode || n.Kind == linkNode }
func (n node) isRead() bool     { return n.Digest != [sha256.Size]byte{} }

func (n node) sameAs(other node) bool {
	switch {
	case n.Kind != other.Kind:
		return false
	case n.isRead() && other.isRead():
		return n.Digest == other.Digest && n.Stamp.Mode == other.Stamp.Mode
	case n.hasContent() || n.Kind == ignoredNode:
		return n.Stamp == other.Stamp
	}
	return true
}

// nodes are by path. JSON itself would be slow for so many, and would mend names that are not UTF-8.
type nodes map[string]node

func (all nodes) MarshalText() ([]byte, error) {
	var packed []byte
	for name, n := range all {
		packed, _ = binary.Append(append(append(packed, name...), 0), binary.LittleEndian, &n) // its size is fixed
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

func (all *nodes) UnmarshalText(encoded []byte) error {
	*all = nodes{}
	packed, err := base64.StdEncoding.AppendDecode(nil, encoded)
	for err == nil && len(packed) > 0 {
		var n node
		var size int
		name, rest, _ := bytes.Cut(packed, []byte{0})
		size, err = binary.Decode(rest, binary.LittleEndian, &n)
		(*all)[string(name)], packed = n, rest[size:]
	}
	return err
}

// snapshot is a folder at one moment, without its hidden files.
type snapshot struct {
	// Pack names the file that holds the copies.
	Pack  string
	Nodes nodes
	// Patterns are what git was told to ignore, by folder.
	Patterns map[string]string
}

// scan reads only the files that differ from an earlier snapshot, and copies them into the pack.
// With samePatterns it ignores what that one did, so that an edited .gitignore makes no file seem new or gone.
func (f *Folder) scan(ctx context.Context, earlier snapshot, into *pack, samePatterns bool) (snapshot, error) {
	rules, err := f.rules(ctx)
	if err != nil {
		return snapshot{}, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	now := snapshot{Pack: earlier.Pack, Nodes: make(nodes, len(earlier.Nodes)), Patterns: map[string]string{}}
	var mu sync.Mutex
	note := func(path string, n node) {
		mu.Lock()
		defer mu.Unlock()
		if now.Nodes[path] = n; len(now.Nodes) > maxFollowed {
			fail(fault.New(fault.Failed, "it has over 300,000 files outside the folders that git ignores"))
		}
	}
	walk := treeWalk{unreadable: func(path string) { note(path, node{Kind: unreadableNode}) }}
	walk.patterns = func(in branch) string {
		if samePatterns {
			return earlier.Patterns[in.prefix]
		}
		patterns := in.patterns()
		mu.Lock()
		defer mu.Unlock()
		now.Patterns[in.prefix] = patterns
		return patterns
	}
	walk.visit = func(in branch, path string, info fs.FileInfo) bool {
		n := node{Kind: kindOf(info), Stamp: stampOf(info)}
		switch old := earlier.Nodes[path]; {
		case isGitName(info.Name()):
			n.Kind = gitNode
		case n.Kind == folderNode:
			if old.Kind == ignoredNode && samePatterns || in.ignores.cover(path, true) && (old.Kind == absent || !samePatterns) {
				n.Kind = ignoredNode
			}
		case n.Kind == absent || rules.Hides(path, info):
			return false
		case old.Stamp == n.Stamp && !old.Recent && old.Copy != span{}:
			n = old
		case info.Size() <= maxKeptIgnored || info.Size() <= MaxFile && !in.ignores.cover(path, false):
			if err := n.copyInto(into, in, info, old); err != nil {
				fail(err)
			}
		}
		note(path, n)
		return n.Kind == folderNode
	}
	err = walk.run(ctx, branch{Root: f.root})
	return now, err
}

// kindOf is absent for a pipe, a socket or a device.
func kindOf(info fs.FileInfo) nodeKind {
	switch info.Mode().Type() {
	case 0:
		return fileNode
	case fs.ModeSymlink:
		return linkNode
	case fs.ModeDir:
		return folderNode
	}
	return absent
}

// copyInto leaves a file that cannot be read, or that has no room, known by its stamp alone.
func (n *node) copyInto(into *pack, in branch, info fs.FileInfo, old node) (err error) {
	n.Recent = time.Since(time.Unix(0, n.Stamp.Changed)) < coarsestTick
	if old.Copy == (span{}) && !into.fits(info.Size()) {
		return nil
	}
	if content, readable := n.read(in, info); readable {
		if n.Copy = old.Copy; n.Digest != old.Digest || old.Copy == (span{}) {
			n.Copy, err = into.add(content)
		}
	}
	return err
}

// read sets the digest.
func (n *node) read(in branch, info fs.FileInfo) (content []byte, readable bool) {
	var err error
	if n.Kind == linkNode {
		var target string
		target, err = in.Readlink(info.Name())
		content = []byte(target)
	} else {
		content, err = in.readListed(info.Name(), info, MaxFile)
	}
	if err == nil {
		n.Digest = sha256.Sum256(content)
	}
	return content, err == nil
}

// isBelowUnreadable is true of a path about which the snapshot can say nothing.
func (s snapshot) isBelowUnreadable(name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if s.Nodes[folder].Kind == unreadableNode {
			return true
		}
	}
	return false
}
