package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// checkout is a commit as an origin.
type checkout struct {
	*builder
	objects objectReader
	root    plumbing.Hash
	trees   map[plumbing.Hash]*object.Tree
}

// checkOut makes the template at a path in a commit: a folder, a file or an archive. The whole repository is the
// author's, so references may go anywhere in it.
func (b *builder) checkOut(objects objectReader, commit plumbing.Hash, inner, label string) (*Tree, error) {
	c := &checkout{builder: b, objects: objects, trees: map[plumbing.Hash]*object.Tree{}}
	var err error
	if c.root, err = rootOf(objects, commit); err != nil {
		return nil, err
	}
	var display func(string) string
	if label != "" {
		display = func(name string) string { return label + "!" + name }
	}
	main, err := c.file(inner, roleImport)
	switch {
	case errors.Is(err, errFolder):
		return b.newClosure(c, inner, false).ofFolder(display)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("commit %.12s has no %q", commit, inner)
	case err != nil:
		return nil, err
	}
	if l, err := b.unpackNested(main); err != nil {
		return nil, err
	} else if l != nil {
		return l.tree(".", label)
	}
	return b.newClosure(c, path.Dir(inner), false).ofFile(inner, main, display)
}

// rootOf follows tags to a commit, and that to its tree.
func rootOf(objects objectReader, hash plumbing.Hash) (plumbing.Hash, error) {
	for range longestLinkChain {
		encoded, err := objects(hash)
		if err != nil {
			return hash, fmt.Errorf("the repository has no commit %s", hash)
		}
		var tag object.Tag
		if tag.Decode(encoded) == nil {
			hash = tag.Target
			continue
		}
		var commit object.Commit
		if commit.Decode(encoded) == nil {
			return commit.TreeHash, nil
		}
		break
	}
	return hash, refuse("%s is not a commit", hash)
}

func (c *checkout) tree(hash plumbing.Hash) (*object.Tree, error) {
	if tree := c.trees[hash]; tree != nil {
		return tree, nil
	}
	encoded, err := c.objects(hash)
	if err != nil {
		return nil, err
	}
	c.trees[hash] = &object.Tree{}
	return c.trees[hash], c.trees[hash].Decode(encoded)
}

// find follows a name, and any links on its way, to a file or a folder.
func (c *checkout) find(name string) (object.TreeEntry, error) {
	if len(name) > longestName {
		return object.TreeEntry{}, checkName(name)
	}
	way, hops := []object.TreeEntry{{Mode: filemode.Dir, Hash: c.root}}, 0
	outside := refuse("the link %q leads outside the repository", name)
	for ahead := strings.Split(name, "/"); len(ahead) > 0; {
		part, at := ahead[0], way[len(way)-1]
		ahead = ahead[1:]
		switch {
		case at.Mode != filemode.Dir:
			return at, fs.ErrNotExist
		case part == "" || part == ".":
			continue
		case part == ".." && len(way) == 1:
			return at, outside
		case part == "..":
			way = way[:len(way)-1]
			continue
		}
		tree, err := c.tree(at.Hash)
		if err != nil {
			return at, err
		}
		entry, err := tree.FindEntry(part)
		if err != nil || entry.Mode == filemode.Submodule {
			return at, fs.ErrNotExist
		}
		if entry.Mode != filemode.Symlink {
			way = append(way, *entry)
			continue
		}
		if hops++; hops > longestLinkChain {
			return at, refuse("the link %q leads in a circle", name)
		}
		var target []byte
		err = c.read(entry.Hash, func(blob io.Reader, _ int64) (err error) {
			target, err = io.ReadAll(io.LimitReader(blob, longestName))
			return err
		})
		if err != nil {
			return at, err
		}
		if path.IsAbs(string(target)) {
			return at, outside
		}
		ahead = append(strings.Split(string(target), "/"), ahead...)
	}
	return way[len(way)-1], nil
}

func (c *checkout) read(hash plumbing.Hash, use func(blob io.Reader, size int64) error) error {
	encoded, err := c.objects(hash)
	if err != nil {
		return err
	}
	blob, err := encoded.Reader()
	if err != nil {
		return err
	}
	defer blob.Close()
	return use(blob, encoded.Size())
}

func (c *checkout) file(name string, _ role) (found *content, err error) {
	entry, err := c.find(name)
	if err != nil {
		return nil, err
	}
	if entry.Mode == filemode.Dir {
		return nil, errFolder
	}
	err = c.read(entry.Hash, func(blob io.Reader, size int64) (err error) {
		found, err = c.store(blob, size, nil)
		return err
	})
	if err == nil && found.size < 1024 && strings.HasPrefix(string(found.data), "version https://git-lfs.") {
		err = refuse("%q is kept in Git LFS, which is not supported; use an archive or a registry", name)
	}
	return found, err
}

func (c *checkout) list(folder string) (names []string, err error) {
	entry, err := c.find(folder)
	if err != nil {
		return nil, err
	}
	tree, err := c.tree(entry.Hash)
	if err != nil {
		return nil, err
	}
	for _, entry := range tree.Entries {
		if entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
			return nil, refuse("the entry %q leads outside its folder", entry.Name)
		}
		names = append(names, entry.Name)
	}
	return names, nil
}
