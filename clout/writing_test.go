package clout_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout"
)

func TestTheCloutIsTheSameFromAnyFolder(t *testing.T) {
	text, err := os.ReadFile(webTemplate)
	if err != nil {
		t.Fatal(err)
	}
	written := map[string]bool{}
	for range 5 {
		path := filepath.Join(t.TempDir(), "service.yaml")
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		written[cloutOf(t, bindTemplate(t, compilePath(t, path), clout.Inputs{"name": {Text: "a"}, "replicas": {Text: "2"}}), clout.CloutOptions{})] = true
	}
	if len(written) != 1 {
		t.Errorf("5 compiles gave %d texts", len(written))
	}
}

func TestAWrittenCloutGivesTheSameObjects(t *testing.T) {
	instance := bindTemplate(t, compilePath(t, webTemplate), clout.Inputs{"name": {Text: "shop"}})
	arguments := map[string]string{"namespace": "here"}
	want, err := instance.Exec(t.Context(), clout.Environment{}, "kubernetes.resources.get", arguments)
	if err != nil || !strings.Contains(string(want), "name: shop-deployment") {
		t.Fatalf("got %s, %v", want, err)
	}
	engine := clout.NewEngine(clout.Options{})
	defer engine.Close()
	for _, options := range []clout.CloutOptions{{}, {Format: "json"}, {Coerce: true}} {
		got, err := engine.ExecClout(t.Context(), []byte(cloutOf(t, instance, options)), "kubernetes.resources.get", arguments)
		if err != nil || string(got) != string(want) {
			t.Errorf("%+v: got %s, %v", options, got, err)
		}
	}
}

func TestAScriptletMayChangeTheCloutBeforeItIsEvaluated(t *testing.T) {
	instance := bindText(t, fmt.Sprintf(inputTemplate, "type: integer, default: 1"), nil)
	written := strings.Replace(cloutOf(t, instance, clout.CloutOptions{}), "    scriptlets:\n", `    scriptlets:
      change: |
        clout.properties.tosca.inputs.value.$primitive = 2;
        require('tosca.lib.traversal').coerce();
        transcribe.output(clout.properties.tosca.outputs);
`, 1)
	engine := clout.NewEngine(clout.Options{})
	defer engine.Close()
	if got, err := engine.ExecClout(t.Context(), []byte(written), "change", nil); err != nil || strings.TrimSpace(string(got)) != "o: 2" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMalformedCloutIsRefusedOrHarmless(t *testing.T) {
	engine := clout.NewEngine(clout.Options{})
	defer engine.Close()
	const node = `{version: "1.0", vertexes: {a: {metadata: {puccini: {kind: NodeTemplate}}, %s}}}`
	for text, want := range map[string]string{
		"":                               "cannot be read",
		"[ 1 ]":                          "cannot be read",
		`{version: "2.0", vertexes: {}}`: "only 1.0",
		fmt.Sprintf(node, `properties: {name: a, properties: {p: {$functionCall: {name: nothing}}}}`):                    "no such function",
		fmt.Sprintf(node, `properties: {name: a, properties: {p: {$primitive: 1, $meta: {validators: [1, {}]}}}}`):       "no constraint",
		fmt.Sprintf(node, `properties: {name: a}, edgesOut: [{metadata: {puccini: {kind: Relationship}}, targetID: b}]`): "cannot be fulfilled",
		fmt.Sprintf(node, `properties: {name: a, properties: {p: {$map: [1, {}]}, q: {$list: 1}}, capabilities: [1]}`):   "twice",
	} {
		_, err := engine.ExecClout(t.Context(), []byte(text), "tosca.coerce", nil)
		if _, ok := errors.AsType[clout.Problems](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := bindTemplate(t, compilePath(t, webTemplate), nil).WriteClout(t.Context(), writer, clout.CloutOptions{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestATypeWhoseDefaultHoldsItself(t *testing.T) {
	_ = refusal(t, plainHead+`
data_types:
  Loop:
    properties:
      next: { type: Loop, default: {} }
topology_template:
  inputs:
    loop: { type: Loop, default: {} }
`, nil, "cycle")
}

func TestWhatWaitsInTOSCA2StaysNullWhenTheCloutIsReadBack(t *testing.T) {
	instance := bindText(t, `tosca_definitions_version: tosca_2_0
node_types:
  N:
    attributes:
      load: { type: float }
service_template:
  node_templates:
    web: { type: N, count: 2 }
  outputs:
    known: { type: string, value: { $concat: [ a, b ] } }
    load: { type: float, value: { $get_attribute: [ web, 1, load ] } }
`, nil)
	got, err := instance.Exec(t.Context(), clout.Environment{}, "tosca.outputs", nil)
	if err != nil || string(got) != "known: ab\nload: null\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
