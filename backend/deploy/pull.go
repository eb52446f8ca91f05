package deploy

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/copies"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
)

// Pull merges the copy at a place into the agent here, with all that it has lived there. That copy stays as it is.
func Pull(ctx context.Context, a *agent.Agent, from string, options Options) (Result, error) {
	return runErrand(ctx, a, from, options, func(e errand) error {
		if err := e.requireFile(); err != nil {
			return err
		}
		return inScratch(func(folder string) error { return e.pull(filepath.Join(folder, "there", e.here.FileName())) })
	})
}

func (v *visit) requireFile() error {
	if v.seen.Exists {
		return nil
	}
	return fault.New(fault.Failed, "there is no file at %s", v.result.Place).WithCode(fault.NotFound).
		WithHint("Check the path. A push puts the agent there.")
}

func (e errand) pull(theirs string) error {
	var offered opening
	err := adf.ViewSteadily(e.here.Path, func(reader *adf.Reader) error {
		tables, err := reader.RawTables()
		if err != nil {
			return err
		}
		if err := e.ask(request{Do: doOffer}, &offered); err != nil {
			return err
		}
		return e.fetchCopy(theirs, offered.Tables, allRows(reader, tables))
	})
	if err != nil {
		return err
	}
	if err := context.Cause(e.ctx); err != nil {
		return err
	}
	e.hangUp()
	there, err := custody.Read(nil, theirs)
	if err != nil {
		return err
	}
	options := e.options.Merge
	options.Name, options.OtherName = e.here.FileName(), e.result.Place
	merged, err := copies.Merge(e.here.Install, e.here.Path, theirs, options)
	if err == nil || fault.Is(err, fault.Conflict) {
		e.result.Result = merged
	}
	if err != nil {
		return e.afterMerge(there.Snapshot, err)
	}
	if len(offered.Omitted) > 0 {
		e.note("A virtual table cannot be merged, so what is in %s stays there.", shown(strings.Join(offered.Omitted, ", ")))
	}
	e.noteBareWrite()
	approval := e.approvalIn(there.Snapshot)
	e.rememberOutcome(approval, e.levelWith(approval))
	return nil
}

// levelWith is the receipt here after a pull, unless it decides something that the one there does not.
// The merge may have signed a new one, which alone leaves no place behind.
func (e errand) levelWith(there *receipt.Receipt) *receipt.Receipt {
	now, err := e.here.Source().Read()
	if err != nil || there == nil || now.Approval.Keys != there.Keys {
		return nil
	}
	if relation := there.Position().RelationTo(e.here.Approval.Position()); relation == receipt.Same || relation == receipt.Descendant {
		return now.Approval
	}
	known, _ := e.here.Home().Places(e.here.Origin())
	for _, place := range known {
		if place.Name == e.result.Place && place.Level == e.here.Approval.Position().Digest &&
			place.Position.Digest == there.Position().Digest {
			return now.Approval
		}
	}
	return nil
}

// Fetch brings the agent at a place to a path where there is nothing yet. It arrives as any file does, and is judged when it is opened.
func Fetch(ctx context.Context, path, from string, options Options) (Result, error) {
	to, err := parsePlace(from)
	if err == nil {
		err = adf.CheckFree(path)
	}
	if err != nil {
		return Result{}, err
	}
	return reach(ctx, to, filepath.Base(path), options, func(v *visit) error {
		if err := v.requireFile(); err != nil {
			return err
		}
		if v.result.Created = true; options.Merge.DryRun {
			return nil
		}
		return inScratch(func(folder string) error { return v.fetch(path, filepath.Join(folder, filepath.Base(path))) })
	})
}

func (v *visit) fetch(path, scratch string) error {
	file, err := os.Create(scratch)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := v.say(request{Do: doSend}); err != nil {
		return err
	}
	if err := v.receiveFile(file, v.options.report); err != nil {
		return err
	}
	if _, err := custody.Read(nil, scratch); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	err = adf.CreateFrom(path, func(target *os.File) error {
		_, err := io.Copy(target, file)
		return err
	})
	v.result.Written = err == nil
	return err
}
