package clout_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout"
	"github.com/calaf-orchestrator/calaf/clout/source"
)

const orchestrated = `tosca_definitions_version: tosca_simple_yaml_1_3
imports:
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
- { file: profiles/orchestration/1.0/profile.yaml, namespace_prefix: o11n }
- { file: profiles/helm/1.0/profile.yaml, namespace_prefix: helm }
- { file: profiles/kubevirt/1.0/profile.yaml, namespace_prefix: kv }
- { file: profiles/ansible/1.0/profile.yaml, namespace_prefix: ansible }
`

// bindFolder compiles a template that imports every profile, with the files given as pairs of name and text.
func bindFolder(t *testing.T, template string, inputs clout.Inputs, files ...string) (*clout.Instance, error) {
	t.Helper()
	folder := t.TempDir()
	files = append(files, "service.yaml", orchestrated+template)
	for n := 0; n < len(files); n += 2 {
		name := filepath.Join(folder, files[n])
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(files[n+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: folder})
	if err != nil {
		t.Fatal(err)
	}
	engine := clout.NewEngine(clout.Options{})
	t.Cleanup(func() { engine.Close() })
	compiled, err := engine.Compile(t.Context(), tree)
	if err != nil {
		return nil, err
	}
	return compiled.Bind(t.Context(), inputs)
}

func mustBindFolder(t *testing.T, template string, inputs clout.Inputs, files ...string) *clout.Instance {
	t.Helper()
	instance, err := bindFolder(t, template, inputs, files...)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

// planNode renders for the Service "shop" in the namespace "team".
func planNode(t *testing.T, instance *clout.Instance, env clout.Environment, name string) (clout.Node, *clout.Plan) {
	t.Helper()
	env.Service, env.Namespace = "shop", "team"
	plan, err := instance.Render(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	for _, node := range plan.Nodes {
		if node.Name == name {
			return node, plan
		}
	}
	t.Fatalf("there is no node %s", name)
	return clout.Node{}, nil
}

// withInterface gives a template whose node "app" has a Deployment, a Service and one interface.
func withInterface(kind, inputs, rest string) string {
	return `node_types:
  App:
    capabilities: { metadata: "k8s:Metadata", deployment: "k8s:Deployment", service: "k8s:ClusterIP" }
    interfaces: { normal.1: { type: "` + kind + `" } }
topology_template:
  inputs:
    password: { type: string, default: "" }
    replicas: { type: integer, default: 1 }
  node_templates:
    app:
      type: App
      capabilities:
        deployment: { properties: { spec: { replicas: { get_input: replicas }, template: { spec: { containers: [ { name: c } ] } } } } }
      interfaces: { normal.1: { inputs: { ` + inputs + ` } } }
      ` + rest + "\n"
}

func TestExecutionSettings(t *testing.T) {
	const ownPods = "turandot.puccini.cloud/workload=app"
	for name, test := range map[string]struct {
		kind, inputs, rest string
		given              clout.Inputs
		want               clout.Execution
	}{
		"own pods": {
			kind: "k8s:ContainerCommand", inputs: `command: [ $$mode, $$nodeTemplate, $$namespace, $$pods, $$service, a$$mode ], artifacts: [ run, etc ]`,
			rest: `artifacts: { run: { type: "o11n:Executable", file: run.sh, deploy_path: /run.sh }, etc: { type: "o11n:Deployable", file: etc, deploy_path: /etc/app } }`,
			want: clout.Execution{
				Command:   []string{"$$mode", "app", "team", "all", "$$service", "a$$mode"},
				Container: &clout.ContainerCall{Namespace: "team", Selector: ownPods},
				Files:     []clout.File{{Source: "run.sh", Target: "/run.sh", Permissions: 0o755}, {Source: "etc/a/b.conf", Target: "/etc/app/a/b.conf", Permissions: 0o644}},
			},
		},
		"no pods": {
			kind: "k8s:ContainerCommand", inputs: `command: [ x ]`, given: clout.Inputs{"replicas": {Text: "0"}},
			want: clout.Execution{Command: []string{"x"}, Container: &clout.ContainerCall{Namespace: "team", Selector: ownPods, ScaledToZero: true}},
		},
		"full selector": {
			kind: "k8s:ContainerCommand",
			inputs: `command: [ x ], mode: drain, timeout: 1.5 m, retries: 0, pods: any, container: c,
        selector: { matchLabels: { a: b }, matchExpressions: [ { key: tier, operator: NotIn, values: [ db ] } ] }`,
			want: clout.Execution{
				Mode: "drain", Timeout: 90 * time.Second, Retries: new(0), Command: []string{"x"},
				Container: &clout.ContainerCall{Namespace: "team", Selector: "a=b,tier notin (db)", Container: "c", Any: true},
			},
		},
		"pending": {
			kind: "k8s:SSHCommand", inputs: `command: [ x ], username: u, key: k, host: { get_attribute: [ SELF, service, clusterIP ] }`,
			want: clout.Execution{Timeout: -1, WaitsFor: []clout.Attribute{{Node: "app", Path: "service.clusterIP"}}},
		},
		"secret": {
			kind: "k8s:JobCommand", inputs: `image: i, command: [ login, { token: [ { get_input: password }, ":", 1 ] } ]`,
			given: clout.Inputs{"password": {Text: "user:hunter2", Secret: true}},
			want:  clout.Execution{Command: []string{"login", "hunter2"}, Secrets: []string{"hunter2"}, Job: &clout.JobCall{Image: "i"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			instance := mustBindFolder(t, withInterface(test.kind, test.inputs, test.rest), test.given, "run.sh", "x", "etc/a/b.conf", "y")
			want := test.want
			if want.Name = "normal.1"; want.Mode == "" {
				want.Mode = "normal"
			}
			if want.Timeout == 0 {
				want.Timeout = 10 * time.Minute
			}
			want.Timeout = max(want.Timeout, 0)
			node, _ := planNode(t, instance, clout.Environment{}, "app")
			if diff := cmp.Diff(indented(want), indented(node.Executions[0])); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func indented(value any) string {
	text, err := json.MarshalIndent(value, "", " ")
	return fmt.Sprint(string(text), err)
}

func TestFaultyExecutionsAreRefusedAtTheirLine(t *testing.T) {
	const artifact = `artifacts: { run: { type: "o11n:Executable", file: `
	for want, test := range map[string][3]string{
		`:21:.*no artifact "rnu"; did you mean "run"`: {"k8s:ContainerCommand", `command: [ x ], artifacts: [ rnu ]`, artifact + `run.sh } }`},
		`:22:.*needs a deploy_path`:                   {"k8s:ContainerCommand", `command: [ x ], artifacts: [ run ]`, artifact + `run.sh } }`},
		`:22:.*gone.sh`:                               {"k8s:ContainerCommand", `command: [ x ], artifacts: [ run ]`, artifact + `gone.sh, deploy_path: /x } }`},
		`:21:.*absolute deploy_path`:                  {"k8s:JobCommand", `image: i, command: [ x ], artifacts: [ run ]`, artifact + `run.sh, deploy_path: x } }`},
		`:21:.*does not say which pods`:               {"k8s:ContainerCommand", `command: [ x ], selector: {}`},
		`:21:.*selector is not valid`:                 {"k8s:ContainerCommand", `command: [ x ], selector: { matchLabels: { a: "b,c" } }`},
		`:21:.*more than zero`:                        {"k8s:ContainerCommand", `command: [ x ], timeout: 0 s`},
		`:21:.*no scriptlet "missing"`:                {"o11n:Scriptlet", `scriptlet: missing`},
		`:.*nothing to run`:                           {"o11n:Execution", `mode: x`},
	} {
		instance, err := bindFolder(t, withInterface(test[0], test[1], test[2]), nil, "run.sh", "x")
		if err == nil {
			err = instance.Template().Validate(t.Context())
		}
		line, message, _ := strings.Cut(want, ".*")
		if got := fmt.Sprint(err); !strings.Contains(got, "service.yaml"+line) || !strings.Contains(got, message) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestATemplateWithoutExecutionsNeedsNothing(t *testing.T) {
	instance := mustBindFolder(t, "topology_template: { node_templates: { a: { type: tosca.nodes.Root } } }", nil)
	if template := instance.Template(); template.Needs() != (clout.Needs{}) || template.Isolated() {
		t.Errorf("it needs %+v", template.Needs())
	}
}
