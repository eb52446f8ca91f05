package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/secrets"
	"keyward/backend/workspace"
)

// workspaceCall is what a call on the workspace was shown to be. It runs as that, or not at all.
type workspaceCall struct {
	info        workspace.Info
	basis, diff string
}

type (
	workspaceEffect func(context.Context, *Call, workspace.Workspace) error
	workspaceRun    func(context.Context, *Call, workspace.Workspace) (string, error)
)

// OfWorkspace are the tools that a grant offers. Each call is held to the grant as it is then.
func OfWorkspace(grant receipt.Workspace) (offered []Tool) {
	offer := func(operation workspace.Operation, effect workspaceEffect, run workspaceRun, tool Tool) {
		if grant.Kind == "" || workspace.InfoOf(grant).Allow(operation) != nil {
			return
		}
		tool.Name, tool.Granted, tool.Gives = receipt.WorkspaceTools+string(operation), true, Words
		if effect != nil {
			tool.Effect = func(c *Call) error {
				return c.Workspace.Use(c.ctx, operation, func(ctx context.Context, w workspace.Workspace) error {
					c.shown.info = w.Info()
					return effect(ctx, c, w)
				})
			}
		}
		tool.Run = func(ctx context.Context, c *Call) (output string, err error) {
			err = c.Workspace.Use(ctx, operation, func(ctx context.Context, w workspace.Workspace) (err error) {
				if effect != nil && w.Info() != c.shown.info {
					return failure("TOOL_ERROR", "The workspace changed meanwhile, so nothing was done.")
				}
				output, err = run(ctx, c, w)
				return err
			})
			return output, err
		}
		offered = append(offered, tool)
	}
	change := func(operation workspace.Operation, description string, schema *jsonschema.Schema) {
		tool := Tool{Class: gate.Change, Description: description, Schema: schema, Subject: "path"}
		offer(operation, fileChange(operation).preview, fileChange(operation).apply, tool)
	}
	path, yes := aString("From the workspace's top"), &jsonschema.Schema{Type: "boolean"}
	offer(workspace.List, nil, listWorkspace, Tool{
		Class: gate.Read, Description: "List one folder of your workspace.",
		Schema: object(properties{"path": aString("The top if left out"), "skip": aNumber("Entries to pass over")}),
	})
	offer(workspace.Read, nil, readWorkspace, Tool{
		Class: gate.Read, Description: "Read a text file of your workspace. A long one comes in pages.", Subject: "path",
		Schema: object(properties{
			"path": path, "start_line": aNumber("The first line, from 1"), "end_line": aNumber("The last line"),
			"offset": aNumber("The byte that the page before named"),
		}, "path"),
	})
	offer(workspace.Search, nil, searchWorkspace, Tool{
		Class: gate.Read, Description: "Find the lines in your workspace's files that match a regular expression.",
		Schema: object(properties{
			"pattern": aString("RE2 syntax"), "path": aString("A folder or a file; the top if left out"),
			"glob": aString("Only files named so, as in *.go"), "ignore_case": yes,
		}, "pattern"),
	})
	change(workspace.Write, "Make or replace a file of your workspace, and the folders that it needs.",
		object(properties{"path": path, "content": aString("")}, "path", "content"))
	change(workspace.Edit, "Replace a piece of text in a file of your workspace.", object(properties{
		"path": path, "old_text": aString("Exactly as it is in the file, where it occurs once"),
		"new_text": aString(""), "replace_all": yes,
	}, "path", "old_text", "new_text"))
	change(workspace.Delete, "Delete a file, a link or an empty folder of your workspace.", object(properties{"path": path}, "path"))
	offer(workspace.Exec, previewCommand, runCommand, commandTool())
	return offered
}

func (c *Call) whole(name string) int64 { return int64(min(max(c.Args.Get(name).Float(), 0), 1<<53)) }

func (c *Call) count(name string) int { return int(min(c.whole(name), math.MaxInt32)) }

// room is how much of a result the caller will see, less what a last line needs to say where it goes on.
func (c *Call) room() int {
	const usual, lastLine = 48 << 10, 200
	if c.Caller != gate.Model {
		return workspace.MaxPage
	}
	return max(min(cmp.Or(c.ResultLimit, usual), usual)-lastLine, lastLine)
}

// fitting joins as many lines as there is room for, and at least one.
func fitting(lines []string, room int) (text string, left int) {
	taken := 0
	for ; taken < len(lines) && (taken == 0 || room > len(lines[taken])); taken++ {
		room -= len(lines[taken]) + 1
	}
	return strings.ToValidUTF8(strings.Join(lines[:taken], "\n"), "?"), len(lines) - taken
}

