package clout_test

import (
	"io"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/calaf-orchestrator/calaf/clout"
	"github.com/calaf-orchestrator/calaf/clout/source"
)

const everyKeyname = plainHead + `
repositories: { r: { url: "https://example.com", credential: { token: t } } }
data_types:
  D: { version: 1.0, properties: { f: { type: map, key_schema: string, entry_schema: { type: range }, default: { a: [ 1, 2 ] } } } }
capability_types:
  C: { valid_source_types: [ N ], properties: { size: { type: scalar-unit.size, constraints: [ in_range: [ 1 kB, 1 GB ] ] } } }
interface_types:
  I: { inputs: { i: { type: string, default: x } }, operations: { op: {} }, notifications: { note: { outputs: { o: [ SELF, a ] } } } }
relationship_types:
  R: { attributes: { a: { type: string } }, interfaces: { i: { type: I } } }
node_types:
  N:
    properties: { d: { type: D, default: {} } }
    attributes: { a: { type: string } }
    capabilities: { c: { type: C, properties: { size: { default: 1 MB } }, occurrences: [ 0, 5 ] } }
    requirements: [ r: { capability: C, node: N, relationship: { type: R, interfaces: { i: { inputs: { j: 1 } } } }, occurrences: [ 0, 2 ] } ]
    interfaces: { i: { type: I, operations: { op: { implementation: { primary: a, operation_host: SELF } } } } }
    artifacts: { a: { type: File, file: a, repository: r } }
  M: { derived_from: N, capabilities: { c: { properties: { size: { default: 2 MB } } } } }
group_types: { G: { members: [ N ] } }
policy_types: { P: { targets: [ G, N ] } }
topology_template:
  inputs: { i: { type: string, default: x } }
  relationship_templates: { t: { type: R, interfaces: { i: { operations: { op: { outputs: { o: [ SOURCE, a ] } } } } } } }
  node_templates:
    n: { type: N, attributes: { a: { description: d, value: { get_input: i } } } }
    m: { copy: n, type: M, requirements: [ r: { relationship: t, node_filter: { capabilities: [ c: { properties: [ size: [ equal: 1 MB ] ] } ] } } ] }
  groups: { g: { type: G, members: [ n ] } }
  policies: [ p: { type: P, targets: [ g, m ], triggers: { t: { event: e, action: [ inline: w ] } } } ]
  workflows: { w: { steps: { s: { target: n, activities: [ call_operation: i.op ], on_success: [ s ] } } } }
  outputs: { o: { type: string, value: { join: [ { get_nodes_of_type: N }, "," ] } } }
  substitution_mappings: { node_type: N, properties: { d: [ n, d ] }, attributes: { a: [ o ] }, capabilities: { c: [ n, c ] }, interfaces: { i: [ n, i ] } }
`

// eachMutant puts a value of every kind in the place of each value of a template in turn.
func eachMutant(t *testing.T, text string, try func(mutant []byte)) {
	t.Helper()
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	var replacements []*yaml.Node
	for _, value := range []string{"~", "1", "x", "[]", "[ x ]", "{}", "{ x: ~ }"} {
		var document yaml.Node
		_ = yaml.Unmarshal([]byte(value), &document)
		replacements = append(replacements, document.Content[0])
	}
	var visit func(*yaml.Node)
	visit = func(parent *yaml.Node) {
		for i, original := range parent.Content {
			if parent.Kind == yaml.MappingNode && i%2 == 0 {
				continue
			}
			for _, parent.Content[i] = range replacements {
				mutant, err := yaml.Marshal(&root)
				if err != nil {
					t.Fatal(err)
				}
				try(mutant)
			}
			parent.Content[i] = original
			visit(original)
		}
	}
	visit(&root)
}

func TestAWrongValueAnywhereGetsAnAnswer(t *testing.T) {
	bindText(t, everyKeyname, nil)
	engine := newEngine(t, clout.Options{})
	eachMutant(t, everyKeyname, func(mutant []byte) {
		tree, err := source.Inline(mutant)
		if err != nil {
			t.Fatal(err)
		}
		template, err := engine.Compile(t.Context(), tree)
		var instance *clout.Instance
		if err == nil {
			instance, err = template.Bind(t.Context(), nil)
		}
		if err == nil {
			err = instance.WriteClout(t.Context(), io.Discard, clout.CloutOptions{})
		}
		if err != nil && (strings.Contains(err.Error(), "cannot be compiled") || strings.Contains(err.Error(), "%!")) {
			t.Errorf("%v", err)
		}
	})
}
