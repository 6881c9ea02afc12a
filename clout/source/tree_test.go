package source_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

const service = "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template: {}\n"

// files maps names to text. Text that starts with "-> " makes a link.
type files map[string]string

func (f files) write(t testing.TB, folder string) string {
	t.Helper()
	for name, text := range f {
		name = filepath.Join(folder, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			check(t, os.Symlink(target, name))
		} else {
			check(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
	return folder
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fetch(t *testing.T, options source.Options, url string) *source.Tree {
	t.Helper()
	tree, err := source.NewFetcher(options).Fetch(t.Context(), source.Request{URL: url})
	check(t, err)
	return tree
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, source.ErrRefused) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a refusal with %q", err, text)
	}
}

func wantFiles(t *testing.T, tree *source.Tree, want ...string) {
	t.Helper()
	var got []string
	check(t, fs.WalkDir(tree.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, name)
		}
		return err
	}))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got the files %q, want %q", got, want)
	}
	wantRoundTrip(t, tree)
}

func wantRoundTrip(t *testing.T, tree *source.Tree) {
	t.Helper()
	var first, second bytes.Buffer
	check(t, tree.WriteArchive(&first))
	back, err := source.NewFetcher(source.Options{}).Read(t.Context(), bytes.NewReader(first.Bytes()))
	check(t, err)
	check(t, back.WriteArchive(&second))
	if back.Digest() != tree.Digest() || back.Entry() != tree.Entry() || !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Errorf("the tree with the entry %q came back from its archive changed", tree.Entry())
	}
}

func TestArchivesAsPeoplePackThem(t *testing.T) {
	clean := fetch(t, source.Options{}, "testdata/archives/clean.csar")
	check(t, fstest.TestFS(clean.FS(), "main.yaml", "types/t.yaml"))
	if got := clean.Display("types/t.yaml"); got != "testdata/archives/clean.csar!types/t.yaml" {
		t.Errorf("Display gave %q", got)
	}
	for _, name := range []string{"backslashes", "inside-a-top-folder", "meta-with-bom", "no-meta-and-finder-files"} {
		if tree := fetch(t, source.Options{}, "testdata/archives/"+name+".csar"); tree.Digest() != clean.Digest() {
			t.Errorf("%s has another digest than the clean archive", name)
		}
	}
	tree := fetch(t, source.Options{}, "testdata/archives/meta-2.0-at-root.csar")
	wantFiles(t, tree, "main.yaml", "other.yaml", "types/t.yaml")
	if tree.Entry() != "main.yaml" {
		t.Errorf("the entry is %q", tree.Entry())
	}
}

func TestLoneFileBringsWhatItRefersTo(t *testing.T) {
	folder := files{
		"app/main.yaml": strings.ReplaceAll(`tosca_definitions_version: tosca_simple_yaml_1_3
metadata:
  puccini.scriptlet.import:mine: js/mine.js
dsl_definitions:
  base: &base { file: merged.txt }
imports:
- short.yaml
- { file: sub/long.yaml, namespace_prefix: a }
- named: { file: named.yaml }
- url: ../common/up.yaml
- profile: example:1
- /rooted.yaml
- profiles/kubernetes/1.0/profile.yaml
topology_template:
  node_templates:
    artifacts:
      type: unrelated.txt
      artifacts:
        chart: { type: Chart, file: chart }
        script: run.sh
        merged: { <<: *base }
      interfaces: { i: { operations: { o: { implementation: { primary: op.sh } } } } }
`, "\n", "\r\n"),
		"app/short.yaml": "imports: [main.yaml]", "app/sub/long.yaml": "imports: [near.yaml]\nbroken: [", "app/sub/near.yaml": "",
		"app/named.yaml": "", "common/up.yaml": "", "app/rooted.yaml": "", "app/mine.yaml": "profile: example:1\n",
		"app/js/mine.js": "require('./lib')", "app/js/lib.js": "", "app/chart/templates/a.yaml": "", "app/chart/.DS_Store": "",
		"app/run.sh": "", "app/op.sh": "", "app/merged.txt": "", "app/unrelated.txt": "", "app/other.yaml": "profile: other\n",
	}.write(t, t.TempDir())
	own := []string{"main.yaml", "short.yaml", "sub/long.yaml", "sub/near.yaml", "named.yaml", "rooted.yaml", "mine.yaml",
		"js/mine.js", "js/lib.js", "chart/templates/a.yaml", "run.sh", "op.sh", "merged.txt"}
	wantFiles(t, fetch(t, source.Options{Confined: true, TemplateRoot: folder}, "file:app/main.yaml"), own...)

	t.Chdir(filepath.Join(folder, "app"))
	tree := fetch(t, source.Options{}, "main.yaml")
	all := []string{"common/up.yaml"}
	for _, name := range own {
		all = append(all, "app/"+name)
	}
	wantFiles(t, tree, all...)
	if entry, up := tree.Display(tree.Entry()), tree.Display("common/up.yaml"); entry != "main.yaml" || up != filepath.FromSlash("../common/up.yaml") {
		t.Errorf("Display gave %q and %q", entry, up)
	}
}

func TestFolderEntry(t *testing.T) {
	folder := files{"a.yaml": service, "inputs.yaml": "a: 1", "types.yaml": "tosca_definitions_version: x", ".git/HEAD": "", "old.csar": ""}.write(t, t.TempDir())
	tree := fetch(t, source.Options{}, folder)
	wantFiles(t, tree, "a.yaml", "inputs.yaml", "types.yaml")
	if tree.Entry() != "a.yaml" {
		t.Errorf("the entry is %q", tree.Entry())
	}

	files{"b.yaml": service}.write(t, folder)
	_, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: folder})
	wantRefusal(t, err, "a.yaml, b.yaml")

	files{"tosca-metadata/tosca.meta": "entry-definitions:'./b.yaml' \r\n"}.write(t, folder)
	if entry := fetch(t, source.Options{}, folder).Entry(); entry != "b.yaml" {
		t.Errorf("the entry is %q", entry)
	}
}
