package scriptlet_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/assets"
	"github.com/calaf-orchestrator/calaf/clout/internal/scriptlet"
)

func testClout(t *testing.T) map[string]any {
	t.Helper()
	documents, err := scriptlet.Decode(`
metadata: {}
properties: { tosca: { outputs: { done: { $primitive: false, $meta: { type: boolean } } } } }
vertexes:
  a: { metadata: { puccini: { kind: NodeTemplate } }, properties: { name: web, types: { Web: {} }, properties: { p: 1 } }, edgesOut: [] }
  g: { metadata: { puccini: { kind: Group } }, properties: { name: all }, edgesOut: [ { metadata: { puccini: { kind: Member } }, targetID: a } ] }
  p: { metadata: { puccini: { kind: Policy } }, properties: { name: p }, edgesOut: [ { metadata: { puccini: { kind: GroupTarget } }, targetID: g } ] }
`)
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].(map[string]any)
}

func TestExec(t *testing.T) {
	for name, test := range map[string]struct{ source, want string }{
		"a list is a stream":   {`transcribe.output([{a: 1}, {b: 'yes'}])`, "a: 1\n---\nb: \"yes\"\n"},
		"a string is as it is": {`puccini.write(puccini.sprintf('%s-%03d', puccini.arguments.who, 7))`, "me-007\n"},
		"no output":            {`env.log.infof('%s', 'x')`, ""},
		"require":              {`transcribe.output(require('lib.one').name + clout.call('lib.two', 'add', [1, 2]))`, "one3\n"},
		"callAll in order":     {`const seen = []; clout.callAll('lib', 'note', seen); transcribe.output(seen.join())`, "1,2\n"},
		"edges both ways":      {`transcribe.output(clout.vertexes.a.edgesIn[0].source.edgesOut[0].target.id)`, "a\n"},
		"policy targets":       {`transcribe.output(require('tosca.lib.utils').getPolicyTargets(clout.vertexes.p)[0].name)`, "web\n"},
		"the old global":       {`clout.exec('tosca.lib.utils'); transcribe.output([tosca.isNodeTemplate(clout.vertexes.a, 'Web')])`, "true\n"},
		"decode":               {`transcribe.output(ard.decode('1: 2020-01-01\n---\nb: 9007199254740993', 'yaml', true))`, "\"1\": \"2020-01-01\"\n---\nb: 9007199254740993\n"},
		"base64":               {`transcribe.output(util.btoa(util.stringToBytes('é')) + util.atob('w6k='))`, "w6k=é\n"},
		"define":               {`clout.define('late', 'exports.x = "y"'); transcribe.output(require('late').x)`, "y\n"},
		"a stopped clock":      {`transcribe.output({at: new Date()})`, "at: \"1970-01-01T00:00:00.000Z\"\n"},
		"an output by its type": {
			`require('tosca.lib.utils').setOutputValue('done', 'true'); transcribe.output(clout.properties.tosca.outputs.done)`,
			"$meta:\n  type: boolean\n$primitive: true\n",
		},
		"traversal": {
			`const paths = []; require('tosca.lib.traversal').traverseValues(clout, v => paths.push(v.path.join('.'))); transcribe.output(paths.join())`,
			"outputs.done,nodeTemplates.web.properties.p\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			library := scriptlet.NewLibrary(map[string]string{
				"main":    test.source,
				"lib.two": `module.exports = { add: (a, b) => a + b, note: seen => seen.push(2) }`,
				"lib.one": `exports.name = 'one'; exports.note = seen => seen.push(1)`,
			})
			got, err := library.Exec(t.Context(), "main", scriptlet.Run{Clout: testClout(t), Arguments: map[string]string{"who": "me"}})
			if err != nil || string(got) != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestCloutIsWrittenAsItWasRead(t *testing.T) {
	given := testClout(t)
	library := scriptlet.NewLibrary(map[string]string{"main": `puccini.write(clout); clout.vertexes.a.properties.name = 'changed'`})
	output, err := library.Output(t.Context(), "main", scriptlet.Run{Clout: given})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{testClout(t), testClout(t)}, append(output, given)); diff != "" {
		t.Error(diff)
	}
}

func TestFailuresNameTheScriptlet(t *testing.T) {
	for source, want := range map[string]string{
		"\nthrow 'no such region'":                 `scriptlet "main", line 2: no such region`,
		"throw new Error('bad')":                   `scriptlet "main", line 1: bad`,
		"throw {code: 7}":                          `{"code":7}`,
		"throw null":                               `scriptlet "main", line 1: null`,
		"throw {get value() { throw 1 }}":          `cannot be shown`,
		"null.x":                                   `scriptlet "main", line 1: TypeError`,
		"\n\nlet let":                              `scriptlet "main", line 3: syntax error`,
		"}); (1); ({":                              `syntax error`,
		"require('fs')":                            `scriptlet "main", line 1: scriptlet "fs": there is no such`,
		"require('broken')":                        `scriptlet "broken", line 1: syntax error`,
		"clout.callAll('plugin', 'go')":            `scriptlet "plugin.a", line 2: inner`,
		"clout.callAll('plugin', 'missing')":       `scriptlet "plugin.a" must export a function named "missing"`,
		"(function f() { f() })()":                 `limit`,
		"const a = []; a[0] = a; puccini.write(a)": `contains itself`,
		"puccini.write(1n << 70n)":                 `limit`,
		"puccini.write((async () => 1)())":         `asynchronous`,
		"os.exec('true')":                          `exec is not available`,
		"puccini.download('a', 'b')":               `download is not available`,
		"env.loadString('scriptlet_test.go')":      `reads only other scriptlets`,
		"util.failf('%d left', 3)":                 `line 1: 3 left`,
		"require('tosca.lib.utils').setOutputValue('done', 'perhaps')": `is of type boolean`,
	} {
		library := scriptlet.NewLibrary(map[string]string{
			"main": source, "broken": "1 1", "plugin.a": "\nexports.go = () => { throw 'inner' }",
		})
		_, err := library.Exec(t.Context(), "main", scriptlet.Run{Clout: testClout(t)})
		if _, ok := errors.AsType[*scriptlet.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", source, err, want)
		}
	}
	if _, err := scriptlet.NewLibrary(nil).Exec(t.Context(), "absent", scriptlet.Run{}); !errors.Is(err, scriptlet.ErrNotFound) {
		t.Errorf("got %v for a missing scriptlet", err)
	}
}

