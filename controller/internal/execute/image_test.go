package execute

import (
	"bytes"
	"compress/gzip"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnImageIsPushedOnce(t *testing.T) {
	var writes atomic.Int32
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	to := Destination{Tag: must(name.NewTag(server.Listener.Addr().String() + "/team/app"))}

	image := must(random.Image(1000, 2))
	var plain, packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	images := map[name.Tag]v1.Image{must(name.NewTag("portable:latest")): image, must(name.NewTag("other:1")): must(random.Image(10, 1))}
	if err := tarball.MultiWrite(images, io.MultiWriter(&plain, packer)); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	tree := fstest.MapFS{"a.tar": {Data: plain.Bytes()}, "a.tgz": {Data: packed.Bytes()}, "empty.tgz": {}}

	reference := must(pushImage(tree, "a.tgz", to, ""))
	if pulled := must(remote.Image(must(name.NewDigest(reference)))); must(pulled.ConfigName()) != must(image.ConfigName()) {
		t.Errorf("%s is another image", reference)
	}
	writes.Store(0)
	for source, earlier := range map[string]string{"a.tar": "", "unread.tar": reference} {
		if again, err := pushImage(tree, source, to, earlier); again != reference || writes.Load() != 0 {
			t.Errorf("%s gave %s, %v after %d writes", source, again, err, writes.Load())
		}
	}
	if _, err := pushImage(tree, "empty.tgz", to, ""); err == nil || !strings.Contains(err.Error(), "empty.tgz is not an image archive") {
		t.Errorf("got %v", err)
	}
}
