package compile

import (
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

func (c *compiler) workflow(from *tosca.WorkflowDefinition) *model.Workflow {
	workflow := &model.Workflow{
		Name: from.Name, Description: text(from.Description), At: c.position(from),
		Inputs: c.propertyShape(from, from.InputDefinitions).properties,
	}
	for _, name := range sortedKeys(from.StepDefinitions) {
		workflow.Steps = append(workflow.Steps, c.step(from.StepDefinitions[name], from.StepDefinitions))
	}
	return workflow
}

func (c *compiler) step(from *tosca.WorkflowStepDefinition, all tosca.WorkflowStepDefinitions) *model.Step {
	next := func(keyname string, names *[]string) []string {
		if names == nil {
			return nil
		}
		for i, name := range *names {
			if all[name] == nil {
				c.fail(c.itemPosition(from, keyname, i), "the workflow has no step named %q%s", name, c.suggest(name, func() []string { return sortedKeys(all) }))
			}
		}
		return *names
	}
	step := &model.Step{Name: from.Name, OnSuccess: next("on_success", from.OnSuccessStepNames), OnFailure: next("on_failure", from.OnFailureStepNames)}
	var interfaces tosca.InterfaceDefinitions
	if node := from.TargetNodeTemplate; node != nil && node.NodeType != nil {
		step.Node, interfaces = node.Name, node.NodeType.InterfaceDefinitions
	} else if group := from.TargetGroup; group != nil && group.GroupType != nil {
		step.Group, interfaces = group.Name, group.GroupType.InterfaceDefinitions
	}
	// The operation of a relationship, or of the members of a group, cannot be looked up here.
	if from.TargetNodeRequirementName != nil || len(interfaces) == 0 && step.Node == "" {
		interfaces = nil
	}
	for _, a := range from.ActivityDefinitions {
		activity := model.Activity{Delegate: text(a.DelegateWorkflowDefinitionName), Inline: text(a.InlineWorkflowDefinitionName), SetState: text(a.SetNodeState)}
		if call := a.CallOperation; call != nil && call.InterfaceAndOperation != nil {
			c.callOperation(&activity, call, interfaces)
		}
		step.Activities = append(step.Activities, activity)
	}
	return step
}

func (c *compiler) callOperation(activity *model.Activity, call *tosca.WorkflowActivityCallOperation, interfaces tosca.InterfaceDefinitions) {
	written, at := *call.InterfaceAndOperation, c.valuePosition(call, "operation")
	dot := strings.LastIndex(written, ".")
	if dot < 0 {
		c.fail(at, "an operation is named as interface.operation, not as %q", written)
		return
	}
	activity.Interface, activity.Operation = written[:dot], written[dot+1:]
	inputs := &shape{what: "input"}
	if interfaces != nil {
		definition := interfaces[activity.Interface]
		if definition == nil {
			c.fail(at, "the target has no interface named %q%s", activity.Interface, c.suggest(activity.Interface, func() []string { return sortedKeys(interfaces) }))
			return
		}
		operations := c.completed(definition).OperationDefinitions
		operation := operations[activity.Operation]
		if operation == nil {
			c.fail(at, "the interface %q has no operation named %q%s", activity.Interface, activity.Operation,
				c.suggest(activity.Operation, func() []string { return sortedKeys(operations) }))
			return
		}
		// The node has had to assign the required inputs already.
		declared := *c.inputShape(operation, operation.InputDefinitions)
		declared.required = make([]bool, len(declared.required))
		inputs = &declared
	}
	activity.Inputs = c.assign(inputs, call.Inputs, owner{what: "operation", name: written, at: at})
}
