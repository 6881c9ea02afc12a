package clout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout"
)

func bindWithHooks(t *testing.T, hooks map[string]string) *clout.Instance {
	t.Helper()
	metadata := "metadata:\n"
	for name, script := range hooks {
		metadata += fmt.Sprintf("  puccini.scriptlet:%s: %q\n", name, "const app = clout.vertexes['node/app'];"+script)
	}
	return mustBindFolder(t, metadata+`capability_types:
  Counted: { derived_from: "k8s:ConfigMap", attributes: { count: { type: string } } }
node_types:
  App:
    capabilities: { map: Counted }
    interfaces: { normal: { type: "o11n:Execution" } }
topology_template:
  node_templates:
    app:
      type: App
      artifacts:
        file: { type: "o11n:Deployable", file: file }
  outputs:
    count: { value: { get_attribute: [ app, map, count ] } }
    file: { value: { get_artifact: [ app, file ] } }
`, nil, "file", "x")
}

func TestHooksReplaceExecutionsArtifactsAndStates(t *testing.T) {
	instance := bindWithHooks(t, map[string]string{
		"kubernetes.executions": `puccini.write({executions: [
			{nodeTemplate: 'app', mode: 'drain', type: 'container', command: ['x', '$$namespace', puccini.arguments.service], selector: {matchLabels: {a: 'b'}},
			 artifacts: [{sourceUrl: app.properties.artifacts.file.sourcePath, targetPath: '/f', permissions: 448}]},
			{nodeTemplate: 'app', mode: 'normal', type: 'clout', scriptlet: 's'}]})`,
		"kubernetes.artifacts.get":    `puccini.write({artifacts: [{name: 'n', registry: 'r', sourcePath: 'file'}]})`,
		"kubernetes.artifacts.update": `app.properties.artifacts.file.$artifact = 'mirror/' + puccini.arguments.file; puccini.write(clout)`,
		"orchestration.states.get":    `puccini.write({shop: {app: {mode: 'normal', state: 'Achieved', message: 'fine'}}})`,
		"orchestration.states.set":    ``,
	})
	node, plan := planNode(t, instance, clout.Environment{Artifacts: map[string]map[string]clout.Input{"app": {"file": {Text: "pushed"}}}}, "app")
	got := []any{node.Executions[0].Command, node.Executions[0].Files, node.Executions[0].Container, node.Executions[1].Scriptlet, node.Artifacts, node.Reported, plan.Hooks, plan.Outputs["file"].Text}
	want := []any{
		[]string{"x", "team", "shop"},
		[]clout.File{{Source: "file", Target: "/f", Permissions: 0o700}},
		&clout.ContainerCall{Namespace: "team", Selector: "a=b"},
		&clout.ScriptletCall{Name: "s", Arguments: map[string]string{"service": "shop", "nodeTemplate": "app"}},
		[]clout.Artifact{{Name: "file", Image: &clout.Image{Source: "file", Registry: "r", Name: "n"}}},
		&clout.Reported{Mode: "normal", State: "Achieved", Message: "fine"},
		[]string{"orchestration.states.set"},
		"mirror/pushed",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHooksMapLiveValues(t *testing.T) {
	hooks := map[string]string{
		"kubernetes.executions":                ``,
		"kubernetes.resources.update-mappings": `app.metadata.turandot = {resources: JSON.parse(puccini.arguments['node/app'])}; puccini.write(clout)`,
		"kubernetes.resources.get-mappings":    `puccini.write({'node/app': app.metadata.turandot.resources.map(m => ({...m, attributes: {'data.n': 'count'}}))})`,
	}
	env := clout.Environment{Live: map[string]map[string]map[string]any{"app": {"map": {"data": map[string]any{"n": "7"}}}}}
	if _, plan := planNode(t, bindWithHooks(t, hooks), env, "app"); plan.Outputs["count"].Text != "7" {
		t.Errorf("got %v", plan.Outputs)
	}
	hooks["kubernetes.resources.update-attributes"] = `for (const v of JSON.parse(puccini.arguments['node/app']))
		app.properties.capabilities[v.capability].attributes[v.attribute] = {$primitive: v.value + '!'}; puccini.write(clout)`
	if _, plan := planNode(t, bindWithHooks(t, hooks), env, "app"); plan.Outputs["count"].Text != "7!" {
		t.Errorf("got %v", plan.Outputs)
	}
}

func TestAFaultyHookIsNamed(t *testing.T) {
	for script, want := range map[string]string{
		`puccini.write([1])`:                                 "must print one map",
		`puccini.write({executions: 1})`:                     "wrong shape",
		`puccini.write({executions: [{nodeTemplate: 'x'}]})`: `no node "x"`,
		`puccini.write({executions: [{nodeTemplate: 'app', type: 'ssh', command: ['x'], artifacts: [{sourceUrl: '../x', targetPath: '/x'}]}]})`: "sourcePath of an artifact",
	} {
		_, err := bindWithHooks(t, map[string]string{"kubernetes.executions": script}).Render(t.Context(), clout.Environment{})
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, "scriptlet") || !strings.Contains(got, "kubernetes.executions") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
