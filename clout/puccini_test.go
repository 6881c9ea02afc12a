package clout_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/calaf-orchestrator/calaf/clout"
)

// stock runs Puccini's own programs, whose JavaScript is the oracle for the evaluator.
type stock struct{ tosca, clout string }

func goOutput(t *testing.T, arguments ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", arguments...).Output()
	if err != nil {
		t.Fatalf("go %s: %v", arguments, err)
	}
	return strings.TrimSpace(string(output))
}

func findStock(t *testing.T) stock {
	t.Helper()
	return stock{tosca: goOutput(t, "tool", "-n", "puccini-tosca"), clout: goOutput(t, "tool", "-n", "puccini-clout")}
}

func runStock(t *testing.T, program string, input []byte, arguments ...string) ([]byte, error) {
	t.Helper()
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %.2000s", err, &problems)
	}
	return output, nil
}

// valuesOf gives every value and relationship in a coerced Clout by its path, with no key that varies between compiles.
func valuesOf(t *testing.T, text []byte) map[string]any {
	t.Helper()
	type entity = map[string]any
	var document struct {
		Properties struct{ Tosca entity }
		Vertexes   map[string]struct {
			Metadata   struct{ Puccini struct{ Kind string } }
			Properties entity
			EdgesOut   []struct {
				Metadata   struct{ Puccini struct{ Kind string } }
				Properties entity
				TargetID   string
			}
		}
	}
	if !json.Valid(text) {
		var err error
		if text, err = yaml.YAMLToJSON(text); err != nil {
			t.Fatal(err)
		}
	}
	if err := json.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	values := map[string]any{}
	var collect func(path string, e entity)
	collect = func(path string, e entity) {
		for _, section := range []string{"properties", "attributes", "inputs", "outputs"} {
			found, _ := e[section].(entity)
			for name, value := range found {
				if value != nil {
					values[path+"/"+section+"/"+name] = value
				}
			}
		}
		for _, section := range []string{"capabilities", "artifacts", "interfaces", "operations", "notifications"} {
			parts, _ := e[section].(entity)
			for name, part := range parts {
				collect(path+"/"+name, part.(entity))
			}
		}
	}
	collect("", document.Properties.Tosca)
	for _, vertex := range document.Vertexes {
		path := fmt.Sprint(vertex.Metadata.Puccini.Kind, " ", vertex.Properties["name"])
		if slices.Contains([]string{"NodeTemplate", "Group", "Policy"}, vertex.Metadata.Puccini.Kind) {
			collect(path, vertex.Properties)
		}
		for _, edge := range vertex.EdgesOut {
			link := fmt.Sprint(path, " ", edge.Metadata.Puccini.Kind, " ", edge.Properties["name"], " > ",
				document.Vertexes[edge.TargetID].Properties["name"], " ", edge.Properties["capability"])
			values[link] = true
			collect(link, edge.Properties)
		}
	}
	return values
}

// agree checks that Calaf and Puccini give the same values: each from the template, and each from the other's Clout.
// Paths that contain one of differences are left out.
func (s stock) agree(t *testing.T, path string, inputs clout.Inputs, differences ...string) {
	t.Helper()
	arguments := []string{"compile", path}
	for name, input := range inputs {
		arguments = append(arguments, "--input", name+"="+input.Text)
	}
	theirs, err := runStock(t, s.tosca, nil, arguments...)
	if err != nil {
		t.Fatal(err)
	}
	coerced, err := runStock(t, s.clout, theirs, "scriptlet", "exec", "tosca.coerce", "--format", "json")
	if err != nil {
		t.Fatal(err)
	}
	want := valuesOf(t, coerced)
	ignored := cmpopts.IgnoreMapEntries(func(path string, _ any) bool {
		return slices.ContainsFunc(differences, func(part string) bool { return strings.Contains(path, part) })
	})
	check := func(what string, want map[string]any, got []byte, err error, options ...cmp.Option) {
		t.Helper()
		if err != nil {
			t.Errorf("%s: %v", what, err)
		} else if diff := cmp.Diff(want, valuesOf(t, got), append(options, cmpopts.EquateApprox(1e-12, 0))...); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}

	engine := clout.NewEngine(clout.Options{})
	defer engine.Close()
	got, err := engine.ExecClout(t.Context(), theirs, "tosca.coerce", nil)
	check("Calaf on Puccini's Clout", want, got, err, ignored)

	instance := bindTemplate(t, compilePath(t, path), inputs)
	evaluated := []byte(cloutOf(t, instance, clout.CloutOptions{Coerce: true, Format: "json"}))
	check("Calaf on the template", want, evaluated, nil, ignored)

	ours := []byte(cloutOf(t, instance, clout.CloutOptions{}))
	got, err = runStock(t, s.clout, ours, "scriptlet", "exec", "tosca.coerce", "--format", "json")
	check("Puccini on Calaf's Clout", valuesOf(t, evaluated), got, err, ignored)
	got, err = engine.ExecClout(t.Context(), ours, "tosca.coerce", nil)
	check("Calaf on its own Clout", valuesOf(t, evaluated), got, err)
}

