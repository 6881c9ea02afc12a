package clout_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout"
	"github.com/calaf-orchestrator/calaf/clout/source"
)

const (
	plainHead = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
	// profilesHead takes four lines.
	profilesHead = plainHead + `imports:
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
- { file: profiles/orchestration/1.0/profile.yaml, namespace_prefix: o11n }
`
)

func tryTree(t testing.TB, tree *source.Tree, err error) (*clout.Template, error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	engine := clout.NewEngine(clout.Options{})
	t.Cleanup(engine.Close)
	return engine.Compile(t.Context(), tree)
}

func tryText(t testing.TB, text string) (*clout.Template, error) {
	t.Helper()
	tree, err := source.Inline([]byte(text))
	return tryTree(t, tree, err)
}

func compileText(t testing.TB, text string) *clout.Template {
	t.Helper()
	template, err := tryText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func compilePath(t testing.TB, path string) *clout.Template {
	t.Helper()
	tree, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: path})
	template, err := tryTree(t, tree, err)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func bindTemplate(t testing.TB, template *clout.Template, inputs clout.Inputs) *clout.Instance {
	t.Helper()
	instance, err := template.Bind(t.Context(), inputs)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

func bindText(t testing.TB, text string, inputs clout.Inputs) *clout.Instance {
	t.Helper()
	return bindTemplate(t, compileText(t, text), inputs)
}

func planOf(t testing.TB, instance *clout.Instance, env clout.Environment) *clout.Plan {
	t.Helper()
	plan, err := instance.Render(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func renderText(t testing.TB, text string, inputs clout.Inputs) *clout.Plan {
	t.Helper()
	return planOf(t, bindText(t, text, inputs), clout.Environment{})
}

func cloutOf(t testing.TB, instance *clout.Instance, options clout.CloutOptions) string {
	t.Helper()
	var written bytes.Buffer
	if err := instance.WriteClout(t.Context(), &written, options); err != nil {
		t.Fatal(err)
	}
	return written.String()
}

// refusal gives the error of compiling or binding a template, which must have problems that mention each text.
func refusal(t testing.TB, text string, inputs clout.Inputs, mentions ...string) error {
	t.Helper()
	template, err := tryText(t, text)
	if err == nil {
		_, err = template.Bind(t.Context(), inputs)
	}
	problems, ok := errors.AsType[clout.Problems](err)
	if !ok {
		t.Fatalf("got %v, want problems that mention %q", err, mentions)
	}
	for _, mention := range mentions {
		if !strings.Contains(err.Error(), mention) {
			t.Errorf("%q is missing from: %v", mention, err)
		}
	}
	for _, problem := range problems {
		if problem.File == "" || problem.Line > 0 && problem.Source == "" {
			t.Errorf("a problem lacks its file or its line: %#v", problem)
		}
	}
	return err
}

func nodeOf(t testing.TB, plan *clout.Plan, name string) clout.Node {
	t.Helper()
	for _, node := range plan.Nodes {
		if node.Name == name {
			return node
		}
	}
	t.Fatalf("the plan has no node %q", name)
	return clout.Node{}
}

func objectOf(t testing.TB, plan *clout.Plan, node, capability string) clout.Object {
	t.Helper()
	for _, object := range nodeOf(t, plan, node).Objects {
		if object.Capability == capability {
			return object
		}
	}
	t.Fatalf("node %q has no object for %q", node, capability)
	return clout.Object{}
}

func jsonText(t testing.TB, data any) string {
	t.Helper()
	text, err := json.Marshal(data)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// liveObject gives an environment with one object, which is written as JSON.
func liveObject(t testing.TB, node, capability, text string) clout.Environment {
	t.Helper()
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return clout.Environment{Live: map[string]map[string]map[string]any{node: {capability: object}}}
}
