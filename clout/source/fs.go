package source

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"golang.org/x/text/unicode/norm"
)

type treeFS struct{ tree *Tree }

func (f treeFS) Stat(name string) (fs.FileInfo, error) {
	found, err := f.find("stat", name)
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (f treeFS) find(operation, name string) (fileInfo, error) {
	if !fs.ValidPath(name) {
		return fileInfo{}, &fs.PathError{Op: operation, Path: name, Err: fs.ErrInvalid}
	}
	stored := norm.NFC.String(name)
	c := f.tree.files[stored]
	if c == nil && f.tree.folders[stored] == nil {
		return fileInfo{}, &fs.PathError{Op: operation, Path: name, Err: fs.ErrNotExist}
	}
	return fileInfo{stored, c}, nil
}

func (f treeFS) Open(name string) (fs.File, error) {
	found, err := f.find("open", name)
	if err != nil {
		return nil, err
	}
	if found.IsDir() {
		return &openFolder{found, f.tree, f.tree.folders[found.path]}, nil
	}
	reader, err := found.content.open()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return openFile{reader, found}, nil
}

// fileInfo describes a file, or a folder when it has no content.
type fileInfo struct {
	path    string
	content *content
}

func (i fileInfo) Name() string       { return path.Base(i.path) }
func (i fileInfo) IsDir() bool        { return i.content == nil }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	return i.content.size
}

func (i fileInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

type openFile struct {
	io.ReadCloser
	info fileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type openFolder struct {
	info   fileInfo
	tree   *Tree
	unread []string
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFolder) Close() error               { return nil }

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.path, Err: errors.New("is a folder")}
}

func (f *openFolder) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := make([]fs.DirEntry, count)
	for i, base := range f.unread[:count] {
		name := path.Join(f.info.path, base)
		entries[i] = fs.FileInfoToDirEntry(fileInfo{name, f.tree.files[name]})
	}
	f.unread = f.unread[count:]
	return entries, nil
}
