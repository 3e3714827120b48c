package store

import (
	"errors"
	"io"
)

// Reader reads a file from its start to its end.
func Reader(file File) io.Reader { return &reader{file: file} }

type reader struct {
	file   File
	offset int64
}

func (r *reader) Read(p []byte) (int, error) {
	n, errno := r.file.ReadAt(p, r.offset)
	switch r.offset += int64(n); {
	case errno != OK:
		return n, errors.New(errno.String())
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return n, nil
}
