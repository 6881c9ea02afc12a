package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync/atomic"
)

type opener func() (io.ReadCloser, error)

// content is the bytes of one file: in memory when small, and otherwise wherever reopen finds them.
type content struct {
	size    int64
	sum     [sha256.Size]byte
	data    []byte
	reopen  opener
	damaged atomic.Bool
}

func inMemory(data []byte) *content {
	return &content{size: int64(len(data)), sum: sha256.Sum256(data), data: data}
}

func (c *content) open() (io.ReadCloser, error) {
	if c.reopen == nil {
		return io.NopCloser(bytes.NewReader(c.data)), nil
	}
	reader, err := c.reopen()
	if err != nil {
		return nil, c.damage(err)
	}
	return &verifier{ReadCloser: reader, content: c, hash: sha256.New()}, nil
}

func (c *content) damage(cause error) error {
	c.damaged.Store(true)
	// The cause is not wrapped: a caller must not take this for a file that the template lacks.
	return fmt.Errorf("the file is no longer as it was fetched, so the source must be read again: %s", cause.Error())
}

func (c *content) writeTo(w io.Writer) error {
	reader, err := c.open()
	if err != nil {
		return err
	}
	defer reader.Close()
	_, err = io.Copy(w, reader)
	return err
}

// head returns the first bytes, up to most. The result may be shared.
func (c *content) head(most int64) ([]byte, error) {
	if c.reopen == nil {
		return c.data[:min(most, c.size)], nil
	}
	reader, err := c.open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data := make([]byte, min(most, c.size))
	_, err = io.ReadFull(reader, data)
	return data, err
}

// verifier keeps a tree immutable although its large files are on disk: bytes that differ end in an error.
type verifier struct {
	io.ReadCloser
	content *content
	hash    hash.Hash
	read    int64
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.hash.Write(p[:n])
	v.read += int64(n)
	ended := errors.Is(err, io.EOF)
	if err != nil && !ended {
		return 0, v.content.damage(err)
	}
	// The last bytes are held back on a mismatch, for readers that stop at the size and never see the end.
	if (ended || v.read >= v.content.size) && !bytes.Equal(v.hash.Sum(nil), v.content.sum[:]) {
		return 0, v.content.damage(errors.New("its bytes have changed"))
	}
	return n, err
}
