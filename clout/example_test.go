package clout_test

import (
	"context"
	"fmt"
	"log"

	"github.com/calaf-orchestrator/calaf/clout"
	"github.com/calaf-orchestrator/calaf/clout/source"
)

const greeter = `
tosca_definitions_version: tosca_simple_yaml_1_3
imports:
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
node_types:
  Greeter:
    capabilities: { web: k8s:ClusterIP }
topology_template:
  inputs:
    port: { type: integer }
  node_templates:
    hello:
      type: Greeter
      capabilities:
        web: { properties: { spec: { ports: [ { port: { get_input: port } } ] } } }
  outputs:
    url:
      value: { concat: [ "http://", { get_attribute: [ hello, web, clusterIP ] }, ":", { get_input: port } ] }
`

// An output is absent until the live value that it reads is in the environment.
func Example() {
	ctx := context.Background()
	engine := clout.NewEngine(clout.Options{})
	defer engine.Close()

	tree, err := source.Inline([]byte(greeter))
	if err != nil {
		log.Fatal(err)
	}
	template, err := engine.Compile(ctx, tree)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := template.Bind(ctx, clout.Inputs{"port": {Text: "8080"}})
	if err != nil {
		log.Fatal(err)
	}

	for _, live := range []map[string]any{nil, {"spec": map[string]any{"clusterIP": "10.0.0.7"}}} {
		plan, err := instance.Render(ctx, clout.Environment{Live: map[string]map[string]map[string]any{"hello": {"web": live}}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", plan.Nodes[0].Objects[0].Content["kind"], plan.Outputs["url"].Text)
	}
	// Output:
	// Service ""
	// Service "http://10.0.0.7:8080"
}
