package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"keyward/backend/adf"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/runner/gate"
	"keyward/backend/runner/media"
	"keyward/backend/workspace"
	"keyward/internal/text"
)

// maxUpload is OpenAI's limit for a recording.
const maxUpload = 25 << 20

// sending is what a media call was shown to send, and where. The content is read once, before the question, and only that goes.
type sending struct {
	grant receipt.Media
	media.File
	// called names the file for a person, and sample by its content.
	called string
	sample receipt.Sample
	// asked is set if the owner must first say that they may use it as a voice.
	asked bool
}

func (c *Call) loadUpload(name string, kind media.Kind) error {
	read, place := c.readOwnFile, "its"
	if c.text("from") == "workspace" {
		read, place = c.readWorkspaceFile, "the workspace's"
	}
	content, err := read(name)
	if err != nil {
		return err
	}
	file := media.Sniff(content)
	switch {
	case file.Kind != kind:
		return invalid("The file %.200q is not %s, so it was not sent.", name, kind.Formats())
	case c.Redactor(c.State)(string(content)) != string(content):
		return failure("PROTECTION_DENIED", "The file %.200q holds a stored secret, so it was not sent.", name)
	}
	digest, origin := sha256.Sum256(content), c.sending.grant.Origin
	c.sending.File, c.sending.called = file, fmt.Sprintf("%s file %q", place, name)
	c.sending.sample = receipt.Sample{Digest: hex.EncodeToString(digest[:]), Origin: origin, Name: text.Line(text.Shorten(name, 200))}
	c.Scope = fmt.Sprintf("sending %s to %s", c.sending.called, origin)
	c.remark = fmt.Sprintf("It sends %s (%s) to %s.", c.sending.called, text.Count(len(content), "byte"), origin)
	return nil
}

func (c *Call) readOwnFile(name string) ([]byte, error) {
	file, err := c.file(name)
	if err != nil {
		return nil, err
	}
	return file.Content, checkUploadSize(int64(len(file.Content)))
}

func (c *Call) readWorkspaceFile(name string) (content []byte, err error) {
	err = c.Workspace.Use(c.ctx, workspace.Read, func(ctx context.Context, w workspace.Workspace) error {
		for {
			page, err := w.Read(ctx, workspace.ReadRequest{Path: name, Offset: int64(len(content))})
			if err != nil {
				return err
			}
			content = append(content, page.Content...)
			read := int64(len(content))
			if err := checkUploadSize(max(page.Size, read)); err != nil || len(page.Content) == 0 || read >= page.Size {
				return err
			}
		}
	})
	return content, err
}

func checkUploadSize(size int64) error {
	if size > maxUpload {
		return invalid("The file is past the limit of 25 MiB, so it was not sent.")
	}
	return nil
}

// askAboutSample makes the call wait for the owner in person, unless they have answered for good about that very content and host.
func (c *Call) askAboutSample() {
	if c.sending.asked = !c.Grants(c.State).HasSample(c.sending.sample); c.sending.asked {
		c.InPerson = "The provider would imitate the voice in this recording. " +
			"Agree only if the voice is your own, or its speaker has agreed to that. Your answer is recorded."
	}
}

// recordAnswer writes down what the owner said of a voice sample. A yes that cannot be recorded does not count.
func (c *Call) recordAnswer(answer gate.Answer) error {
	if !c.sending.asked {
		return nil
	}
	if answer == gate.Deny {
		_ = c.record("voice_sample_denied", "The owner did not agree to send the voice in") // nothing is sent either way
		return nil
	}
	if answer == gate.Always {
		return c.record("voice_sample_allowed", "The owner said, until withdrawn, that they may use the voice in")
	}
	return c.record("voice_sample_allowed", "The owner said, for this once, that they may use the voice in")
}

func (c *Call) recordUpload() error {
	if c.sending.Content == nil {
		return nil
	}
	if c.sending.grant.Kind == receipt.Speech && !c.sending.asked && !c.Grants(c.State).HasSample(c.sending.sample) {
		return failure("PROTECTION_DENIED", "The owner withdrew that voice sample meanwhile, so it was not sent.")
	}
	return c.record("media_sent", "Sending")
}

func (c *Call) record(event, opening string) error {
	sample, redact := c.sending.sample, c.Redactor(c.State)
	message := fmt.Sprintf("%s %s (SHA-256 %s), for %s", opening, text.Shorten(c.sending.called, 300), sample.Digest, sample.Origin)
	entry := adf.LogEntry{Origin: "adf_call", Event: event, Target: redact(sample.Name), Message: redact(message)}
	if err := c.Agent.Write(func(_ *custody.State, work *adf.Work) error { return work.AddLog(entry) }); err != nil {
		return failure("TOOL_ERROR", "This could not be recorded, so nothing was sent: %v.", err)
	}
	return nil
}
