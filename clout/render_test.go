package clout_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calaf-orchestrator/calaf/clout"
)

// tiers has a Service, and a ConfigMap whose one entry is the template's first "%s". The second is more of the Service's node.
const tiers = profilesHead + `
node_types:
  Tier:
    derived_from: tosca.nodes.Root
    attributes:
      count: { type: integer }
    capabilities:
      metadata: k8s:Metadata
      config: k8s:ConfigMap
      web: k8s:LoadBalancer
topology_template:
  inputs:
    password: { type: string, default: none }
    pin: { type: integer, default: 1, constraints: [ { less_than: 10000 } ] }
  node_templates:
    front:
      type: Tier
      capabilities:
        web: { properties: { spec: { ports: [ { port: 80 } ] } } }
        config: { properties: { data: { plain: text, entry: %s } } }
    back:
      type: Tier
      capabilities:
        web:
          properties: { spec: { ports: [ { port: 80, targetPort: 8080 } ] } }
          %s
  outputs:
    entry: { value: { get_property: [ front, config, data, entry ] } }
    plain: { value: { get_property: [ front, config, data, plain ] } }
    count: { type: integer, value: { get_attribute: [ back, count ] } }
`

const (
	backAddress = `{ get_attribute: [ back, web, status, loadBalancer, ingress, 0, ip ] }`
	withAddress = `{"spec": {"clusterIP": "10.0.0.1"}, "status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`
)

func sameMap(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func TestAnObjectWaitsForWhatItReads(t *testing.T) {
	instance := bindText(t, fmt.Sprintf(tiers, backAddress, ""), nil)
	address := []clout.Attribute{{Node: "back", Path: "web.status.loadBalancer.ingress[0].ip"}}

	before := planOf(t, instance, liveObject(t, "back", "web", `{"status": {"loadBalancer": {}}}`))
	if diff := cmp.Diff(clout.Object{Capability: "config", Kind: "ConfigMap", WaitsFor: address}, objectOf(t, before, "front", "config")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]clout.Output{"plain": {Text: "text"}}, before.Outputs); diff != "" {
		t.Error(diff)
	}

	after := planOf(t, instance, liveObject(t, "back", "web", withAddress))
	if got := jsonText(t, objectOf(t, after, "front", "config").Content["data"]); got != `{"entry":"192.0.2.1","plain":"text"}` {
		t.Errorf("got %s", got)
	}
	if diff := cmp.Diff(address, nodeOf(t, after, "front").Reads); diff != "" {
		t.Error(diff)
	}
	if !sameMap(objectOf(t, before, "front", "web").Content, objectOf(t, after, "front", "web").Content) {
		t.Error("an object that reads nothing was made again")
	}

	moved := planOf(t, instance, liveObject(t, "back", "web", strings.Replace(withAddress, "192.0.2.1", "192.0.2.2", 1)))
	if got := moved.Outputs["entry"].Text; got != "192.0.2.2" || !strings.Contains(jsonText(t, moved.Nodes), got) || strings.Contains(jsonText(t, after), got) {
		t.Errorf("the new address did not reach the new plan alone: %s", jsonText(t, moved))
	}
}

func TestASeedStandsUntilTheLiveValueArrives(t *testing.T) {
	instance := bindText(t, fmt.Sprintf(tiers, backAddress, "attributes: { status: { loadBalancer: { ingress: [ { ip: 0.0.0.0 } ] } } }"), nil)
	for live, want := range map[string]string{`{}`: "0.0.0.0", `{"status": {"loadBalancer": {}}}`: "0.0.0.0", withAddress: "192.0.2.1"} {
		env := liveObject(t, "back", "web", live)
		if got := planOf(t, instance, env).Outputs["entry"].Text; got != want {
			t.Errorf("%s: got %q, want %q", live, got, want)
		}
		if got, err := instance.Exec(t.Context(), env, "tosca.outputs", nil); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s: a scriptlet sees %s, %v", live, got, err)
		}
	}
}

func TestAPathThatTheTypeCannotHave(t *testing.T) {
	_ = refusal(t, fmt.Sprintf(tiers, `{ get_attribute: [ back, web, status, loadBalancer, ingres, 0, ip ] }`, ""), nil, `did you mean "ingress"?`)
}

func TestSubstitutesAndExecutionsSetAttributes(t *testing.T) {
	instance := bindText(t, fmt.Sprintf(tiers, "x", ""), nil)
	state := clout.State{
		Attributes: map[string]map[string]json.RawMessage{"back": {"count": []byte("9007199254740993")}, "gone": {"count": []byte("1")}},
		Outputs:    map[string]json.RawMessage{"plain": []byte(`"written"`)},
	}
	if got := planOf(t, instance, clout.Environment{State: state}).Outputs; got["count"].Text != "9007199254740993" || got["plain"].Text != "written" {
		t.Errorf("got %v", got)
	}
	reported := func(text string) clout.Environment {
		return clout.Environment{Attributes: map[string]map[string]string{"back": {"count": text, "unknown": "x"}}}
	}
	if got := planOf(t, instance, reported("3")).Outputs["count"].Text; got != "3" {
		t.Errorf("got %q", got)
	}
	if _, err := instance.Render(t.Context(), reported("many")); err == nil || !strings.Contains(err.Error(), "back.count must be an integer") {
		t.Errorf("got %v", err)
	}
}

