package clout_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout"
)

const withArtifacts = `topology_template:
  node_templates:
    app:
      type: tosca.nodes.Root
      artifacts:
        image: { type: "k8s:ContainerImage", file: image.tar.gz, properties: { name: app } }
        private: { type: "o11n:Key", file: keys/own }
        public: { type: "o11n:Key", file: keys/own.pub }
        newPrivate: { type: "o11n:Key", file: keys/new, properties: { generate: true } }
        newPublic: { type: "o11n:Key", file: keys/new.pub, properties: { generate: true } }
        objects: { type: "k8s:Manifest", file: objects.yaml }
        config:
          type: kv:CloudConfig
          file: cloud.yaml
          properties:
            base64: true
            variables: { $KEY: { get_artifact: [ SELF, public ] }, $KEY2: { get_artifact: [ SELF, newPublic ] } }
  outputs:
    image: { value: { get_artifact: [ app, image ] } }
    private: { value: { get_artifact: [ app, private ] } }
    config: { value: { get_artifact: [ app, config ] } }
`

func bindArtifacts(t *testing.T, objects string) *clout.Instance {
	t.Helper()
	return mustBindFolder(t, withArtifacts, nil, "image.tar.gz", "", "cloud.yaml", "\ufeffkeys: [$KEY, $KEY2]\r\n", "objects.yaml", objects,
		"keys/own", "-----BEGIN OPENSSH PRIVATE KEY-----\nhidden\n", "keys/own.pub", "ssh-ed25519 own\n")
}

func TestArtifactsWaitUntilTheyArePublished(t *testing.T) {
	instance := bindArtifacts(t, "")
	node, plan := planNode(t, instance, clout.Environment{}, "app")
	want := []clout.Artifact{
		{Name: "image", Image: &clout.Image{Source: "image.tar.gz", Registry: "default", Name: "app"}},
		{Name: "newPrivate", Key: &clout.Key{Pair: "keys/new"}},
		{Name: "newPublic", Key: &clout.Key{Pair: "keys/new", Public: true}},
	}
	outputs := map[string]clout.Output{"private": {Text: "<redacted>", Secret: true}}
	if diff := cmp.Diff(want, node.Artifacts) + cmp.Diff(outputs, plan.Outputs); diff != "" {
		t.Error(diff)
	}

	env := clout.Environment{Artifacts: map[string]map[string]clout.Input{"app": {
		"image": {Text: "registry/team/app@sha256:1"}, "newPublic": {Text: "ssh-ed25519 new"}, "newPrivate": {Text: "hidden", Secret: true},
	}}}
	_, plan = planNode(t, instance, env, "app")
	outputs["image"] = clout.Output{Text: "registry/team/app@sha256:1"}
	outputs["config"] = clout.Output{Text: base64.StdEncoding.EncodeToString([]byte("keys: [ssh-ed25519 own, ssh-ed25519 new]\n"))}
	if diff := cmp.Diff(outputs, plan.Outputs); diff != "" {
		t.Error(diff)
	}
	for _, coerce := range []bool{false, true} {
		var written strings.Builder
		if err := instance.WriteClout(t.Context(), &written, clout.CloutOptions{Coerce: coerce, Environment: env}); err != nil || strings.Contains(written.String(), "hidden") {
			t.Errorf("the Clout holds a private key, or %v", err)
		}
	}
}

func TestAManifestBecomesObjects(t *testing.T) {
	instance := bindArtifacts(t, `# nothing
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: b}}
- {apiVersion: v1, kind: Secret, metadata: {name: c, namespace: other}}
`)
	node, _ := planNode(t, instance, clout.Environment{}, "app")
	var got []any
	for _, object := range node.Objects {
		got = append(got, object.Content["metadata"])
	}
	want := []any{map[string]any{"name": "a", "namespace": "team"}, map[string]any{"name": "b"}, map[string]any{"name": "c", "namespace": "other"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	err := bindArtifacts(t, "# first\n---\n{apiVersion: v1, kind: Pod}").Template().Validate(t.Context())
	if err == nil || !strings.Contains(err.Error(), "objects.yaml:3: the object needs a metadata.name") {
		t.Errorf("got %v", err)
	}
}
