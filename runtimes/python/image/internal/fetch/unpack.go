package fetch

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ulikunitz/xz"
)

const maxUnpacked = 4 << 30

// unpack writes an archive's regular files, and nothing else, beneath dir. A tar's top folder is dropped.
func unpack(ctx context.Context, archive *io.SectionReader, name, dir string, skip []string) error {
	left := int64(maxUnpacked)
	write := func(name string, info fs.FileInfo, contents io.Reader) error {
		switch left -= max(info.Size(), 4096); {
		case ctx.Err() != nil:
			return ctx.Err()
		case !info.Mode().IsRegular() || skipped(name, skip):
			return nil
		case !filepath.IsLocal(name):
			return fmt.Errorf("the archive has an entry outside itself, %.100q", name)
		case left < 0:
			return errors.New("the archive is too large")
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|info.Mode()&0o100)
		if err != nil {
			return err
		}
		_, err = io.CopyN(f, contents, info.Size())
		return errors.Join(err, f.Close())
	}
	switch filepath.Ext(name) {
	case ".whl", ".zip":
		return eachInZip(archive, write)
	case ".xz":
		stream, err := xz.NewReader(bufio.NewReader(archive))
		if err != nil {
			return err
		}
		return eachInTar(stream, write)
	}
	stream, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	return eachInTar(stream, write)
}

type visitor func(name string, info fs.FileInfo, contents io.Reader) error

func eachInTar(stream io.Reader, visit visitor) error {
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if _, name, _ := strings.Cut(strings.TrimPrefix(header.Name, "./"), "/"); name != "" && header.Typeflag == tar.TypeReg {
			if err := visit(name, header.FileInfo(), entries); err != nil {
				return err
			}
		}
	}
}

func eachInZip(archive *io.SectionReader, visit visitor) error {
	entries, err := zip.NewReader(archive, archive.Size())
	if err != nil {
		return err
	}
	for _, entry := range entries.File {
		contents, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(visit(entry.Name, entry.FileInfo(), contents), contents.Close()); err != nil {
			return err
		}
	}
	return nil
}