func listWorkspace(ctx context.Context, c *Call, w workspace.Workspace) (string, error) {
	listing, err := w.List(ctx, workspace.ListRequest{Path: c.text("path"), Skip: c.count("skip")})
	var lines []string
	for _, entry := range listing.Entries {
		switch entry.Type {
		case "folder":
			lines = append(lines, entry.Name+"/")
		case "file":
			lines = append(lines, fmt.Sprintf("%s (%d bytes)", entry.Name, entry.Size))
		default:
			lines = append(lines, fmt.Sprintf("%s (%s)", entry.Name, entry.Type))
		}
	}
	text, left := fitting(lines, c.room())
	if left+listing.More > 0 {
		text += fmt.Sprintf("\n[%d more. Go on with skip %d.]", left+listing.More, c.count("skip")+len(lines)-left)
	}
	return cmp.Or(text, "[The folder is empty.]"), err
}

func readWorkspace(ctx context.Context, c *Call, w workspace.Workspace) (string, error) {
	patterns := secrets.PatternsIn(c.State, c.Hidden...)
	request := workspace.ReadRequest{Path: c.text("path"), Offset: c.whole("offset"), Bytes: c.room(), Margin: patterns.Reach()}
	if request.Offset == 0 {
		request.Line = max(c.count("start_line"), 1)
		if last := c.count("end_line"); last > 0 {
			if request.Lines = last - request.Line + 1; request.Lines < 1 {
				return "", invalid("end_line is before start_line.")
			}
		}
	}
	page, err := w.Read(ctx, request)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(page.Content, 0) >= 0 {
		return "", failure("TOOL_ERROR", "That file of %d bytes is binary or UTF-16, and only UTF-8 text can be read.", page.Size)
	}
	text := redactedText(page, patterns)
	if end := page.Offset + int64(len(page.Content)); end < page.Size {
		text += fmt.Sprintf("\n[The file has %d bytes. Go on with offset %d.]", page.Size, end)
	}
	return text, nil
}

// redactedText looks at the margins too, since a secret that the page's edge cuts would not be known.
func redactedText(page workspace.Page, patterns secrets.Patterns) string {
	redacted := patterns.SameLength().Last(slices.Concat(page.Before, page.Content, page.After))
	return strings.ToValidUTF8(string(redacted[len(page.Before):][:len(page.Content)]), "?")
}

// matchedText reads a line again if the search has shortened it, since the cut may be in the middle of a secret.
func matchedText(ctx context.Context, w workspace.Workspace, match workspace.Match, patterns secrets.Patterns) string {
	start, shortened := strings.CutSuffix(match.Text, "…")
	if !shortened || start == "" || patterns.Reach() == 0 {
		return match.Text
	}
	request := workspace.ReadRequest{Path: match.Path, Line: match.Line, Lines: 1, Bytes: len(start), Margin: patterns.Reach()}
	page, err := w.Read(ctx, request)
	if err != nil {
		return "…"
	}
	return redactedText(page, patterns) + "…"
}

func searchWorkspace(ctx context.Context, c *Call, w workspace.Workspace) (string, error) {
	matches, err := w.Search(ctx, workspace.Query{
		Pattern: c.text("pattern"), IgnoreCase: c.Args.Get("ignore_case").Truthy(), Path: c.text("path"), Glob: c.text("glob"),
	})
	var lines []string
	patterns, room := secrets.PatternsIn(c.State, c.Hidden...), c.room()
	for _, match := range matches.Found {
		line := fmt.Sprintf("%s:%d: %s", match.Path, match.Line, matchedText(ctx, w, match, patterns))
		if lines, room = append(lines, line), room-len(line); room < 0 {
			break
		}
	}
	text, left := fitting(lines, c.room())
	if len(lines)-left < len(matches.Found) || matches.More {
		text += "\n[There are more. Narrow the search.]"
	}
	return cmp.Or(text, "[Nothing matches.]"), err
}

type fileChange workspace.Operation

func (kind fileChange) of(c *Call) workspace.Change {
	return workspace.Change{
		Operation: workspace.Operation(kind), Path: c.text("path"), Content: c.text("content"),
		Old: c.text("old_text"), New: c.text("new_text"), All: c.Args.Get("replace_all").Truthy(),
	}
}

func (kind fileChange) preview(ctx context.Context, c *Call, w workspace.Workspace) error {
	change := kind.of(c)
	change.Preview = true
	changed, err := w.Change(ctx, change)
	c.Scope, c.shown.basis, c.shown.diff = fmt.Sprintf("for %q", changed.Path), changed.Basis, changed.Diff
	return err
}

func (kind fileChange) apply(ctx context.Context, c *Call, w workspace.Workspace) (string, error) {
	change := kind.of(c)
	change.Shown = c.shown.basis
	switch changed, err := w.Change(ctx, change); {
	case err != nil:
		return "", err
	case change.Operation == workspace.Delete:
		return "Deleted " + changed.Path + ".", nil
	case changed.Existed:
		return "Changed " + changed.Path + ".", nil
	default:
		return "Made " + changed.Path + ".", nil
	}
}
