package source_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

func TestConfinedFilesStayUnderTheRoot(t *testing.T) {
	folder := files{
		"secret.yaml": service, "root-2/main.yaml": service, "root/neighbour.yaml": service,
		"root/link.yaml": "-> ../secret.yaml", "root/out": "-> ../root-2",
		"root/folder/main.yaml": service, "root/folder/key": "-> ../neighbour.yaml",
		"root/file/main.yaml": "imports: [types.yaml]", "root/file/types.yaml": "-> ../neighbour.yaml",
		"root/mount/..2026_01_01/main.yaml": service, "root/mount/..data": "-> ..2026_01_01", "root/mount/main.yaml": "-> ..data/main.yaml",
	}.write(t, t.TempDir())
	options := source.Options{Confined: true, TemplateRoot: filepath.Join(folder, "root")}
	for _, name := range []string{"secret.yaml", "absent.yaml", "root-2", "root/../secret.yaml", "root/link.yaml", "root/out/main.yaml", "root/folder", "root/file/main.yaml"} {
		for _, url := range []string{folder + "/" + name, "file://" + folder + "/" + name} {
			_, err := source.NewFetcher(options).Fetch(t.Context(), source.Request{URL: url})
			wantRefusal(t, err, "outside")
		}
	}
	wantFiles(t, fetch(t, options, "file:mount"), "main.yaml")
	wantFiles(t, fetch(t, options, "file:mount/main.yaml"), "main.yaml")

	for url, text := range map[string]string{folder + "/root/mount": "--template-root", "git:" + folder: "not allowed", "ftp://host/a": "not supported"} {
		_, err := source.NewFetcher(source.Options{Confined: true}).Fetch(t.Context(), source.Request{URL: url})
		wantRefusal(t, err, text)
	}
}

func TestFolderLinksCannotLeaveOrCircle(t *testing.T) {
	for target, text := range map[string]string{"../../secret": "outside", "..": "circle"} {
		folder := files{"secret": "", "app/main.yaml": service, "app/sub/link": "-> " + target}.write(t, t.TempDir())
		_, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: filepath.Join(folder, "app")})
		wantRefusal(t, err, text)
	}
}

func TestLargeFilesOutliveTheCache(t *testing.T) {
	large := strings.Repeat("0123456789abcdef", 200_000)
	packed := files{"main.yaml": service, "a": large, "b": large + "b"}.tar()
	blocked := filepath.Join(files{"file": ""}.write(t, t.TempDir()), "file", "cache")
	for _, cache := range []string{t.TempDir(), blocked} {
		tree, err := source.NewFetcher(source.Options{CacheDir: cache}).Read(t.Context(), bytes.NewReader(packed))
		check(t, err)
		_ = os.RemoveAll(cache)
		if got, err := fs.ReadFile(tree.FS(), "b"); err != nil || string(got) != large+"b" {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	}
}

func TestChangedLargeFileIsAnErrorAndIsReadAgain(t *testing.T) {
	large := strings.Repeat("0", 9<<20)
	folder := files{"main.yaml": service, "image": large}.write(t, t.TempDir())
	fetcher, request := source.NewFetcher(source.Options{}), source.Request{URL: folder, MaxAge: time.Hour}
	first, err := fetcher.Fetch(t.Context(), request)
	check(t, err)

	files{"image": "1" + large[1:]}.write(t, folder)
	if err := first.WriteArchive(io.Discard); err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "image") {
		t.Errorf("got %v", err)
	}
	if _, fresh := fetcher.Fresh(request); fresh {
		t.Error("the damaged tree is still offered")
	}
	second, err := fetcher.Fetch(t.Context(), request)
	check(t, err)
	check(t, second.WriteArchive(io.Discard))
}

// BenchmarkLargeArtifact shows, in bytes allocated, that a 256 MiB artifact is streamed.
func BenchmarkLargeArtifact(b *testing.B) {
	folder := files{"main.yaml": service, "image.tgz": ""}.write(b, b.TempDir())
	check(b, os.Truncate(filepath.Join(folder, "image.tgz"), 256<<20))
	b.ReportAllocs()
	for b.Loop() {
		fetcher := source.NewFetcher(source.Options{CacheDir: b.TempDir()})
		tree, err := fetcher.Fetch(b.Context(), source.Request{URL: folder})
		check(b, err)
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(tree.WriteArchive(writer)) }()
		_, err = fetcher.Read(b.Context(), reader)
		check(b, err)
	}
}
