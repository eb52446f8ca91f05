package deploy

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"keyward/backend/adf"
	"keyward/backend/internal/durable"
)

// inScratch gives work a private folder, and removes it afterwards.
func inScratch(work func(folder string) error) error {
	folder, remove, err := durable.Scratch()
	if err != nil {
		return err
	}
	defer remove()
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

// receiveFile fails unless all that sendFile announced has come.
func (w *wire) receiveFile(file io.Writer, progress func(done, total int)) error {
	var size int64
	if err := w.hear(&size); err != nil {
		return err
	}
	if size < 1 || size > maxTransferSize {
		return unexpected("an agent that is empty, or past the limit of 64 GiB")
	}
	for n := range pieces(size) {
		piece, err := w.read(dataFrame, pieceSize)
		if err == nil && int64(len(piece)) != min(pieceSize, size-int64(n)*pieceSize) {
			err = unexpected("an agent of another size than it announced")
		}
		if err == nil {
			_, err = file.Write(piece)
		}
		if err != nil {
			return err
		}
		progress(n+1, pieces(size))
	}
	return nil
}
