package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"mime"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/jsonv"
	"keyward/backend/runner/gate"
	"keyward/internal/text"
)

func fileTools() []Tool {
	return []Tool{
		{
			Name: "fs_read", Class: gate.Read, Run: readFile, Description: "Read one of your own files. Binary content comes as base64.",
			Schema: object(properties{
				"path": aString(""), "start_line": aNumber("The first line, from 1"), "end_line": aNumber("The last line"),
			}, "path"),
		},
		{
			Name: "fs_list", Class: gate.Read, Run: listFiles, Description: "List your own files, which are kept inside you.",
			Schema: object(properties{"prefix": aString("")}),
		},
		editing(writeFile, Tool{
			Name: "fs_write", Class: gate.Change, Description: "Write, append to or edit one of your own files.",
			Schema: object(properties{
				"path": aString(""), "mode": oneOf("", "write", "append", "edit"),
				"content": aString(""), "encoding": oneOf("", "utf8", "base64"),
				"mime_type": aString(""), "protection": oneOf("For a new file", "none", "no_delete", "read_only"),
				"old_text": aString("For an edit: text that occurs once"), "new_text": aString(""), "replace_all": {Type: "boolean"},
				"edits": listOf("object", "Several of {old_text, new_text, replace_all}, made together or not at all"),
			}, "path"),
		}),
		editing(deleteFile, Tool{
			Name: "fs_delete", Class: gate.Change, Description: "Delete one of your own files.",
			Schema: object(properties{"path": aString("")}, "path"),
		}),
	}
}

func noFile(name string) error { return failure("NOT_FOUND", "There is no file at %.200q.", name) }

func (c *Call) file(name string) (file *adf.WorkFile, err error) {
	err = c.view(func(reader *adf.Reader) (err error) {
		if file, err = reader.WorkFile(name); err == nil && file == nil {
			return noFile(name)
		}
		return err
	})
	return file, err
}

func readFile(_ context.Context, c *Call) (string, error) {
	file, err := c.file(c.text("path"))
	if err != nil {
		return "", err
	}
	// Before it is cut or encoded, either of which could hide a secret from the redactor.
	content, encoding := c.Redactor(c.State)(string(file.Content)), "utf8"
	if utf8.ValidString(content) {
		lines := strings.SplitAfter(content, "\n")
		line := func(name string) int { return int(min(max(c.Args.Get(name).Float(), 0), float64(len(lines)+1))) }
		last := min(cmp.Or(line("end_line"), len(lines)), len(lines))
		content = strings.Join(lines[min(max(line("start_line"), 1)-1, last):last], "")
	} else {
		content, encoding = base64.StdEncoding.EncodeToString([]byte(content)), "base64"
	}
	return encode(struct {
		*adf.WorkFile
		Content  string `json:"content"`
		Encoding string `json:"encoding"`
		Appended string `json:"unverified_appended_text,omitempty"`
	}{file, content, encoding, c.Redactor(c.State)(string(file.Appended))})
}

func listFiles(_ context.Context, c *Call) (listing string, err error) {
	err = c.view(func(reader *adf.Reader) error {
		files, err := reader.WorkFiles(c.text("prefix"))
		if err == nil {
			listing, err = encode(files)
		}
		return err
	})
	return listing, err
}

func checkPath(name string) error {
	const longest = 1024
	if name != path.Clean("/" + name)[1:] || name == "" || len(name) > longest ||
		strings.ContainsFunc(name, text.Unsafe) || !utf8.ValidString(name) {
		return invalid("A path is like notes/today.md: relative, without . or .., and of visible characters.")
	}
	return nil
}

func writeFile(c *Call, e *custody.Edit) (string, error) {
	name, mode := c.text("path"), cmp.Or(c.text("mode"), "write")
	file, err := e.Tx.Reader().WorkFile(name)
	switch {
	case err != nil:
		return "", err
	case file == nil && mode == "edit":
		return "", noFile(name)
	case file == nil:
		kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";")
		file, err = &adf.WorkFile{Path: name, Protection: c.text("protection"), MimeType: cmp.Or(kind, "text/plain")}, checkPath(name)
	case file.Protection == "read_only":
		c.Protections = append(c.Protections, fmt.Sprintf("The file %.200q is read-only.", name))
	}
	if err != nil {
		return "", err
	}
	if mode == "write" {
		file.Seal, file.Appended = adf.Intact, nil
	}
	if file.Content, err = newContent(c, mode, file.Content); err != nil {
		return "", err
	}
	limit := min(e.Settings().Limits.FileBytes, adf.MaxCodeSize)
	if len(file.Content) > limit {
		return "", invalid("The file would be past the limit of %d bytes.", limit)
	}
	file.MimeType = cmp.Or(c.text("mime_type"), file.MimeType)
	return fmt.Sprintf("Wrote %s (%s).", name, text.Count(len(file.Content), "byte")), e.Tx.PutFile(*file)
}

func newContent(c *Call, mode string, old []byte) ([]byte, error) {
	if mode == "edit" {
		return applyEdits(c, string(old))
	}
	if c.Args.Get("content").Kind() != jsonv.String {
		return nil, invalid("The argument content is missing.")
	}
	content := []byte(c.text("content"))
	if c.text("encoding") == "base64" {
		var err error
		if content, err = base64.StdEncoding.DecodeString(c.text("content")); err != nil {
			return nil, invalid("The content is not base64.")
		}
	}
	if mode == "append" {
		content = slices.Concat(old, content)
	}
	return content, nil
}

func applyEdits(c *Call, content string) ([]byte, error) {
	// An edit could split a secret in the file, or guess at it, without its value ever being read whole.
	if c.Redactor(c.State)(content) != content {
		return nil, failure("TOOL_ERROR", "The file holds a stored secret, so it can be replaced but not edited.")
	}
	edits := c.Args.Get("edits").Items()
	if len(edits) == 0 {
		edits = []*jsonv.Value{c.Args}
	}
	for i, edit := range edits {
		old, replacement := edit.Get("old_text").Str(), edit.Get("new_text")
		switch count := strings.Count(content, old); {
		case old == "" || replacement.Kind() != jsonv.String:
			return nil, invalid("Edit %d needs old_text and new_text.", i+1)
		case count == 0 || (count > 1 && !edit.Get("replace_all").Truthy()):
			return nil, failure("TOOL_ERROR", "The old_text of edit %d occurs %d times, and must occur once. Nothing was changed.",
				i+1, count)
		case len(content)+count*(len(replacement.Str())-len(old)) > adf.MaxCodeSize:
			return nil, invalid("The file would be past the limit of 8 MiB.")
		}
		content = strings.ReplaceAll(content, old, replacement.Str())
	}
	return []byte(content), nil
}

func deleteFile(c *Call, e *custody.Edit) (string, error) {
	name := c.text("path")
	files, err := e.Tx.Reader().WorkFiles(name)
	if err != nil || len(files) == 0 || files[0].Path != name {
		return "", cmp.Or(err, noFile(name))
	}
	if files[0].Protection != "none" {
		c.Protections = append(c.Protections, fmt.Sprintf("The file %.200q is protected from deletion.", name))
	}
	return "Deleted " + name + ".", e.Tx.DeleteFile(name)
}
