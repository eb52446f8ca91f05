package launch

import (
	"context"
	"io"

	"keyward/backend/confine"
)

// Confine says that Windows has no sandbox.
func Confine(spec confine.Spec, _ func(io.Writer) io.WriteCloser) (Exit, confine.Result, error) {
	_, err := confine.Start(context.Background(), spec)
	return Exit{}, confine.Result{}, err
}
