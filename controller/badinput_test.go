package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/controller"
	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

func TestBadSpecIsNamedOnceAndChangesNothing(t *testing.T) {
	good := topology(settings("a", theValue))
	typed := strings.Replace(good, "  inputs:\n", "  inputs:\n    count: { type: integer }\n", 1)
	for name, bad := range map[string]struct {
		change change
		reason string
		parts  []string
	}{
		"faulty template": {inline(strings.Replace(good, "get_input: value", "get_input: valeu", 1)), v1alpha1.ReasonCompilationError, []string{"service.yaml:12:", "valeu"}},
		"unknown input":   {input("valeu", "x"), v1alpha1.ReasonInputError, []string{"valeu", `"value"`}},
		"missing input":   {inline(typed), v1alpha1.ReasonInputError, []string{"service.yaml:10:", "count"}},
		"ill-typed input": {func(s *v1alpha1.Service) { inline(typed)(s); input("count", "many")(s) }, v1alpha1.ReasonInputError, []string{"service.yaml:10:", "many"}},
		"missing Secret":  {secretInputs("nowhere"), v1alpha1.ReasonInputError, []string{"nowhere"}},
		"refused source":  {direct("file:///service.yaml"), v1alpha1.ReasonSourceError, []string{"--template-root"}},
		"unknown name": {func(s *v1alpha1.Service) {
			s.Spec.ServiceTemplate = v1alpha1.ServiceTemplate{Stored: &v1alpha1.StoredTemplate{Name: "nothing"}}
		}, v1alpha1.ReasonSourceError, []string{"nothing", "template register"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.submit("new", inline(good), bad.change)
			if state := w.awaitReason("new", bad.reason, bad.parts...).Status.InstantiationState; state != v1alpha1.NotInstantiated {
				t.Errorf("a Service that never ran is %s", state)
			}
			w.checkAbsent(configMapKind, "a")

			w.submit("s", inline(good))
			before := w.awaitReady("s").Status
			w.edit("s", bad.change)
			after := w.awaitReason("s", bad.reason, bad.parts...).Status
			if after.CloutHash != before.CloutHash || after.InstantiationState != v1alpha1.Instantiated || len(after.History) != 1 {
				t.Errorf("the status no longer describes what runs: %+v", after)
			}

			// The last good revision is still tended, also by an operator that never saw its spec.
			w.crash()
			w.delete(configMapKind, "a")
			w.start()
			w.awaitField(configMapKind, "a", "data.v", "one")
			w.atRest()
			w.awaitReason("s", bad.reason, bad.parts...)
			w.awaitEvents("new", controller.EventCompilationError, 1, bad.parts...)
		})
	}
}

func TestTwoNodesCannotYieldOneObject(t *testing.T) {
	w := newWorld(t)
	w.submit("s", inline(topology(settings("a", "x"), thing("b", configMapKind, "metadata: { name: a }"))))
	w.await("s", "to be refused", func(s *v1alpha1.Service) bool {
		return containsAll(fmt.Sprint(s.Status.Conditions), "Stalled", "ConfigMap")
	})
	w.checkAbsent(configMapKind, "a")
	w.atRest()
}

func TestInvalidObjectStallsWithoutPruning(t *testing.T) {
	for name, invalid := range map[string]string{
		"bad value":     thing("b", configMapKind, "fields: { data: { 'bad key': x } }"),
		"unknown field": thing("b", configMapKind, "fields: { dtaa: { v: x } }"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.submit("s", inline(topology(settings("old", "x"))))
			w.awaitReady("s")

			w.edit("s", inline(topology(settings("a", "x"), invalid)))
			service := w.awaitReason("s", v1alpha1.ReasonInstantiationError, "node b", "invalid")
			if status := service.Status; len(status.Inventory) != 2 || status.InstantiationState != v1alpha1.Instantiating {
				t.Errorf("the state is %s, and the inventory %+v", status.InstantiationState, status.Inventory)
			}
			w.atRest()
			w.checkField(configMapKind, "old", "data.v", "x")
			w.awaitEvents("s", controller.EventInstantiationError, 1)

			// What the failed revision did apply is cleaned up by the next.
			w.edit("s", inline(topology(settings("c", "x"))))
			w.awaitReady("s")
			w.checkAbsent(configMapKind, "a")
			w.checkAbsent(configMapKind, "old")
			w.atRest()
		})
	}
}

func TestOversizedStatusIsRefusedBeforeApplying(t *testing.T) {
	w := newWorld(t)
	outputs := "  outputs:\n"
	for i := range 12 {
		outputs += fmt.Sprintf("    o%d: { type: string, value: %s }\n", i, theValue)
	}
	w.submit("s", inline(topology(settings("a", "x"))+outputs), input("value", strings.Repeat("x", 100<<10)))
	w.awaitReason("s", v1alpha1.ReasonInstantiationError, "limit", "1 MiB")
	w.checkAbsent(configMapKind, "a")
	w.atRest()
}
