package compile_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/calaf-orchestrator/calaf/clout/internal/compile"
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

const (
	head       = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
	kubernetes = "imports: [ { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s } ]\n"
)

// try compiles a service template, beside other files that are given as names and contents.
func try(t *testing.T, service string, others ...string) (*model.Template, error) {
	t.Helper()
	tree := fstest.MapFS{"service.yaml": {Data: []byte(service)}}
	for i := 0; i < len(others); i += 2 {
		tree[others[i]] = &fstest.MapFile{Data: []byte(others[i+1])}
	}
	return compile.Compile(t.Context(), tree, "service.yaml", compile.Limits{})
}

func must(t *testing.T, service string, others ...string) *model.Template {
	t.Helper()
	template, err := try(t, service, others...)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

// refused wants exactly one problem, which holds the given text.
func refused(t *testing.T, want, service string, others ...string) {
	t.Helper()
	if _, err := try(t, service, others...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v\nwant one problem with: %s", err, want)
	}
}

// nodes gives the section with the given node templates, on one line.
func nodes(flow string) string { return "topology_template: { node_templates: { " + flow + " } }\n" }

// show writes a value out, with calls as name(arguments).
func show(v *model.Value) string {
	if v == nil {
		return "unset"
	}
	parts := make([]string, len(v.Items))
	for i, item := range v.Items {
		if parts[i] = show(item); v.Kind == model.Map {
			parts[i] = show(v.Keys[i]) + ":" + parts[i]
		}
	}
	switch all := strings.Join(parts, " "); v.Kind {
	case model.Map:
		return "{" + all + "}"
	case model.List:
		return "[" + all + "]"
	case model.Call:
		return v.Text + "(" + all + ")"
	default:
		return v.Text
	}
}

func property(properties []model.Property, name string) string {
	if found := model.Find(properties, name); found != nil {
		return show(found.Value)
	}
	return "undeclared"
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// describe writes out the fields of a struct, with their lines.
func describe(template *model.Template, schema *model.Schema) (text string) {
	for _, field := range schema.Fields {
		text += fmt.Sprint(field.Name, field.Required, field.At.Line, show(field.Default))
		for at, depth := template.Schema(field.Schema), 0; at != nil && depth < 3; at, depth = template.Schema(at.Entry), depth+1 {
			text += fmt.Sprint(at.Name, at.Base, at.Converter, show(&model.Value{Kind: model.List, Items: at.Constraints}))
		}
	}
	return text
}
