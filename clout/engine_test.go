package clout_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout"
	"github.com/calaf-orchestrator/calaf/clout/source"
)

const settingsTemplate = profilesHead + `
node_types:
  Settings:
    capabilities: { metadata: k8s:Metadata, config: k8s:ConfigMap, deployment: k8s:Deployment }
topology_template:
  inputs:
    count: { type: integer, constraints: [ { less_than: 9 } ] }
    password: { type: string, default: none }
  node_templates:
    n:
      type: Settings
      capabilities:
        config: { properties: { data: { a: { get_input: password } } } }
        deployment:
          properties:
            spec: { replicas: { get_input: count }, template: { spec: { containers: [ { name: c, image: i, args: [] } ] } } }
        metadata: { properties: { labels: { app: n } } }
  outputs:
    big: { type: integer, value: 9007199254740993 }
    ready: { value: { get_attribute: [ n, deployment, status, readyReplicas ] } }
`

func withFunction(body string) string {
	return plainHead + "metadata:\n  puccini.scriptlet:tosca.function.f: |\n    exports.evaluate = function() { " + body + " };\n" +
		"topology_template:\n  outputs:\n    o: { value: { f: [] } }\n"
}

func newEngine(t *testing.T, options clout.Options) *clout.Engine {
	t.Helper()
	engine := clout.NewEngine(options)
	t.Cleanup(engine.Close)
	return engine
}

