package clout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout"
)

const functionsTemplate = plainHead + `
metadata:
  puccini.scriptlet:tosca.function.twice: "exports.evaluate = n => 2 * n;"
  puccini.scriptlet:tosca.function.my_name: "exports.evaluate = function() { return this.site.properties.name; };"
  puccini.scriptlet:tosca.function.read: "exports.evaluate = function() { return require('tosca.lib.utils').getNestedValue.call(this, 'attribute', 'attributes', arguments); };"
  puccini.scriptlet:tosca.function.peek: "exports.evaluate = (node, name) => clout.coerce(clout.vertexes['node/' + node].properties.properties[name]);"
  puccini.scriptlet:tosca.function.again: "exports.evaluate = () => clout.coerce({ $functionCall: { name: 'again', arguments: [] } });"
  puccini.scriptlet:tosca.converter.json: "exports.convert = JSON.stringify;"
data_types:
  Settings:
    properties:
      port: { type: integer, default: 80 }
      host: { type: string, required: false }
      alias: { type: string, required: false }
      note: { type: string, required: false }
  Packed:
    metadata: { puccini.converter: tosca.converter.json }
    properties:
      size: { type: integer }
relationship_types:
  Link:
    derived_from: tosca.relationships.ConnectsTo
    properties:
      label: { type: string }
node_types:
  App:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      value: { type: string, required: false }
      settings: { type: Settings, required: false }
      packed: { type: Packed, required: false }
      repacked: { type: Packed, required: false }
      sizes: { type: map, entry_schema: scalar-unit.size, required: false }
    attributes:
      address: { type: string }
    capabilities:
      api: tosca.capabilities.Endpoint
    requirements:
    - peer: { capability: tosca.capabilities.Endpoint, relationship: Link, occurrences: [ 0, 2 ] }
topology_template:
  inputs:
    zones: { type: list, entry_schema: string, default: [ a, b ] }
    optional: { type: string, required: false }
  node_templates:
    machine:
      type: tosca.nodes.Compute
      capabilities:
        host: { properties: { num_cpus: 4 } }
    server:
      type: App
      properties: { value: served }
      capabilities:
        api: { properties: { port: 8080 } }
      requirements: [ { host: machine } ]
    app:
      type: App
      properties:
        value: { concat: [ { get_property: [ HOST, host, num_cpus ] }, -, { my_name: [] } ] }
        settings: { host: h, alias: { get_property: [ SELF, settings, host ] }, note: { get_input: optional } }
        packed: { size: 1 }
        repacked: { get_property: [ SELF, packed ] }
        sizes: { disk: 2 kB }
      artifacts:
        page: { type: tosca.artifacts.File, file: "https://example.com/page.html" }
      requirements:
      - host: machine
      - peer:
          node: server
          relationship:
            properties:
              label: { concat: [ { get_attribute: [ SOURCE, tosca_name ] }, ">", { get_property: [ TARGET, value ] } ] }
  outputs:
    o: { value: %s }
`

func TestFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		`{ concat: [ a, 1, 1.5, true, 2.0 ] }`:                   "a11.5true2",
		`{ join: [ { get_input: zones }, ", " ] }`:               "a, b",
		`{ join: [ [ 1, 2 ] ] }`:                                 "12",
		`{ token: [ "a:b;;é", ":;", 3 ] }`:                       "é",
		`{ token: [ "a:b;;c", ":;", 2 ] }`:                       "",
		`{ get_input: [ zones, 1 ] }`:                            "b",
		`{ get_property: [ app, value ] }`:                       "4-app",
		`{ get_property: [ app, settings ] }`:                    `{"alias":"h","host":"h","port":80}`,
		`{ get_property: [ app, settings, port ] }`:              "80",
		`{ get_property: [ app, repacked ] }`:                    `{"size":1}`,
		`{ get_property: [ app, sizes ] }`:                       `{"disk":"2 kB"}`,
		`{ concat: [ { get_property: [ app, sizes, disk ] } ] }`: "2000 B",
		`{ get_property: [ app, peer, label ] }`:                 "app>served",
		`{ get_property: [ app, peer, 0, label ] }`:              "app>served",
		`{ get_property: [ app, peer, port ] }`:                  "8080",
		`{ get_property: [ app, peer, value ] }`:                 "served",
		`{ get_attribute: [ server, value ] }`:                   "served",
		`{ get_nodes_of_type: tosca.nodes.SoftwareComponent }`:   `["app","server"]`,
		`{ get_artifact: [ app, page ] }`:                        "https://example.com/page.html",
		`{ get_artifact: [ app, page, /srv/page ] }`:             "/srv/page",
		`{ twice: [ 21 ] }`:                                      "42",
		`{ read: [ server, api, port ] }`:                        "8080",
		`{ peek: [ app, value ] }`:                               "4-app",
		`9007199254740993`:                                       "9007199254740993",
	} {
		t.Run(expression, func(t *testing.T) {
			got, ok := renderText(t, fmt.Sprintf(functionsTemplate, expression), nil).Outputs["o"]
			if !ok || got.Text != want {
				t.Errorf("got %q (present: %t), want %q", got.Text, ok, want)
			}
		})
	}
}

