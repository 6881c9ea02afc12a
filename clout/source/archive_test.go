package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

func (f files) zip() []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		text, link := strings.CutPrefix(f[name], "-> ")
		if link {
			header.SetMode(fs.ModeSymlink)
		}
		w, _ := archive.CreateHeader(header)
		_, _ = io.WriteString(w, text)
	}
	_ = archive.Close()
	return packed.Bytes()
}

func (f files) tar() []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if target, link := strings.CutPrefix(f[name], "-> "); link {
			_ = archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name]))})
		_, _ = io.WriteString(archive, f[name])
	}
	_ = archive.Close()
	return packed.Bytes()
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func read(t *testing.T, limits source.Limits, data []byte) (*source.Tree, error) {
	return source.NewFetcher(source.Options{Limits: limits}).Read(t.Context(), bytes.NewReader(data))
}

func TestDigestIsOfContentAlone(t *testing.T) {
	check(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(r *rapid.T) {
		own := files(rapid.MapOfN(rapid.StringMatching(`([a-cé ]{1,2}/){0,2}[a-c]\.txt`), rapid.StringMatching(`[a-z\r\n]*`), 0, 5).Draw(r, "files"))
		own["main.yaml"] = service
		want := fetch(t, source.Options{}, own.write(t, t.TempDir()))

		top, separator := rapid.SampledFrom([]string{"", "./", "app/", "./a/b/"}).Draw(r, "top"), rapid.SampledFrom([]string{"/", `\`}).Draw(r, "separator")
		packed := files{"__MACOSX/._main.yaml": "litter", top + ".DS_Store": "litter"}
		for name, text := range own {
			packed[strings.NewReplacer("/", separator, "é", "e\u0301").Replace(top+name)] = text
		}
		if rapid.Bool().Draw(r, "meta") {
			packed[top+"TOSCA.meta"] = "Entry-Definitions: main.yaml"
		}
		for _, data := range [][]byte{packed.zip(), packed.tar(), gzipped(packed.tar()), gzipped(packed.zip())} {
			if got, err := read(t, source.Limits{}, data); err != nil || got.Digest() != want.Digest() {
				r.Fatalf("got %v, or another digest than the folder's", err)
			}
		}
		own["main.yaml"] += "#"
		if got, err := read(t, source.Limits{}, own.zip()); err != nil || got.Digest() == want.Digest() {
			r.Fatalf("got %v, or the same digest after an edit", err)
		}
	})
}

func TestLinksInsideAreCopies(t *testing.T) {
	linked := files{"main.yaml": service, "real/a.txt": "a", "real/b.txt": "-> a.txt", "other": "-> real", "deep/c.txt": "-> ../other/b.txt", "dangling": "-> nothing"}
	want := fetch(t, source.Options{}, linked.write(t, t.TempDir()))
	wantFiles(t, want, "main.yaml", "real/a.txt", "real/b.txt", "other/a.txt", "other/b.txt", "deep/c.txt")
	for _, data := range [][]byte{linked.zip(), linked.tar()} {
		if got, err := read(t, source.Limits{}, data); err != nil || got.Digest() != want.Digest() {
			t.Errorf("got %v, or another digest than the folder's", err)
		}
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	many, doubling := files{}, files{"d0/a": "x"}
	for i := range 30 {
		many[fmt.Sprint(i)] = ""
		doubling[fmt.Sprintf("d%d/a", i+1)], doubling[fmt.Sprintf("d%d/b", i+1)] = fmt.Sprintf("-> ../d%d", i), fmt.Sprintf("-> ../d%d", i)
	}
	limits := source.Limits{Files: 20, Bytes: 1 << 20}
	for _, c := range []struct {
		files files
		text  string
	}{
		{files{"../up": ""}, "outside"},
		{files{`a\..\..\up`: ""}, "outside"},
		{files{"/rooted": ""}, "outside"},
		{files{`C:\drive`: ""}, "outside"},
		{files{"link": "-> /rooted"}, "outside"},
		{files{"link": "-> ../up"}, "outside"},
		{files{"a/up": "-> ..", "a/b": "-> up/../x"}, "outside"},
		{files{"a": "-> b", "b": "-> a"}, "circle"},
		{files{"a/self": "-> ."}, "circle"},
		{files{"a": "", "a/b": ""}, "both a file and a folder"},
		{files{"line\nbreak": ""}, "not portable"},
		{files{"TOSCA.meta": "Entry-Definitions: Main.yaml"}, `did you mean "main.yaml"`},
		{files{"TOSCA.meta": "Entry-Definitions: ../main.yaml"}, "outside"},
		{files{"large": strings.Repeat("0", 2<<20)}, "limit of 1 MiB"},
		{many, "limit of 20"},
		{doubling, "limit of 20"},
	} {
		c.files["main.yaml"] = service
		for _, data := range [][]byte{c.files.zip(), gzipped(c.files.tar())} {
			_, err := read(t, limits, data)
			wantRefusal(t, err, c.text)
		}
	}

	good := files{"main.yaml": service}
	for text, data := range map[string][]byte{
		"cut short": good.zip()[:60], "damaged": gzipped(good.tar())[:60], "no service template": files{"a.txt": ""}.zip(),
		"xz archives": []byte("\xfd7zXZ\x00"), "limit of 2 times": gzipped(gzipped(gzipped(good.zip()))), "limit of 1 MiB": gzipped(make([]byte, 2<<20)),
	} {
		_, err := read(t, limits, data)
		wantRefusal(t, err, text)
	}
}

func TestBrokenStreamIsWorthAnotherTry(t *testing.T) {
	stream := io.MultiReader(bytes.NewReader(files{"main.yaml": service}.tar()[:600]), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := source.NewFetcher(source.Options{}).Read(t.Context(), stream); err == nil || errors.Is(err, source.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestPathInAnArchive(t *testing.T) {
	inner := files{"main.yaml": service}
	folder := files{"all.tgz": string(gzipped(files{"a/main.yaml": service, "b/main.yaml": "b", "c.csar": string(inner.zip())}.tar()))}.write(t, t.TempDir())
	url := "tar:file://" + filepath.ToSlash(folder) + "/all.tgz!"
	wantFiles(t, fetch(t, source.Options{}, url+"a"), "main.yaml")
	wantFiles(t, fetch(t, source.Options{}, url+"c.csar"), "main.yaml")
	if entry := fetch(t, source.Options{}, url+"/b/main.yaml").Entry(); entry != "b/main.yaml" {
		t.Errorf("the entry is %q", entry)
	}
	_, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: url + "d"})
	wantRefusal(t, err, `has no "d"`)
}

// FuzzRead holds every archive to one of two outcomes: a refusal, or a tree that survives packing.
func FuzzRead(f *testing.F) {
	samples, _ := filepath.Glob("testdata/archives/*")
	for _, name := range samples {
		data, err := os.ReadFile(name)
		check(f, err)
		f.Add(data)
	}
	f.Add(files{"a/main.yaml": service, "a/b": "-> c", "a/c/d": ""}.tar())
	f.Fuzz(wantTreeOrRefusal)
}

// FuzzEntries reaches names, links and meta files, which checksums hide from FuzzRead.
func FuzzEntries(f *testing.F) {
	f.Add("TOSCA-Metadata/TOSCA.meta", "\uFEFFentry_definitions: 'a/\r\n b.yaml'", "a/b.yaml", "", "c", "-> a")
	f.Add("top/TOSCA.meta", "Entry-Definitions: \" a \"", "top/ a ", service, `top\x.yml`, "-> ../top")
	f.Fuzz(func(t *testing.T, name1, text1, name2, text2, name3, text3 string) {
		wantTreeOrRefusal(t, files{name1: text1, name2: text2, name3: text3}.tar())
	})
}

func wantTreeOrRefusal(t *testing.T, data []byte) {
	tree, err := read(t, source.Limits{Files: 50, Bytes: 1 << 20}, data)
	if err != nil {
		wantRefusal(t, err, "")
		return
	}
	wantRoundTrip(t, tree)
}
