package compile

import (
	"slices"
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

func (c *compiler) group(from *tosca.Group) *model.Group {
	t := from.GroupType
	e, o := c.entity("group", from.Name, from, t)
	e.Description, e.Metadata = text(from.Description), from.Metadata
	e.Properties = c.assign(c.propertyShape(t, t.PropertyDefinitions), from.Properties, o)
	e.Interfaces = c.lowerInterfaces(t.InterfaceDefinitions, from.Interfaces, o, nil)
	group := &model.Group{Entity: e}
	for _, member := range from.MemberNodeTemplates {
		if !derivesFromAny(member.NodeType, t.MemberNodeTypes) {
			c.fail(c.itemPosition(from, "members", slices.Index(*from.MemberNodeTemplateNames, member.Name)),
				"the node %q cannot be a member: the type %q takes only %s", member.Name, t.Name, strings.Join(*t.MemberNodeTypeNames, ", "))
		}
		group.Members = append(group.Members, member.Name)
	}
	return group
}

func (c *compiler) policy(from *tosca.Policy) *model.Policy {
	t := from.PolicyType
	e, o := c.entity("policy", from.Name, from, t)
	e.Description, e.Metadata = text(from.Description), from.Metadata
	e.Properties = c.assign(c.propertyShape(t, t.PropertyDefinitions), from.Properties, o)
	policy := &model.Policy{Entity: e}
	target := func(name string, fits bool) string {
		if !fits {
			c.fail(c.itemPosition(from, "targets", slices.Index(*from.TargetNodeTemplateOrGroupNames, name)),
				"%q cannot be a target: the type %q takes only %s", name, t.Name, strings.Join(*t.TargetNodeTypeOrGroupTypeNames, ", "))
		}
		return name
	}
	for _, node := range from.TargetNodeTemplates {
		policy.Nodes = append(policy.Nodes, target(node.Name, derivesFromAny(node.NodeType, t.TargetNodeTypes)))
	}
	for _, group := range from.TargetGroups {
		policy.Groups = append(policy.Groups, target(group.Name, derivesFromAny(group.GroupType, t.TargetGroupTypes)))
	}
	triggers := from.TriggerDefinitions
	for at := t; at != nil; at = at.Parent {
		triggers = over(at.TriggerDefinitions, triggers)
	}
	for _, name := range sortedKeys(triggers) {
		policy.Triggers = append(policy.Triggers, c.trigger(triggers[name]))
	}
	return policy
}

func (c *compiler) trigger(from *tosca.TriggerDefinition) model.Trigger {
	c.warnOnce("triggers", c.position(from), idleTriggers)
	trigger := model.Trigger{Name: from.Name, Event: text(from.Event)}
	// Before TOSCA 1.3, the action is the name of a workflow or the definition of an operation.
	switch action, _ := placeOf(from).entry("action"); action.node.Kind {
	case yamldoc.String:
		trigger.Workflow = action.node.Text
		if resolve[tosca.WorkflowDefinition](c, action, trigger.Workflow) == nil {
			c.unknown(action.file, action.valuePosition(), trigger.Workflow, kindOf[tosca.WorkflowDefinition]())
		}
	case yamldoc.Map:
		trigger.Operation = &model.Operation{Name: from.Name, At: action.position()}
		if implementation := action.node.Get("implementation"); implementation != nil {
			trigger.Operation.Implementation = implementation.Text
		}
	default:
		for _, activity := range from.Action {
			if workflow := text(activity.DelegateWorkflowDefinitionName) + text(activity.InlineWorkflowDefinitionName); workflow != "" {
				trigger.Workflow = workflow
				break
			}
		}
	}
	return trigger
}
