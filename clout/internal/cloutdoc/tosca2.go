package cloutdoc

import (
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

// The parts of TOSCA 2.0 for which Clout 1.0 has no place are further properties of the vertex that they belong to.

// conditions writes expressions that only whoever acts on them can evaluate, by name. It leaves out the nil ones.
func (w *writer) conditions(name string, expressions ...*model.Value) {
	if len(expressions) == 0 || expressions[0] == nil {
		return
	}
	inert := w.Inert
	w.Inert = true
	w.key(name)
	w.open(true)
	for _, expression := range expressions {
		w.notation(nil, expression, 0)
	}
	w.close()
	w.Inert = inert
}

func (w *writer) optional(name, text string) {
	if text != "" {
		w.field(name, text)
	}
}

func (w *writer) triggers(triggers []model.Trigger) {
	if !w.model.TOSCA2() || len(triggers) == 0 {
		return
	}
	w.section("triggers")
	for _, trigger := range triggers {
		w.section(trigger.Name)
		w.field("event", trigger.Event)
		w.conditions("conditions", trigger.Condition)
		w.key("action")
		w.open(true)
		for _, activity := range trigger.Activities {
			w.open(false)
			w.activityFields(activity)
			w.close()
		}
		w.close()
		w.close()
	}
	w.close()
}

func (w *writer) workflowDetails(workflow *model.Workflow) {
	if !w.model.TOSCA2() {
		return
	}
	w.optional("implementation", workflow.Implementation)
	w.conditions("conditions", workflow.Precondition)
	w.section("inputTypes")
	for _, input := range workflow.Inputs {
		name := ""
		if schema := w.model.Schema(input.Schema); schema != nil {
			name = schema.Name
		}
		w.field(input.Name, name)
	}
	w.close()
	w.unevaluated("inputs", workflow.Inputs)
	w.unevaluated("outputs", workflow.Outputs)
}

// workflowCall names the workflow of an activity. A delegated one is the orchestrator's, so no edge can lead to it.
func (w *writer) workflowCall(activity model.Activity) {
	if !w.model.TOSCA2() || activity.Delegate+activity.Inline == "" {
		return
	}
	w.optional("delegate", activity.Delegate)
	w.optional("inline", activity.Inline)
	w.unevaluated("inputs", activity.Inputs)
}

func (w *writer) substitutionDetails(s *model.Substitution) {
	if !w.model.TOSCA2() {
		return
	}
	if s.Filter != nil {
		w.conditions("conditions", s.Filter.Conditions...)
	}
	workflows := map[string]string{}
	for _, m := range s.Interfaces {
		workflows[m.Name+"."+m.Target] = m.Workflow
	}
	w.labels("workflows", workflows)
}
