package compile

import (
	"cmp"
	"slices"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

// relationshipScope is what SELF and SOURCE mean in the output mappings of a relationship. In those of a node,
// the scope is its type, and in those of a group it is nil.
type relationshipScope struct {
	self   *tosca.RelationshipType
	source *tosca.NodeTemplate
}

func (c *compiler) lowerInterfaces(definitions tosca.InterfaceDefinitions, assignments tosca.InterfaceAssignments, o owner, scope any) (all []*model.Interface) {
	undeclared(c, o, "interface", assignments, definitions)
	c.spend(len(definitions), o.at)
	for _, name := range sortedKeys(definitions) {
		definition, assignment := definitions[name], assignments[name]
		if shared := c.unassigned[definition]; shared != nil && assignment == nil {
			all = append(all, shared)
			continue
		}
		before := len(c.problems)
		lowered := c.lowerInterface(c.completed(definition), assignment, o, scope)
		mapsOutputs := func(operation *model.Operation) bool { return len(operation.Outputs) > 0 }
		if assignment == nil && len(c.problems) == before && !slices.ContainsFunc(slices.Concat(lowered.Operations, lowered.Notifications), mapsOutputs) {
			c.unassigned[definition] = lowered
		}
		all = append(all, lowered)
	}
	return all
}

// completed gives a definition with all that its interface type declares.
func (c *compiler) completed(definition *tosca.InterfaceDefinition) *tosca.InterfaceDefinition {
	t := definition.InterfaceType
	if t == nil {
		return definition
	}
	if c.interfaces[definition] == nil {
		c.interfaces[definition] = c.refineInterface(definition, &tosca.InterfaceDefinition{
			InputDefinitions: t.InputDefinitions, OperationDefinitions: t.OperationDefinitions, NotificationDefinitions: t.NotificationDefinitions,
		})
	}
	return c.interfaces[definition]
}

func (c *compiler) refineInterface(own, parent *tosca.InterfaceDefinition) *tosca.InterfaceDefinition {
	clone := *own
	clone.InterfaceType = cmp.Or(own.InterfaceType, parent.InterfaceType)
	clone.InputDefinitions = refined(c, parent.InputDefinitions, own.InputDefinitions, refineParameter)
	clone.OperationDefinitions = refined(c, parent.OperationDefinitions, own.OperationDefinitions, func(own, parent *tosca.OperationDefinition) *tosca.OperationDefinition {
		return &tosca.OperationDefinition{
			Entity: own.Entity, Name: own.Name, Description: cmp.Or(own.Description, parent.Description),
			Implementation: cmp.Or(own.Implementation, parent.Implementation), Outputs: over(parent.Outputs, own.Outputs),
			InputDefinitions: refined(c, parent.InputDefinitions, own.InputDefinitions, refineParameter),
		}
	})
	clone.NotificationDefinitions = refined(c, parent.NotificationDefinitions, own.NotificationDefinitions, func(own, parent *tosca.NotificationDefinition) *tosca.NotificationDefinition {
		return &tosca.NotificationDefinition{
			Entity: own.Entity, Name: own.Name, Description: cmp.Or(own.Description, parent.Description),
			Implementation: cmp.Or(own.Implementation, parent.Implementation), Outputs: over(parent.Outputs, own.Outputs),
		}
	})
	return &clone
}

// overInterfaces lays a requirement's interfaces over those of its relationship template.
func overInterfaces(under, top tosca.InterfaceAssignments) tosca.InterfaceAssignments {
	for name, assignment := range top {
		if other := under[name]; other != nil {
			tosca.InterfaceAssignments{name: assignment}.CopyUnassigned(tosca.InterfaceAssignments{name: other})
		}
	}
	return over(under, top)
}

func (c *compiler) lowerInterface(definition *tosca.InterfaceDefinition, assignment *tosca.InterfaceAssignment, holder owner, scope any) *model.Interface {
	mentioned := assignment != nil
	if !mentioned {
		assignment = &tosca.InterfaceAssignment{Entity: definition.Entity}
	}
	e, o := c.entity("interface", definition.Name, assignment, definition.InterfaceType)
	o.partial = o.partial || definition.InterfaceType == nil
	if !mentioned {
		o.at = holder.at
	}
	lowered := &model.Interface{Name: e.Name, Type: e.Type, At: e.At}
	if definition.InterfaceType != nil {
		lowered.Description = text(definition.InterfaceType.Description)
	}
	lowered.Inputs = c.assign(c.inputShape(definition, definition.InputDefinitions), assignment.Inputs, o)

	undeclared(c, o, "operation", assignment.Operations, definition.OperationDefinitions)
	undeclared(c, o, "notification", assignment.Notifications, definition.NotificationDefinitions)
	c.spend(4*(len(definition.OperationDefinitions)+len(definition.NotificationDefinitions)), o.at)
	for _, name := range sortedKeys(definition.OperationDefinitions) {
		lowered.Operations = append(lowered.Operations, c.operation(definition.OperationDefinitions[name], assignment.Operations[name], o, scope))
	}
	for _, name := range sortedKeys(definition.NotificationDefinitions) {
		declared := definition.NotificationDefinitions[name]
		var assigned *tosca.OperationAssignment
		if a := assignment.Notifications[name]; a != nil {
			assigned = &tosca.OperationAssignment{Entity: a.Entity, Description: a.Description, Implementation: a.Implementation, Outputs: a.Outputs}
		}
		lowered.Notifications = append(lowered.Notifications, c.operation(&tosca.OperationDefinition{
			Entity: declared.Entity, Name: name, Description: declared.Description, Implementation: declared.Implementation, Outputs: declared.Outputs,
		}, assigned, o, scope))
	}
	return lowered
}

func (c *compiler) operation(definition *tosca.OperationDefinition, assignment *tosca.OperationAssignment, holder owner, scope any) *model.Operation {
	o := owner{what: "operation", name: definition.Name, at: holder.at}
	if assignment == nil {
		assignment = &tosca.OperationAssignment{Entity: definition.Entity}
	} else {
		o.at = c.position(assignment)
	}
	own := cmp.Or(assignment.Implementation, &tosca.InterfaceImplementation{})
	declared := cmp.Or(definition.Implementation, &tosca.InterfaceImplementation{})
	operation := &model.Operation{
		Name:           definition.Name,
		Description:    text(cmp.Or(assignment.Description, definition.Description)),
		Implementation: text(cmp.Or(own.Primary, declared.Primary)),
		Host:           text(cmp.Or(own.OperationHost, declared.OperationHost)),
		Inputs:         c.assign(c.inputShape(definition, definition.InputDefinitions), assignment.Inputs, o),
		At:             c.position(assignment),
	}
	if dependencies := cmp.Or(own.Dependencies, declared.Dependencies); dependencies != nil {
		operation.Dependencies = *dependencies
	}
	if timeout := cmp.Or(own.Timeout, declared.Timeout); timeout != nil {
		operation.Timeout = *timeout
	}
	hosts := []string{"", "ORCHESTRATOR", "SELF", "HOST"}
	if _, ok := scope.(relationshipScope); ok {
		hosts = []string{"", "ORCHESTRATOR", "SOURCE", "TARGET"}
	}
	if !slices.Contains(hosts, operation.Host) {
		c.fail(operation.At, "here an operation_host is %s, %s or %s, not %q", hosts[2], hosts[3], hosts[1], operation.Host)
	}
	outputs := over(definition.Outputs, assignment.Outputs)
	for _, name := range sortedKeys(outputs) {
		if outputs[name].EntityName != nil {
			operation.Outputs = append(operation.Outputs, c.outputMapping(outputs[name], scope))
		}
	}
	return operation
}

// outputMapping lowers [ SELF, address ], and checks the attribute where the entity is known.
func (c *compiler) outputMapping(mapping *tosca.OutputMapping, scope any) model.Property {
	at := placeOf(mapping)
	value := c.node(at.file, at.node, 0)
	nodeType, isNode := scope.(*tosca.NodeType)
	relationship, isRelationship := scope.(relationshipScope)
	var attributes tosca.AttributeDefinitions
	switch entity := *mapping.EntityName; {
	case entity == "SELF" && isNode, entity == "TARGET" && isRelationship:
	case entity == "SELF" && isRelationship:
		attributes = relationship.self.AttributeDefinitions
	case entity == "SOURCE" && isRelationship:
		nodeType, value.Items[0].Text = relationship.source.NodeType, relationship.source.Name
	case entity == "SELF" || entity == "SOURCE" || entity == "TARGET":
		nodeType = nil
		c.fail(value.Items[0].At, "%s means nothing here", entity)
	default:
		nodeType = nil
		if node := c.nodeNamed(entity, value.Items[0].At); node != nil {
			nodeType = node.NodeType
		}
	}
	step := 0
	if nodeType != nil {
		attributes = nodeType.AttributeDefinitions
		if capability := nodeType.CapabilityDefinitions[mapping.AttributePath[0]]; capability != nil && len(mapping.AttributePath) > 1 && capability.CapabilityType != nil {
			attributes, step = over(capability.CapabilityType.AttributeDefinitions, capability.AttributeDefinitions), 1
		}
	}
	if name := mapping.AttributePath[step]; attributes != nil && attributes[name] == nil {
		c.fail(value.Items[step+1].At, "%s has no attribute named %q%s", *mapping.EntityName, name, c.suggest(name, func() []string { return sortedKeys(attributes) }))
	}
	return model.Property{Name: mapping.Name, Value: value, At: at.position()}
}
