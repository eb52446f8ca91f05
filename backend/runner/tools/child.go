package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/reach"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/secret"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

func childTool() Tool {
	return Tool{
		Name: "sys_create_adf", Class: gate.Change, Effect: checkChild, Run: createChild,
		Description: "Create another agent in your folder. It starts with your settings. " +
			"Any other argument replaces that section of them, and may only narrow what it can do.",
		Schema: object(properties{
			"name": aString(""), "description": aString(""), "instructions": aString(""),
			"secrets": listOf("string", "The names of the secrets that it gets; no others"),
			"files":   listOf("object", "Files to copy, each {parent_path, child_path}"),
		}, "name"),
	}
}

// childConfig is the parent's, with the sections that the call replaces.
func childConfig(c *Call) (*jsonv.Value, error) {
	for _, key := range []string{"location", "template"} {
		if c.Args.Get(key).Truthy() {
			return nil, invalid("A child is made in your own folder and from your own settings, so %s is not taken.", key)
		}
	}
	inherited := config.ForChild(c.State.Config, jsonv.NewObject())
	child := config.ForChild(c.State.Config, c.Args.Omit("name", "secrets", "files", "location", "template"))
	verdict, err := judgeSettings(c.State, inherited, child)
	if obstacles := slices.Concat(verdict.Protections, verdict.Concerns); err == nil && len(obstacles) > 0 {
		err = failure("PROTECTION_DENIED", "A child keeps its parent's guards. %s", obstacles[0])
	}
	return child, err
}

func checkChild(c *Call) error {
	if c.State.Headless || c.State.Locked() || c.State.Privacy != nil {
		return failure("NOT_CONFIGURED",
			"An agent that is private, has a local lock, or is on a daemon without the phrase cannot create another.")
	}
	c.Protections = append(c.Protections, "The new agent has spending caps of its own, as large as this one's, and may use your providers.")
	if len(c.Args.Get("secrets").Items()) > 0 {
		c.Protections = append(c.Protections, "The new agent gets a copy of "+strings.Join(c.Args.Get("secrets").Strings(), ", ")+".")
	}
	_, err := childConfig(c)
	return err
}

func createChild(_ context.Context, c *Call) (string, error) {
	inherited, err := childConfig(c)
	if err != nil {
		return "", err
	}
	files, err := childFiles(c)
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(c.State.Path), strings.Map(func(r rune) rune {
		if r == '-' || text.IsAlphanumeric(r) {
			return r
		}
		return '_'
	}, c.text("name"))+".adf")
	child, err := agent.CreateWith(c.State.Install, path, c.text("name"), func(e *custody.Edit) error {
		e.Config = config.Adopt(inherited, e.Config)
		e.Meta[adf.MetaParent] = string(c.State.DID)
		for _, file := range files {
			if err := e.Tx.PutFile(file); err != nil {
				return err
			}
		}
		return inherit(c, e)
	})
	if err != nil {
		return "", asInput(err)
	}
	return fmt.Sprintf("Created %s.\nFile: %s\nDID: %s", child.Name(), filepath.Base(child.Path()), child.DID()), nil
}

// childFiles are those asked for, after the code that the inherited settings run.
func childFiles(c *Call) (files []adf.WorkFile, _ error) {
	for _, code := range c.State.Code {
		if code.Referenced {
			files = append(files, adf.WorkFile{Path: code.Path, Content: code.Content, MimeType: "text/plain"})
		}
	}
	for _, asked := range c.Args.Get("files").Items() {
		file, err := c.file(asked.Get("parent_path").Str())
		if err != nil {
			return nil, err
		}
		// The child does not know its parent's secrets, and so could not redact them.
		file.Path, file.Content = asked.Get("child_path").Str(), []byte(c.Redactor(c.State)(string(file.Content)))
		if err := checkPath(file.Path); err != nil {
			return nil, err
		}
		if files = append(files, *file); len(files) > 100 {
			return nil, invalid("A child gets at most 100 files.")
		}
	}
	return files, nil
}

// inherit hands down the named secrets and the owner's limits, and refuses a child that could do more than its parent.
func inherit(c *Call, e *custody.Edit) error {
	parent := c.State.Grants()
	grants := receipt.Grants{Mode: parent.Mode, RunTokens: parent.RunTokens, DayTokens: parent.DayTokens, Hosts: map[string][]string{}}
	for _, name := range c.Args.Get("secrets").Strings() {
		row, _ := c.State.Row(name)
		value, err := c.take(secrets.Use{Purpose: secrets.Share, Destination: e.Path}, name,
			failure("NOT_FOUND", "There is no secret %.200q.", name))
		if err != nil {
			return err
		}
		if err := agent.PutSecret(e, name, secret.Hide(value)); err != nil {
			return err
		}
		if !c.State.IsChosen(row) {
			e.MarkUnchosen(name)
		}
		if copied, found := e.Row(name); found {
			copied.CodeAccess = row.CodeAccess
			e.PutRow(copied)
		}
		if len(parent.Hosts[name]) > 0 {
			grants.Hosts[name] = parent.Hosts[name]
		}
	}
	e.SetGrants(grants)
	if err := e.Tx.ReloadCode(); err != nil {
		return err
	}
	if wider := reach.Of(e.Snapshot).Beyond(c.State.Reach.Approve(), func(string) bool { return false }); len(wider) > 0 {
		return failure("PROTECTION_DENIED", "A child cannot do more than its parent, and this one would: %s.", wider[0].Text)
	}
	return nil
}
