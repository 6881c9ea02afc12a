package controller_test

import (
	"fmt"
	"strings"
)

// topology makes a template from nodes. It has a string input "value", whose default is "one".
func topology(nodes ...string) string {
	return `tosca_definitions_version: tosca_simple_yaml_1_3
imports:
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
node_types:
  Thing:
    derived_from: tosca.nodes.Root
    capabilities: { object: k8s:Object }
topology_template:
  inputs:
    value: { type: string, default: one }
  node_templates:
` + strings.Join(nodes, "")
}

// thing is a node that yields one object with the node's name. properties are those of k8s:Object, in flow style.
func thing(name string, of kind, properties string, dependencies ...string) string {
	apiVersion, kindName, _ := strings.Cut(string(of), " ")
	var requirements []string
	for _, dependency := range dependencies {
		requirements = append(requirements, "{ dependency: "+dependency+" }")
	}
	return fmt.Sprintf("    %s: { type: Thing, requirements: [ %s ], capabilities: { object: { properties: { apiVersion: %s, kind: %s, metadataNamePostfix: '', %s } } } }\n",
		name, strings.Join(requirements, ", "), apiVersion, kindName, properties)
}

const theValue = "{ get_input: value }"

// settings is a ConfigMap whose key "v" has a value.
func settings(name, value string, dependencies ...string) string {
	return thing(name, configMapKind, "fields: { data: { v: "+value+" } }", dependencies...)
}

// workload is a Deployment whose image is the input.
func workload(name string, dependencies ...string) string {
	return thing(name, deploymentKind, workloadSpec(name, theValue), dependencies...)
}

func workloadSpec(label, image string) string {
	return fmt.Sprintf("spec: { selector: { matchLabels: { app: %[1]s } }, template: { metadata: { labels: { app: %[1]s } }, "+
		"spec: { containers: [ { name: main, image: %[2]s } ] } } }", label, image)
}

const imagePath = "spec.template.spec.containers.0.image"

const definitionKind kind = "apiextensions.k8s.io/v1 CustomResourceDefinition"

// widgetDefinition is the spec of a CRD for kind Widget in a group.
func widgetDefinition(group string) string {
	return "spec: { group: " + group + ", scope: Namespaced, names: { plural: widgets, kind: Widget }, versions: [ { name: v1, served: true, storage: true, " +
		"schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } } ] }"
}
