package clout_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout"
)

// turandotExamples gives a copy of Turandot's examples, with the one fault in them mended.
func turandotExamples(t *testing.T) string {
	t.Helper()
	corpus := os.Getenv("CALAF_CORPUS")
	if corpus == "" {
		t.Skip("CALAF_CORPUS does not name a folder with Turandot's examples")
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(corpus, "turandot"))); err != nil {
		t.Fatal(err)
	}
	vnf := filepath.Join(folder, "telephony-network-service", "asterisk-vnf.yaml")
	if err := compilePath(t, vnf).Validate(t.Context()); err == nil || !strings.Contains(err.Error(), "asterisk-vnf.yaml:132:") {
		t.Errorf("the VNF's fault gave %v", err)
	}
	text, err := os.ReadFile(vnf)
	if err == nil {
		err = os.WriteFile(vnf, []byte(strings.Replace(string(text), "status, loadBalancer, clusterIP", "clusterIP", 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestTurandotsExamplesRender(t *testing.T) {
	folder := turandotExamples(t)
	published := map[string]clout.Input{"image": {Text: "registry.example/image"}}
	env := clout.Environment{Namespace: "workspace", Artifacts: map[string]map[string]clout.Input{"asterisk": published, "self-contained": published}}
	for path, want := range map[string]string{
		"hello-world/hello-world.yaml":                             "Deployment Service",
		"self-contained/self-contained.yaml":                       "Deployment Service",
		"helm/helm.yaml":                                           "Service",
		"telephony-network-service/asterisk-cnf.yaml":              "Deployment Service",
		"telephony-network-service/asterisk-vnf.yaml":              "Service Service VirtualMachine MariaDB",
		"telephony-network-service/simple-data-plane.yaml":         "NetworkAttachmentDefinition",
		"telephony-network-service/telephony-network-service.yaml": "",
	} {
		t.Run(path, func(t *testing.T) {
			template := compilePath(t, filepath.Join(folder, path))
			if err := template.Validate(t.Context()); err != nil {
				t.Fatal(err)
			}
			var kinds []string
			for _, node := range planOf(t, bindTemplate(t, template, nil), env).Nodes {
				for _, object := range node.Objects {
					kind, _ := object.Content["kind"].(string)
					kinds = append(kinds, kind)
				}
			}
			if got := strings.Join(kinds, " "); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestTheTelephonyExampleFindsItsSubstitutes(t *testing.T) {
	folder := filepath.Join(turandotExamples(t), "telephony-network-service")
	catalog := map[string]*clout.Template{}
	for profile, file := range map[string]string{"large": "asterisk-vnf.yaml", "small": "asterisk-cnf.yaml", "simple": "simple-data-plane.yaml"} {
		catalog[profile] = compilePath(t, filepath.Join(folder, file))
	}
	instance := bindTemplate(t, compilePath(t, filepath.Join(folder, "telephony-network-service.yaml")), nil)
	var got []string
	for _, node := range planOf(t, instance, clout.Environment{}).Nodes {
		for _, placement := range node.Placements {
			got = append(got, node.Name+" "+placement.Site+" "+placement.Profile)
			for profile, candidate := range catalog {
				match, err := instance.Match(t.Context(), clout.Environment{}, node.Name, candidate)
				if want := (profile == "simple") == (node.Name == "data-plane"); err != nil || (match.Refusal == "") != want {
					t.Errorf("%s for %s: got %+v, %v", profile, node.Name, match, err)
				}
			}
			bindTemplate(t, catalog[placement.Profile], placement.Inputs)
		}
	}
	want := []string{"central-pbx central large", "data-plane central simple", "data-plane edge simple", "edge-pbx edge small"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