func TestOutputsThatAreNotThereYet(t *testing.T) {
	for _, expression := range []string{
		`{ concat: [ a, { get_attribute: [ app, address ] } ] }`,
		`[ a, { get_attribute: [ app, address ] } ]`,
		`{ twice: [ { get_attribute: [ app, address ] } ] }`,
		`{ get_operation_output: [ app, Standard, create, id ] }`,
		`{ get_input: optional }`,
		`{ read: [ app, address ] }`,
		`{ get_property: [ server, settings, host ] }`,
	} {
		if got, ok := renderText(t, fmt.Sprintf(functionsTemplate, expression), nil).Outputs["o"]; ok {
			t.Errorf("%s: got %q, want no output", expression, got.Text)
		}
	}
}

func TestFaultsInFunctions(t *testing.T) {
	line := fmt.Sprintf("service.yaml:%d:", strings.Count(functionsTemplate, "\n"))
	for expression, want := range map[string]string{
		`{ get_input: zoens }`:                               `no input named "zoens"; did you mean "zones"?`,
		`{ read: [ app, adrdess ] }`:                         `did you mean "address"?`,
		`{ again: [] }`:                                      "limit",
		`{ get_input: [ zones, 2 ] }`:                        "has no entry 2",
		`{ get_input: [ zones, first ] }`:                    "an index must follow",
		`{ get_property: [ sever, value ] }`:                 `did you mean "server"?`,
		`{ get_property: [ app, valeu ] }`:                   `did you mean "value"?`,
		`{ get_property: [ app, api, prot ] }`:               `capability "api" of node "app" has no property "prot"; did you mean "port"?`,
		`{ get_property: [ app, settings, hots ] }`:          `did you mean "host"?`,
		`{ get_property: [ app, sizes, dsik ] }`:             `did you mean "disk"?`,
		`{ get_property: [ app, address ] }`:                 "get_attribute reads",
		`{ get_attribute: [ app, address, 0 ] }`:             "is a string, which has no part 0",
		`{ get_property: [ SELF, value ] }`:                  "SELF means nothing here",
		`{ get_property: [ TARGET, value ] }`:                "outside a relationship",
		`{ get_artifact: [ app, pgae ] }`:                    `did you mean "page"?`,
		`{ token: [ "a:b", ":", 2 ] }`:                       "no token 2",
		`{ concat: [ a, { get_input: optional } ] }`:         "part 2 is null",
		`{ concat: [ { get_input: zones } ] }`:               "part 1 is a list",
		`{ get_operation_output: [ app, X, y, z ] }`:         `no interface "X"`,
		`{ get_attribute: [ app, address ] }, type: integer`: "must be an integer, but the function gives a string",
		`{ twice: [ 1 ] }, type: string`:                     "must be a string, not the integer 2",
	} {
		t.Run(expression, func(t *testing.T) {
			if err := refusal(t, fmt.Sprintf(functionsTemplate, expression), nil, line, want); errors.Is(err, clout.ErrInput) {
				t.Errorf("the inputs are blamed for: %v", err)
			}
		})
	}
}

// linkedNodes gives a template of nodes n0, n1 and so on. In each but the first, "%d" in value is the number before its own.
func linkedNodes(count int, value string) string {
	var text strings.Builder
	text.WriteString(plainHead + "node_types:\n  N:\n    properties:\n      v: { type: string }\ntopology_template:\n  node_templates:\n")
	text.WriteString("    n0: { type: N, properties: { v: first } }\n")
	for i := 1; i < count; i++ {
		fmt.Fprintf(&text, "    n%d: { type: N, properties: { v: %s } }\n", i, strings.ReplaceAll(value, "%d", fmt.Sprint(i-1)))
	}
	fmt.Fprintf(&text, "  outputs:\n    o: { value: { get_property: [ n%d, v ] } }\n", count-1)
	return text.String()
}

func TestALongChainOfReferences(t *testing.T) {
	// Nodes are evaluated in the order of their names, so an input that reads the far end starts at the deepest place.
	text := linkedNodes(5000, "{ get_property: [ n%d, v ] }")
	text = strings.Replace(text, "n0: {", "a: { type: N, properties: { v: { get_property: [ n4999, v ] } } }\n    n0: {", 1)
	if got := renderText(t, text, nil).Outputs["o"].Text; got != "first" {
		t.Errorf("got %q", got)
	}
}

func TestACycleOfReferencesIsShown(t *testing.T) {
	text := strings.Replace(linkedNodes(3, "{ get_property: [ n%d, v ] }"), "first", "{ get_property: [ n2, v ] }", 1)
	err := refusal(t, text, nil, "cycle", "n0.v -> n2.v -> n1.v -> n0.v")
	if problems, _ := errors.AsType[clout.Problems](err); len(problems) != 1 {
		t.Errorf("one cycle gave %d problems: %v", len(problems), err)
	}
}

func TestValuesCannotDoubleWithoutEnd(t *testing.T) {
	_ = refusal(t, linkedNodes(60, "{ concat: [ { get_property: [ n%d, v ] }, { get_property: [ n%d, v ] } ] }"), nil, "limit")
}

func TestDefaultsCannotMultiplyWithoutEnd(t *testing.T) {
	text := strings.ReplaceAll(linkedNodes(600, "x"), ", properties: { v: x }", "")
	_ = refusal(t, strings.Replace(text, "type: string", "type: string, default: "+strings.Repeat("x", 1<<20), 1), nil, "limit")
}
