package execute

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Destination is where an image goes, and how to get there.
type Destination struct {
	Tag     name.Reference
	Options []remote.Option
}

// pushImage streams an archive to a registry and gives its reference by digest, so that new content rolls pods.
// earlier is what the last push of the same archive gave. While the registry has that, the archive stays unread.
func pushImage(tree fs.FS, source string, to Destination, earlier string) (string, error) {
	repository := to.Tag.Context()
	if digest, ok := strings.CutPrefix(earlier, repository.Name()+"@"); ok {
		if _, err := remote.Head(repository.Digest(digest), to.Options...); err == nil {
			return earlier, nil
		}
	}
	image, err := openImage(tree, source)
	if err != nil {
		return "", fmt.Errorf(`%s is not an image archive as "docker save" writes it: %w`, source, err)
	}
	if err := remote.Write(to.Tag, image, to.Options...); err != nil {
		return "", fmt.Errorf("pushing %s: %w", to.Tag, err)
	}
	digest, err := image.Digest()
	return repository.Digest(digest.String()).Name(), err
}

func openImage(tree fs.FS, source string) (v1.Image, error) {
	open := func() (io.ReadCloser, error) {
		file, err := tree.Open(source)
		if err != nil {
			return nil, err
		}
		buffered := bufio.NewReader(file)
		var content io.Reader = buffered
		if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
			if content, err = gzip.NewReader(buffered); err != nil {
				_ = file.Close()
				return nil, err
			}
		}
		return struct {
			io.Reader
			io.Closer
		}{content, file}, nil
	}
	manifest, err := tarball.LoadManifest(open)
	if err != nil {
		return nil, err
	}
	if len(manifest) == 1 {
		return tarball.Image(open, nil)
	}
	// Turandot's archives mark the image with this name.
	for _, image := range manifest {
		if i := slices.IndexFunc(image.RepoTags, func(tag string) bool { return strings.Contains("/"+tag+":", "/portable:") }); i >= 0 {
			tag, err := name.NewTag(image.RepoTags[i])
			if err != nil {
				return nil, err
			}
			return tarball.Image(open, &tag)
		}
	}
	return nil, fmt.Errorf(`it holds %d images, and none is tagged "portable"`, len(manifest))
}