func inlineTree(t *testing.T, text string) *source.Tree {
	t.Helper()
	tree, err := source.Inline([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// folderTree writes files, given as names and contents, to a new folder, and reads its service.yaml.
func folderTree(t *testing.T, files ...string) *source.Tree {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: filepath.Join(folder, "service.yaml")})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func mustCompile(t *testing.T, engine *clout.Engine, tree *source.Tree) *clout.Template {
	t.Helper()
	template, err := engine.Compile(t.Context(), tree)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestOneCompileForEachDigest(t *testing.T) {
	engine := newEngine(t, clout.Options{Isolate: true})
	good, bad := inlineTree(t, settingsTemplate), inlineTree(t, plainHead+"nonsense: 1")
	if _, ok := engine.Compiled(good.Digest()); ok {
		t.Error("it was there before it was compiled")
	}
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if _, err := engine.Compile(t.Context(), good); err != nil {
				t.Error(err)
			}
			_, err := engine.Compile(t.Context(), bad)
			if problems, _ := errors.AsType[clout.Problems](err); len(problems) != 1 || problems[0].Source != "nonsense: 1" {
				t.Errorf("got %#v", err)
			}
		})
	}
	callers.Wait()
	if got, want := engine.Stats(), (clout.Stats{Compiles: 2, Hits: 38}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	_, hasGood := engine.Compiled(good.Digest())
	if _, hasBad := engine.Compiled(bad.Digest()); !hasGood || hasBad {
		t.Errorf("Compiled has the good one: %v, and the bad one: %v", hasGood, hasBad)
	}
}

func TestCallerThatLeavesSpoilsNoCompile(t *testing.T) {
	engine, tree := newEngine(t, clout.Options{Isolate: true}), inlineTree(t, settingsTemplate)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := engine.Compile(ctx, tree); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	mustCompile(t, engine, tree)
}

func TestNothingPassesBetweenTemplates(t *testing.T) {
	engine := newEngine(t, clout.Options{Isolate: true, Workers: 1, CacheDir: t.TempDir()})
	const service = plainHead + "imports: [ types.yaml ]\ntopology_template:\n  node_templates: { n: { type: T } }\n" +
		"  outputs: { o: { value: { concat: [ { get_property: [ n, p ] }, { f: [] } ] } } }\n"
	for _, tenant := range []string{"first", "second"} {
		types := plainHead + "node_types: { T: { properties: { p: { type: string, default: " + tenant + " } } } }\n" +
			"metadata:\n  puccini.scriptlet:tosca.function.f: exports.evaluate = () => { const seen = globalThis.seen || ''; globalThis.seen = '!'; return seen }\n"
		template := mustCompile(t, engine, folderTree(t, "service.yaml", service, "types.yaml", types))
		if got := planOf(t, bindTemplate(t, template, nil), clout.Environment{}).Outputs["o"].Text; got != tenant {
			t.Errorf("the %s template got %q", tenant, got)
		}
	}
}

func TestEachCallerSeesItsOwnFileNames(t *testing.T) {
	engine := newEngine(t, clout.Options{})
	for _, text := range []string{plainHead + "nonsense: 1", withFunction("throw 'no'"), settingsTemplate} {
		for range 2 {
			tree := folderTree(t, "service.yaml", text)
			template, err := engine.Compile(t.Context(), tree)
			if err == nil {
				_, err = template.Bind(t.Context(), nil)
			}
			if err == nil || !strings.HasPrefix(err.Error(), tree.Display(tree.Entry())+":") {
				t.Errorf("got %v, want a problem in %s", err, tree.Display(tree.Entry()))
			}
		}
	}
}

func TestDiskCache(t *testing.T) {
	folder, tree := filepath.Join(t.TempDir(), "cache"), inlineTree(t, settingsTemplate)
	var first string
	run := func(what string, options clout.Options, compiles int64) {
		t.Helper()
		engine := newEngine(t, options)
		got := cloutOf(t, bindTemplate(t, mustCompile(t, engine, tree), clout.Inputs{"count": {Text: "2"}}), clout.CloutOptions{})
		if first == "" {
			first = got
		}
		if engine.Stats().Compiles != compiles || got != first {
			t.Errorf("%s: %+v, and the Clout differs by %q", what, engine.Stats(), cmp.Diff(first, got))
		}
	}
	run("cold", clout.Options{CacheDir: folder}, 1)
	run("warm", clout.Options{CacheDir: folder, Isolate: true}, 0)
	files, _ := filepath.Glob(filepath.Join(folder, "*"))
	if len(files) != 1 || os.Truncate(files[0], 1000) != nil {
		t.Fatalf("the cache has %v", files)
	}
	run("damaged", clout.Options{CacheDir: folder, Isolate: true}, 1)
	run("mended", clout.Options{CacheDir: folder}, 0)
	run("other limits", clout.Options{CacheDir: folder, Limits: clout.Limits{Nodes: 5}}, 1)
	run("not a folder", clout.Options{CacheDir: files[0]}, 1)
}

func TestWorkerGivesWhatThisProcessWould(t *testing.T) {
	engine := newEngine(t, clout.Options{Isolate: true})
	here := mustCompile(t, engine, inlineTree(t, settingsTemplate))
	there := mustCompile(t, engine, inlineTree(t, settingsTemplate+"metadata: { 'puccini.scriptlet:tosca.function.unused': '' }\n"))
	if here.Isolated() || !there.Isolated() {
		t.Fatalf("Isolated gives %v and %v", here.Isolated(), there.Isolated())
	}
	inputs := clout.Inputs{"count": {Text: "2"}, "password": {Text: "hunter2", Secret: true}}
	env := clout.Environment{Live: map[string]map[string]map[string]any{"n": {"deployment": {"status": map[string]any{"readyReplicas": int64(2)}}}}}
	if diff := cmp.Diff(planOf(t, bindTemplate(t, here, inputs), env), planOf(t, bindTemplate(t, there, inputs), env)); diff != "" {
		t.Error(diff)
	}
	_, want := here.Bind(t.Context(), clout.Inputs{"count": {Text: "10"}})
	_, got := there.Bind(t.Context(), clout.Inputs{"count": {Text: "10"}})
	if _, placed := errors.AsType[clout.Problems](got); !placed || !errors.Is(got, clout.ErrInput) || got.Error() != want.Error() {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScriptletThatOnlyExecRunsDoesNotIsolate(t *testing.T) {
	engine := newEngine(t, clout.Options{Limits: clout.Limits{ScriptletMemory: 32 << 20, ScriptletTime: 5 * time.Minute}})
	const hoard = "metadata:\n  puccini.scriptlet:shop.hoard: for (const held = []; ; ) held.push('x'.repeat(1000000))\n"
	template := mustCompile(t, engine, inlineTree(t, plainHead+hoard))
	_, err := bindTemplate(t, template, nil).Exec(t.Context(), clout.Environment{}, "shop.hoard", nil)
	if template.Isolated() || err == nil || !strings.Contains(err.Error(), `:3:3: the scriptlet "shop.hoard" needed more than the memory limit`) {
		t.Errorf("Isolated gives %v, and Exec %v", template.Isolated(), err)
	}
	converting := plainHead + hoard + "data_types: { T: { metadata: { puccini.converter: shop.hoard } } }\n"
	if !mustCompile(t, engine, inlineTree(t, converting)).Isolated() {
		t.Error("a converter would run in this process")
	}
}

func TestRunawayScriptletsCostOneCall(t *testing.T) {
	engine := newEngine(t, clout.Options{Limits: clout.Limits{ScriptletTime: time.Second, ScriptletMemory: 64 << 20}})
	for name, body := range map[string]string{
		"loop":                "for (;;) {}",
		"loop that catches":   "for (;;) try { for (;;) {} } catch (e) {}",
		"uninterruptible":     "return /^(?=(a+)+$)/.test('a'.repeat(60) + 'b')",
		"one huge string":     "return 'x'.repeat(1000000000).length + 'y'.repeat(1000000000).toUpperCase()",
		"huge buffer":         "const held = new Uint8Array(2000000000); for (;;) held.fill(1)",
		"recursion":           "return exports.evaluate()",
		"recursion in native": "let a = []; for (let i = 0; i < 1e7; i++) a = [a]; return JSON.stringify(a)",
	} {
		_, err := mustCompile(t, engine, inlineTree(t, withFunction(body))).Bind(t.Context(), nil)
		problems, _ := errors.AsType[clout.Problems](err)
		if len(problems) != 1 || !strings.Contains(problems[0].Message, "limit") || strings.Contains(problems[0].Message, "goroutine") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCompileThatTakesTooMuchMemory(t *testing.T) {
	engine := newEngine(t, clout.Options{Isolate: true, Limits: clout.Limits{CompileMemory: 48 << 20}})
	large := inlineTree(t, plainHead+"topology_template: { outputs: { o: { value: ["+strings.Repeat("{a: b},", 400_000)+"] } } }")
	for range 2 {
		_, err := engine.Compile(t.Context(), large)
		if _, placed := errors.AsType[clout.Problems](err); !placed || !strings.Contains(err.Error(), "memory limit of 48 MiB") {
			t.Errorf("got %v", err)
		}
	}
	mustCompile(t, engine, inlineTree(t, settingsTemplate))
	if got := engine.Stats().Compiles; got != 2 {
		t.Errorf("%d compiles, want 2", got)
	}
}

func TestSameBytesFromAnyFolder(t *testing.T) {
	// Two files with namespaces import a third that has none, which races in stock Puccini.
	files := []string{
		"service.yaml", strings.Replace(settingsTemplate, "imports:\n", "imports:\n- { file: a.yaml, namespace_prefix: a }\n- { file: b.yaml, namespace_prefix: b }\n", 1),
		"a.yaml", plainHead + "namespace: a\nimports: [ common.yaml ]\n",
		"b.yaml", plainHead + "namespace: b\nimports: [ common.yaml ]\n",
		"common.yaml", plainHead + "node_types: { Common: { derived_from: Compute } }\n",
	}
	files[1] = strings.Replace(files[1], "  Settings:\n", "  Settings:\n    derived_from: b:Common\n", 1)
	var first []byte
	for i := range 20 {
		template := mustCompile(t, newEngine(t, clout.Options{Isolate: i%10 == 9}), folderTree(t, files...))
		got := []byte(cloutOf(t, bindTemplate(t, template, clout.Inputs{"count": {Text: "2"}}), clout.CloutOptions{}))
		if first == nil {
			first = got
		}
		if !bytes.Equal(got, first) || !bytes.Contains(got, []byte("a::Common")) {
			t.Fatalf("compile %d differs: %s", i, cmp.Diff(string(first), string(got)))
		}
	}
}

func TestDefaultThatManyNodesTakeMeetsALimit(t *testing.T) {
	text := plainHead + "node_types: { N: { properties: { p: { type: list, default: [" + strings.Repeat("x,", 50_000) + "] } } } }\n" +
		"topology_template:\n  node_templates:\n"
	for i := range 2000 {
		text += fmt.Sprintf("    n%d: { type: N }\n", i)
	}
	_ = refusal(t, text, nil, "limit of 4000000 values")
}

func TestTemplateThatIsWrongThroughout(t *testing.T) {
	text := plainHead
	for i := range 150 {
		text += fmt.Sprintf("wrong%d: 1\n", i)
	}
	_, err := tryText(t, text)
	problems, _ := errors.AsType[clout.Problems](err)
	if len(problems) != 101 || problems[100].Line != 102 || !strings.Contains(problems[100].Message, "50 more problems") {
		t.Errorf("got %v", err)
	}
}
