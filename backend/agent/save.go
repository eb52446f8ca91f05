package agent

import (
	"io"
	"os"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/durable"
)

// ExportTo is an Export into a new file, which only its owner can read. A kill leaves all of it or none.
func (a *Agent) ExportTo(format, target string) error {
	if err := adf.CheckFree(target); err != nil {
		return err
	}
	content, err := a.Export(format, target)
	if err != nil {
		return err
	}
	return whyNotSaved(target, durable.Create(target, strings.NewReader(content.Reveal())))
}

// SaveDocument writes a contact card or a certificate to a new file, which anyone may read. A kill leaves all of it or none.
func SaveDocument(target, document string) error {
	if err := adf.CheckFree(target); err != nil {
		return err
	}
	return whyNotSaved(target, durable.CreateWith(target, func(file *os.File) error {
		_ = file.Chmod(0o644) // not every drive keeps modes
		_, err := io.WriteString(file, document+"\n")
		return err
	}))
}

func whyNotSaved(target string, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Failed, "cannot write %s", target).WithHint("Choose a folder that you can write to.")
}