func TestCyclesOfWaits(t *testing.T) {
	const dependency = "\n      requirements: [ { dependency: front } ]"
	_ = refusal(t, fmt.Sprintf(tiers, backAddress, dependency), nil,
		"a cycle of waits", "front.config reads back.web.status.loadBalancer.ingress[0].ip", "back depends on front")

	own := strings.Replace(fmt.Sprintf(tiers, "x", ""), "targetPort: 8080", "name: { get_attribute: [ SELF, web, clusterIP ] }", 1)
	_ = refusal(t, own, nil, "a cycle of waits: back.web reads back.web.clusterIP")

	bindText(t, fmt.Sprintf(tiers, `{ get_attribute: [ SELF, web, clusterIP ] }`, ""), nil)
	bindText(t, fmt.Sprintf(tiers, `{ get_attribute: [ back, web, clusterIP ] }`, "attributes: { clusterIP: none }"+dependency), nil)
}

const hiddenWord = "hunter2-swordfish"

func mustHide(t *testing.T, what, text string) {
	t.Helper()
	for _, form := range []string{"hunter2", "swordfish", "31337", base64.StdEncoding.EncodeToString([]byte(hiddenWord))} {
		if strings.Contains(text, form) {
			t.Errorf("%s shows the secret: %s", what, text)
		}
	}
}

func TestASecretReachesOnlyObjects(t *testing.T) {
	text := fmt.Sprintf(tiers, `{ join: [ [ { token: [ { get_input: password }, "-", 1 ] }, x ] ] }`, "")
	instance := bindText(t, text, clout.Inputs{"password": {Text: hiddenWord, Secret: true}})
	plan := planOf(t, instance, clout.Environment{})
	if config := objectOf(t, plan, "front", "config"); !config.Secret || !strings.Contains(jsonText(t, config), "swordfishx") {
		t.Errorf("got %v", config)
	}
	if objectOf(t, plan, "front", "web").Secret {
		t.Error("an object that reads no secret is marked as one")
	}
	if diff := cmp.Diff(map[string]clout.Output{"entry": {Text: "<redacted>", Secret: true}, "plain": {Text: "text"}}, plan.Outputs); diff != "" {
		t.Error(diff)
	}
	written := cloutOf(t, instance, clout.CloutOptions{})
	mustHide(t, "the Clout", written)
	mustHide(t, "the coerced Clout", cloutOf(t, instance, clout.CloutOptions{Coerce: true, Format: "json"}))
	output, err := instance.Exec(t.Context(), clout.Environment{}, "tosca.coerce", nil)
	if err != nil {
		t.Fatal(err)
	}
	mustHide(t, "a scriptlet", string(output))
	if other := bindText(t, text, clout.Inputs{"password": {Text: "an-other", Secret: true}}); cloutOf(t, other, clout.CloutOptions{}) != written {
		t.Error("the Clout depends on the secret")
	}
}

func TestASecretIsNotInProblems(t *testing.T) {
	password, pin := clout.Inputs{"password": {Text: hiddenWord, Secret: true}}, clout.Inputs{"pin": {Text: "31337", Secret: true}}
	const thrower = "metadata:\n  puccini.scriptlet:tosca.function.f: 'exports.evaluate = s => { throw s.slice(0, 7); };'\n"
	for _, c := range []struct {
		entry  string
		inputs clout.Inputs
	}{
		{"x", pin},
		{"x", clout.Inputs{"pin": {Text: hiddenWord, Secret: true}}},
		{"x", clout.Inputs{"pin": {Text: "*" + hiddenWord, Secret: true}}},
		{"x", clout.Inputs{"pin": {Text: "{" + hiddenWord + ": 1}", Secret: true}}},
		{`{ token: [ { get_input: password }, "-", 5 ] }`, password},
		{`{ get_property: [ back, { get_input: password } ] }`, password},
		{`{ get_property: [ { get_input: password }, x ] }`, password},
		{`{ get_property: [ SELF, web, spec, { get_input: password } ] }`, password},
		{`{ get_input: { get_input: password } }`, password},
		{`{ f: [ { get_input: password } ] }`, password},
	} {
		mustHide(t, c.entry, jsonText(t, refusal(t, fmt.Sprintf(tiers, c.entry, "")+thrower, c.inputs).Error()))
	}
}

func TestASecretCannotNameAnObject(t *testing.T) {
	text := fmt.Sprintf(tiers, "x", "\n        metadata: { properties: { name: { get_input: password } } }")
	if err := refusal(t, text, clout.Inputs{"password": {Text: hiddenWord, Secret: true}}, "back.metadata.name"); !errors.Is(err, clout.ErrInput) {
		t.Errorf("not ErrInput: %v", err)
	}
}

