package agent

import (
	"cmp"
	"slices"

	"keyward/backend/adf"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
)

// Files lists the agent's own files, authorized files first.
func (a *Agent) Files() (files []adf.FileInfo, err error) {
	err = a.view(func(reader *adf.Reader) error {
		files, err = reader.Files()
		return err
	})
	return files, err
}

// File is the content of an agent's own file, without text that another program has appended to a sealed one.
func (a *Agent) File(path string) ([]byte, error) {
	file, err := a.WorkFile(path)
	return file.Content, err
}

// WorkFile is an agent's own file with all that is known of it.
func (a *Agent) WorkFile(path string) (found adf.WorkFile, err error) {
	err = a.view(func(reader *adf.Reader) error {
		file, err := reader.WorkFile(path)
		if file == nil {
			return cmp.Or(err, adf.NoFile(path))
		}
		found = *file
		return nil
	})
	return found, err
}

// Authorize trusts a file's code to use restricted tools without asking. shown
// is the content that the owner saw; if the file has changed since, nothing is done.
func (a *Agent) Authorize(path string, shown []byte) error {
	return a.change(func(e *custody.Edit) error {
		if err := setAuthorized(e, path, true); err != nil {
			return err
		}
		e.MarkCodeReviewed(path)
		if !slices.ContainsFunc(e.Code, func(file adf.CodeFile) bool {
			source, state := e.Sealing().OpenCode(file)
			return file.Path == path && adf.SealError(state, path) == nil && slices.Equal(source, shown)
		}) {
			return fault.New(fault.Failed, "%.200q changed while you were reading it", path).
				WithCode(fault.Changed).WithHint("Read it again.")
		}
		e.Log("file_authorized", path, "Authorized the code in %s", path)
		return nil
	})
}

// Deauthorize takes that trust away.
func (a *Agent) Deauthorize(path string) error {
	return a.change(func(e *custody.Edit) error {
		e.Log("file_deauthorized", path, "Withdrew the authorization of %s", path)
		return setAuthorized(e, path, false)
	})
}

func setAuthorized(e *custody.Edit, path string, authorized bool) error {
	found, err := e.Tx.Authorize(path, authorized)
	if err == nil && !found {
		return adf.NoFile(path)
	}
	return err
}