func TestARunEndsWithItsContext(t *testing.T) {
	for _, source := range []string{
		`while (true) {}`,
		`while (true) try { while (true) {} } catch (e) {} finally { continue }`,
		`try { require('spin') } catch (e) {} while (true) {}`,
		`puccini.write({get a() { while (true) {} }})`,
		`let a = []; for (let i = 0; i < 60; i++) a = [a, a]; puccini.write(a)`,
		`Promise.resolve().then(() => { while (true) {} })`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := scriptlet.NewLibrary(map[string]string{"main": source, "spin": "for (;;);"}).Exec(ctx, "main", scriptlet.Run{})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%q: got %v", source, err)
		}
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	library := scriptlet.NewLibrary(map[string]string{
		"f": `exports.evaluate = () => { Object.prototype.n = ({}.n ?? 0) + 1; return [{}.n, Math.random()] }`,
	})
	first, err := library.Evaluate(t.Context(), "f", scriptlet.Call{})
	second, _ := library.Evaluate(t.Context(), "f", scriptlet.Call{})
	if err != nil || !cmp.Equal(first, second) {
		t.Errorf("got %v and then %v (%v)", first, second, err)
	}
}

func TestSourceMapsAreNotRead(t *testing.T) {
	file := filepath.Join(t.TempDir(), "map")
	if err := os.WriteFile(file, []byte("not a source map"), 0o600); err != nil {
		t.Fatal(err)
	}
	comment := "//# sourceMappingURL=file://" + filepath.ToSlash(file)
	library := scriptlet.NewLibrary(map[string]string{"main": "eval(env.arguments.code)\n" + comment})
	if _, err := library.Exec(t.Context(), "main", scriptlet.Run{Arguments: map[string]string{"code": "1\n" + comment}}); err != nil {
		t.Error(err)
	}
}

func TestValuesSurviveTheRoundTrip(t *testing.T) {
	value := map[string]any{
		"big": []any{int64(9007199254740993), int64(math.MinInt64), uint64(math.MaxUint64)}, "__proto__": map[string]any{"a": nil},
		"float": 0.5, "text": "é\x00😀", "empty": []any{}, "0": true,
	}
	got, err := scriptlet.NewLibrary(map[string]string{"same": `exports.convert = v => v`}).Convert(t.Context(), "same", value)
	if diff := cmp.Diff(value, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFunctionsAndConstraints(t *testing.T) {
	library := scriptlet.NewLibrary(map[string]string{
		"name":     `exports.evaluate = function(suffix) { return this.site.properties.name + suffix }`,
		"multiple": `exports.validate = (value, of) => of < 0 ? 0 : value % of === 0 || 'not a multiple'`,
	})
	got, err := library.Evaluate(t.Context(), "name", scriptlet.Call{
		Arguments: []any{"-1"}, Site: "a", Clout: func() map[string]any { return testClout(t) },
	})
	if got != "web-1" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for of, want := range map[int64]string{4: "", 3: "not a multiple"} {
		ok, reason, err := library.Validate(t.Context(), "multiple", int64(8), scriptlet.Call{Arguments: []any{of}})
		if ok != (want == "") || reason != want || err != nil {
			t.Errorf("8 of %d: got %v, %q, %v", of, ok, reason, err)
		}
	}
	if _, _, err := library.Validate(t.Context(), "multiple", int64(8), scriptlet.Call{Arguments: []any{int64(-1)}}); err == nil {
		t.Error("a number was taken for a verdict")
	}
}

func TestLog(t *testing.T) {
	var logged bytes.Buffer
	library := scriptlet.NewLibrary(map[string]string{"main": `puccini.log.warningf('%d%%', 5); console.log('a', 1)`})
	_, err := library.Exec(t.Context(), "main", scriptlet.Run{Log: slog.New(slog.NewTextHandler(&logged, nil))})
	if got := logged.String(); err != nil || !strings.Contains(got, "level=WARN msg=5%") || !strings.Contains(got, `level=INFO msg="a 1"`) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyOurOwnTextIsBuiltIn(t *testing.T) {
	source, err := fs.ReadFile(assets.Profiles, "kubernetes/1.0/js/values.js")
	if err != nil {
		t.Fatal(err)
	}
	if scriptlet.NewLibrary(map[string]string{"kubernetes.lib.values": strings.TrimSpace(string(source))}).Own() {
		t.Error("a built-in scriptlet counts as the template's own")
	}
	if !scriptlet.NewLibrary(map[string]string{"kubernetes.lib.values": string(source) + "for (;;);"}).Own() {
		t.Error("a changed scriptlet counts as built in")
	}
}
