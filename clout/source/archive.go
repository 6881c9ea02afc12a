package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
)

type format int

const (
	formatText format = iota
	formatZip
	formatTar
	formatGzip
	formatBzip2
)

// sniff tells the format from the first bytes, since archives go by any name.
func sniff(r *bufio.Reader) (format, error) {
	head, err := r.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("PK\x03\x04"), starts("PK\x05\x06"), starts("PK\x07\x08"):
		return formatZip, nil
	case starts("\x1f\x8b"):
		return formatGzip, nil
	case starts("BZh") && len(head) > 10 && string(head[4:10]) == "1AY&SY":
		return formatBzip2, nil
	case len(head) == 512 && string(head[257:262]) == "ustar" && bytes.IndexByte(head, 0) >= 0:
		return formatTar, nil
	}
	for magic, name := range map[string]string{"\xfd7zXZ": "xz", "\x28\xb5\x2f\xfd": "Zstandard", "7z\xbc\xaf": "7-Zip", "Rar!\x1a": "RAR"} {
		if starts(magic) {
			return 0, refuse("%s archives are not supported; pack the template as zip, tar or tar.gz", name)
		}
	}
	return formatText, nil
}

// unpack reads an archive, or bare text, which becomes the one file looseEntry.
func (b *builder) unpack(r io.Reader) (*listing, error) {
	// An error of the stream itself is worth another try. Any other comes from the bytes, and is not.
	var broken error
	stream := b.bounded(r, b.packedLimit())
	l, err := b.unpackStream(readerFunc(func(p []byte) (int, error) {
		n, err := stream.Read(p)
		if err != nil && err != io.EOF { // Only a bare EOF is a clean end.
			broken = err
		}
		return n, err
	}), 0)
	if broken != nil {
		return nil, broken
	}
	return l, b.malformed(err)
}

// unpackNested reads a file of an archive or a commit that is itself an archive. It returns nil for any other.
func (b *builder) unpackNested(c *content) (*listing, error) {
	reader, err := c.open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	buffered := bufio.NewReader(reader)
	if kind, err := sniff(buffered); err != nil || kind == formatText {
		return nil, err
	}
	return b.unpack(buffered)
}

func (b *builder) malformed(err error) error {
	if err == nil || errors.Is(err, ErrRefused) || errors.As(err, new(spoolError)) || b.ctx.Err() != nil {
		return err
	}
	return refuse("the archive is damaged or cut short: %w", err)
}

func (b *builder) unpackStream(r io.Reader, layers int) (l *listing, err error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	kind, err := sniff(buffered)
	if err != nil {
		return nil, err
	}
	switch kind {
	case formatZip:
		at, size, err := b.seekable(buffered)
		if err != nil {
			return nil, err
		}
		return b.unzip(at, size)
	case formatTar:
		if l, err = b.untar(buffered); err == nil {
			_, err = io.Copy(io.Discard, buffered) // Checksums come at the very end.
		}
		return l, err
	case formatGzip, formatBzip2:
		if layers == 2 {
			return nil, refuse("the archive is compressed more often than the limit of %d times", layers)
		}
		inner := bzip2.NewReader(buffered)
		if kind == formatGzip {
			if inner, err = gzip.NewReader(buffered); err != nil {
				return nil, err
			}
		}
		return b.unpackStream(b.bounded(inner, b.packedLimit()), layers+1)
	default:
		c, err := b.store(buffered, -1, nil)
		return &listing{builder: b, files: map[string]*content{looseEntry: c}, loose: true}, err
	}
}

func (b *builder) unzip(at io.ReaderAt, size int64) (*listing, error) {
	// The zip reader takes in the whole directory at once, so the limit on files must hold while it reads.
	metered := &meteredReaderAt{ReaderAt: at, left: int64(b.limits.entries())*256 + 1<<20, spent: b.limits.tooManyFiles()}
	archive, err := zip.NewReader(metered, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	metered.spent = nil

	var declared uint64
	for _, entry := range archive.File {
		if declared += min(entry.UncompressedSize64, math.MaxInt64); declared > uint64(b.packedLimit()) {
			return nil, b.limits.tooLarge()
		}
	}
	l := b.newListing()
	for _, entry := range archive.File {
		if err := l.addZipEntry(entry); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *listing) addZipEntry(entry *zip.File) error {
	name, wanted, err := l.admit(entry.Name)
	if err != nil || !wanted || entry.Mode().IsDir() || entry.Name[len(entry.Name)-1] == '\\' {
		return err
	}
	if entry.Flags&1 != 0 {
		return refuse("the entry %q is encrypted; pack the template without a password", name)
	}
	reader, err := entry.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer reader.Close()
	if entry.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(reader, longestName))
		l.links[name] = string(target)
		return err
	}
	earlier := l.files[name]
	if l.files[name], err = l.store(reader, int64(entry.UncompressedSize64), entry.Open); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if earlier != nil && earlier.sum != l.files[name].sum {
		return refuse("the archive has two different entries named %q", name)
	}
	return nil
}

func (b *builder) untar(r io.Reader) (*listing, error) {
	l := b.newListing()
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return l, nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, err
		}
		if header.Typeflag == tar.TypeXGlobalHeader { // git archive writes one, whose name means nothing
			header.Name = "."
		}
		name, wanted, err := l.admit(header.Name)
		if err != nil {
			return nil, err
		}
		if !wanted || header.Typeflag == tar.TypeDir {
			continue
		}
		// In a tar, a later entry replaces an earlier one.
		delete(l.files, name)
		delete(l.links, name)
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeGNUSparse:
			if l.files[name], err = b.store(archive, header.Size, nil); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		case tar.TypeSymlink:
			l.links[name] = header.Linkname
		case tar.TypeLink:
			target, err := entryName(header.Linkname)
			if err != nil || l.files[target] == nil {
				return nil, refuse("the link %q leads to %q, outside the archive", name, header.Linkname)
			}
			if err := l.copy(name, l.files[target]); err != nil {
				return nil, err
			}
		default:
			return nil, refuse("the entry %q is a device or a pipe, not a file", name)
		}
	}
}

// meteredReaderAt fails with spent, while that is set, once it has read more than left.
type meteredReaderAt struct {
	io.ReaderAt
	left  int64
	spent error
}

func (m *meteredReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if m.spent != nil {
		if m.left -= int64(len(p)); m.left < 0 {
			return 0, m.spent
		}
	}
	return m.ReaderAt.ReadAt(p, offset)
}
