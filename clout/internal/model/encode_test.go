package model_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

func TestEncodeKeepsRecursiveSchemasAndNulls(t *testing.T) {
	want := &model.Template{Version: "tosca_simple_yaml_1_3"}
	tree := &model.Schema{Name: "Tree", Base: model.BaseList}
	tree.Entry = want.AddSchema(tree)
	want.Outputs = []model.Property{
		{Name: "unset", Schema: tree.Entry},
		{Name: "null", Value: &model.Value{}},
		{Name: "call", Value: model.NewCall("concat", model.Position{File: "a", Line: 1}, &model.Value{})},
	}
	var encoded bytes.Buffer
	if err := want.Encode(&encoded); err != nil {
		t.Fatal(err)
	}
	if _, err := model.Decode(bytes.NewReader(encoded.Bytes()[:encoded.Len()-1])); err == nil {
		t.Error("a truncated template was read")
	}
	got, err := model.Decode(&encoded)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
