// Package sealed writes and maps cache files that end in a checksum, so that damage is found before
// the contents are used. It is no defence against someone who can write the file.
package sealed

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/belljar/belljar/internal/atomicfile"
)

// ErrDamaged means that a file is not as it was written.
var ErrDamaged = errors.New("the file is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Write replaces the file at path, by rename, with what fill writes and its checksum.
func Write(path string, fill func(io.Writer) error) error {
	return atomicfile.Write(path, 0o600, func(w io.Writer) error {
		sum := crc32.New(castagnoli)
		if err := fill(io.MultiWriter(w, sum)); err != nil {
			return err
		}
		_, err := w.Write(binary.BigEndian.AppendUint32(nil, ^sum.Sum32())) // inverted, so that all zeros fails
		return err
	})
}

// File is an open sealed file.
type File struct {
	*os.File
	Bytes  []byte // read-only, without the checksum, and valid until Close
	mapped []byte
}

// Open maps the file at path and checks it.
func Open(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file := &File{File: f}
	info, err := f.Stat()
	if err == nil && (!info.Mode().IsRegular() || info.Size() < crc32.Size) {
		err = ErrDamaged
	}
	if err == nil {
		file.mapped, err = mapFile(f, int(info.Size()))
	}
	if err == nil {
		end := len(file.mapped) - crc32.Size
		if file.Bytes = file.mapped[:end:end]; crc32.Checksum(file.Bytes, castagnoli) != ^binary.BigEndian.Uint32(file.mapped[end:]) {
			err = ErrDamaged
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Close unmaps and closes the file.
func (f *File) Close() error {
	if f.mapped != nil {
		unmap(f.mapped)
	}
	f.Bytes, f.mapped = nil, nil
	return f.File.Close()
}