func TestPucciniExamples(t *testing.T) {
	s := findStock(t)
	examples := filepath.Join(goOutput(t, "list", "-m", "-f", "{{.Dir}}", "github.com/tliron/puccini"), "examples")
	inputs := map[string]clout.Inputs{"inputs-and-outputs.yaml": {"ram": {Text: "1 GiB"}}, "substitution-mapping.yaml": {"scale": {Text: "2"}}}
	differences := map[string][]string{
		// Puccini leaves an artifact's default unread by its type.
		"1.3/artifacts.yaml": {"image/properties/version"},
		// Puccini lets a node fulfil its own requirement though another could, and gives get_nodes_of_type in a random order.
		"1.3/functions.yaml": {"ports1 Relationship egress", "ports2/properties/user_port"},
		// Puccini puts the target's name for TARGET in the mapping of an output.
		"1.3/interfaces.yaml": {"/outputs/"},
		// Puccini drops the properties of a relationship template.
		"1.3/requirements-and-capabilities.yaml": {"light11 Relationship socket > main_panel aux/"},
		// Puccini gives a converter the keys of a map in a random order.
		"javascript/converters.yaml": {"router/properties/config"},
	}
	for _, pattern := range []string{"1.3/*.yaml", "legacy/*.yaml", "javascript/c*.yaml", "javascript/functions.yaml"} {
		paths, err := filepath.Glob(filepath.Join(examples, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no examples match %s: %v", pattern, err)
		}
		for _, path := range paths {
			name := strings.TrimPrefix(filepath.ToSlash(path), filepath.ToSlash(examples)+"/")
			t.Run(name, func(t *testing.T) { s.agree(t, path, inputs[filepath.Base(path)], differences[name]...) })
		}
	}
}

func TestPucciniOnRandomTemplates(t *testing.T) {
	s := findStock(t)
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			path, text := filepath.Join(t.TempDir(), "service.yaml"), randomTemplate(seed)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			s.agree(t, path, clout.Inputs{"number": {Text: fmt.Sprint(seed)}})
			if t.Failed() {
				t.Log(text)
			}
		})
	}
}

func TestPucciniCoercesAKubernetesClout(t *testing.T) {
	s := findStock(t)
	text := fmt.Sprintf(tiers, `{ concat: [ a, { get_input: password }, `+backAddress+` ] }`, "")
	text = strings.Replace(text, "{ port: 80 }", "{ port: 80, targetPort: { get_attribute: [ back, count ] } }", 1)
	instance := bindText(t, text, clout.Inputs{"password": {Text: "x", Secret: true}})
	want := valuesOf(t, []byte(cloutOf(t, instance, clout.CloutOptions{Coerce: true, Format: "json"})))
	for _, format := range []string{"yaml", "json"} {
		got, err := runStock(t, s.clout, []byte(cloutOf(t, instance, clout.CloutOptions{Format: format})), "scriptlet", "exec", "tosca.coerce", "--format", "json")
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, valuesOf(t, got)); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}
}
