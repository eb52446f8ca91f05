package deploy

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"keyward/backend/adf"
)

// inScratch gives work a private folder, and removes it afterwards.
func inScratch(work func(folder string) error) error {
	folder, err := os.MkdirTemp("", "keyward-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	return work(folder)
}

// withWholeCopy takes one moment of an agent, as a file that needs nothing beside it.
func withWholeCopy(ctx context.Context, path string, use func(file *os.File, size int64) error) error {
	return inScratch(func(folder string) error {
		copied := filepath.Join(folder, filepath.Base(path))
		if err := adf.ViewSteadily(path, func(reader *adf.Reader) error { return reader.CopyTo(ctx, copied) }); err != nil {
			return err
		}
		file, err := os.Open(copied)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		return use(file, info.Size())
	})
}

func pieces(size int64) int { return int((size + pieceSize - 1) / pieceSize) }

func (w *wire) sendFile(file io.Reader, size int64, progress func(done, total int)) error {
	if err := w.say(size); err != nil {
		return err
	}
	piece := make([]byte, pieceSize)
	for sent := int64(0); sent < size; sent += int64(len(piece)) {
		piece = piece[:min(pieceSize, size-sent)]
		if _, err := io.ReadFull(file, piece); err != nil {
			return err
		}
		if err := w.write(dataFrame, piece, true); err != nil {
			return err
		}
		progress(pieces(sent)+1, pieces(size))
	}
	return nil
}

// incoming reads what sendFile sends. It ends in a failure, and not in io.EOF, unless all of the file came.
func (w *wire) incoming(progress func(done, total int)) io.Reader {
	return &incomingFile{wire: w, progress: progress}
}

type incomingFile struct {
	wire           *wire
	size, received int64
	piece          []byte
	progress       func(done, total int)
}

func (f *incomingFile) Read(buffer []byte) (_ int, err error) {
	if f.size == 0 {
		if err := f.wire.hear(&f.size); err != nil {
			return 0, err
		}
	}
	switch {
	case f.size < 1 || f.size > maxTransferSize:
		return 0, unexpected("an agent that is empty, or past the limit of 64 GiB")
	case len(f.piece) > 0:
	case f.received == f.size:
		return 0, io.EOF
	default:
		if f.piece, err = f.wire.read(dataFrame, uint64(min(pieceSize, f.size-f.received))); err != nil { //nolint:gosec // it is positive
			return 0, err
		}
		if len(f.piece) == 0 {
			return 0, unexpected("only a part of the agent")
		}
		f.received += int64(len(f.piece))
		f.progress(pieces(f.received), pieces(f.size))
	}
	count := copy(buffer, f.piece)
	f.piece = f.piece[count:]
	return count, nil
}