func TestASecretDoesNotComeBackFromTheCluster(t *testing.T) {
	text := strings.Replace(fmt.Sprintf(tiers, `{ get_attribute: [ back, web, clusterIP ] }`, ""),
		"8080 } ]", "8080 } ], clusterIP: { get_input: password }", 1)
	instance := bindText(t, text, clout.Inputs{"password": {Text: hiddenWord, Secret: true}})
	env := liveObject(t, "back", "web", `{"spec": {"clusterIP": "`+hiddenWord+`"}}`)
	if got := planOf(t, instance, env).Outputs["entry"]; !got.Secret {
		t.Errorf("got %v", got)
	}
	mustHide(t, "the Clout", cloutOf(t, instance, clout.CloutOptions{Environment: env}))
}

func TestPluginsSeeEveryObjectThatIsKnown(t *testing.T) {
	instance := bindText(t, fmt.Sprintf(tiers, backAddress, "")+`metadata:
  puccini.scriptlet:kubernetes.plugins.resources.get.extra: |
    exports.plugin = objects => objects.push({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'of-' + objects.length } });
`, nil)
	before, after := planOf(t, instance, clout.Environment{}), planOf(t, instance, liveObject(t, "back", "web", withAddress))
	for plan, want := range map[*clout.Plan]string{before: "of-3", after: "of-4"} {
		if got := jsonText(t, nodeOf(t, plan, "kubernetes.resources.get").Objects); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if len(objectOf(t, before, "front", "config").WaitsFor) != 1 {
		t.Error("the object that waits is gone")
	}
	plain := planOf(t, bindText(t, fmt.Sprintf(tiers, backAddress, ""), nil), liveObject(t, "back", "web", withAddress))
	if diff := cmp.Diff(plain.Nodes, after.Nodes[:2]); diff != "" {
		t.Errorf("the whole Clout gives other objects than one capability at a time: %s", diff)
	}
}

func TestRenderFromManyGoroutines(t *testing.T) {
	instance := bindText(t, fmt.Sprintf(tiers, backAddress, ""), nil)
	var group sync.WaitGroup
	for i := range 8 {
		address := fmt.Sprint("192.0.2.", i)
		env := liveObject(t, "back", "web", strings.Replace(withAddress, "192.0.2.1", address, 1))
		group.Go(func() {
			plan, err := instance.Render(t.Context(), env)
			if text, _ := json.Marshal(plan); err != nil || strings.Count(string(text), address) != 2 {
				t.Errorf("%s: got %s, %v", address, text, err)
			}
		})
	}
	group.Wait()
}

func TestAChartIsPartOfACycleOfWaits(t *testing.T) {
	_ = refusal(t, profilesHead+`- { file: profiles/helm/1.0/profile.yaml, namespace_prefix: helm }
node_types:
  Tier: { derived_from: tosca.nodes.Root, capabilities: { web: k8s:LoadBalancer } }
topology_template:
  node_templates:
    chart:
      type: helm:Release
      properties: { chart: "https://example.com/a.tgz", values: { peer: `+backAddress+` } }
    back:
      type: Tier
      requirements: [ { dependency: chart } ]
      capabilities: { web: { properties: { spec: { ports: [ { port: 80 } ] } } } }
`, nil, "a cycle of waits", "chart reads back.web", "back depends on chart")
}

func TestWhatACustomFunctionReadsStaysSecret(t *testing.T) {
	text := fmt.Sprintf(tiers, "{ f: [] }", "") + `metadata:
  puccini.scriptlet:tosca.function.f: exports.evaluate = () => clout.coerce(clout.properties.tosca.inputs.password).toUpperCase();
`
	plan := renderText(t, text, clout.Inputs{"password": {Text: hiddenWord, Secret: true}})
	if config := objectOf(t, plan, "front", "config"); !config.Secret || !strings.Contains(jsonText(t, config), "SWORDFISH") || !plan.Outputs["entry"].Secret {
		t.Errorf("got %s", jsonText(t, plan))
	}
}

func TestAnOptionalInputLeavesItsFieldOut(t *testing.T) {
	plan := renderText(t, profilesHead+`
node_types:
  Quota: { capabilities: { quota: k8s:ResourceQuota } }
topology_template:
  inputs:
    amount: { type: string, required: false }
  node_templates:
    n:
      type: Quota
      capabilities:
        quota: { properties: { spec: { hard: { pods: 1, cpu: { get_input: amount } }, scopes: [ BestEffort, { get_input: amount } ] } } }
`, nil)
	if got := jsonText(t, objectOf(t, plan, "n", "quota").Content["spec"]); got != `{"hard":{"pods":1},"scopes":["BestEffort"]}` {
		t.Errorf("got %s", got)
	}
}
