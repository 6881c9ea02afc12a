package clout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout"
)

const answered = `metadata:
  puccini.scriptlet:set: |
    require('tosca.lib.utils').setOutputValue('done', puccini.arguments.value);
    require('tosca.lib.traversal').coerce();
    puccini.write(clout);
node_types:
  App:
    properties: { size: { type: string } }
    attributes:
      note: { type: string, default: first-note }
      peers: { type: map, entry_schema: integer }
    capabilities: { service: "k8s:ClusterIP" }
    interfaces: { normal: { type: "o11n:Scriptlet", inputs: { scriptlet: { type: string, default: set } } } }
topology_template:
  inputs:
    password: { type: string, default: none }
  node_templates:
    app: { type: App, properties: { size: first-size } }
  outputs:
    done: { type: boolean, value: false }
    note: { value: { get_attribute: [ app, note ] } }
    peers: { value: { get_attribute: [ app, peers ] } }
    address: { value: { get_attribute: [ app, service, clusterIP ] } }
    password: { value: { concat: [ "is ", { get_input: password } ] } }
`

func TestAnswers(t *testing.T) {
	instance := mustBindFolder(t, answered, clout.Inputs{"password": {Text: "hunter2", Secret: true}})
	env := clout.Environment{Live: map[string]map[string]map[string]any{"app": {"service": {
		"spec": map[string]any{"clusterIP": "10.0.0.1"}, "status": map[string]any{"loadBalancer": map[string]any{}},
	}}}}
	given := func(options clout.CloutOptions) string {
		var text strings.Builder
		options.Environment = env
		if err := instance.WriteClout(t.Context(), &text, options); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	read := func(answer string) *clout.Change {
		t.Helper()
		change, err := instance.ReadAnswer(t.Context(), env, []byte(answer))
		if err != nil {
			t.Fatal(err)
		}
		return change
	}
	check := func(change *clout.Change, want string) {
		t.Helper()
		if got := fmt.Sprintf("%s %s %s %q", change.Apply(clout.State{}).Attributes, change.Apply(clout.State{}).Outputs, change.Apply(clout.State{}).Nodes, change.Ignored); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	for _, options := range []clout.CloutOptions{{}, {Coerce: true}, {Format: "json"}} {
		check(read(given(options)), "map[] map[] map[] []")
		check(read("\ufeff"+strings.ReplaceAll(given(options), "\n", "\r\n")), "map[] map[] map[] []")
	}
	check(read(strings.ReplaceAll(given(clout.CloutOptions{}), "first-", "second-")), `map[app:map[note:"second-note"]] map[] map[] ["app properties"]`)
	check(read(" \n"), "map[] map[] map[] []")
	check(read(`{properties: {tosca: {outputs: {done: {$primitive: false, $value: true}, new: 1, note: {$functionCall: {name: x}}}}}, vertexes: {x: {}}}`),
		`map[] map[done:true] map[] ["the undeclared output \"new\"" "output \"note\", which is not a plain value" "a new vertex \"x\""]`)

	change, err := instance.Update(t.Context(), env, clout.ScriptletCall{Name: "set", Arguments: map[string]string{"value": "true"}})
	if err != nil {
		t.Fatal(err)
	}
	check(change, "map[] map[done:true] map[] []")

	for _, answer := range []string{"configured", "status: ok", "[", "\x00\xff", "a: &a [*a]"} {
		if _, err := instance.ReadAnswer(t.Context(), env, []byte(answer)); !errors.Is(err, clout.ErrNotClout) {
			t.Errorf("%q: got %v", answer, err)
		}
	}

	t.Run("concurrent answers are merged", func(t *testing.T) {
		peers := func(entries string) *clout.Change {
			return read(`vertexes: {node/app: {properties: {attributes: {peers: {` + entries + `}}}}}`)
		}
		env.State = peers("old: 0, kept: 0").Apply(clout.State{})
		first, second := peers("kept: 1, a: 9007199254740993"), peers("old: 0, kept: 0, b: 2")
		_, plan := planNode(t, instance, clout.Environment{State: second.Apply(first.Apply(env.State))}, "app")
		// The second had "old" too, but did not write it.
		if got := plan.Outputs["peers"].Text; got != `{"a":9007199254740993,"b":2,"kept":1}` {
			t.Errorf("got %s", got)
		}
	})

	t.Run("a state is reported", func(t *testing.T) {
		state := read(`vertexes: {node/app: {metadata: {turandot: {mine: 1, states: {shop: {mode: drain, state: Rejected, message: busy}}}}}}`).Apply(clout.State{})
		if node, _ := planNode(t, instance, clout.Environment{State: state}, "app"); node.Reported == nil || *node.Reported != (clout.Reported{Mode: "drain", State: "Rejected", Message: "busy"}) {
			t.Errorf("got %+v", node.Reported)
		}
		if got := string(state.WithoutReports().Nodes["app"]); got != `{"mine":1}` {
			t.Errorf("got %s", got)
		}
	})
}
