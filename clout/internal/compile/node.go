package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

func (c *compiler) nodeTemplate(template *tosca.NodeTemplate) *model.Node {
	nodeType := template.NodeType
	e, o := c.entity("node", template.Name, template, nodeType)
	e.Description, e.Metadata = text(template.Description), template.Metadata
	e.Properties = c.assign(c.propertyShape(nodeType, nodeType.PropertyDefinitions), template.Properties, o)
	e.Attributes = c.assign(c.attributeShape(nodeType, nodeType.AttributeDefinitions), template.Attributes, o)
	e.Interfaces = c.lowerInterfaces(nodeType.InterfaceDefinitions, template.Interfaces, o, nodeType)
	node := &model.Node{Entity: e}
	if template.Directives != nil {
		node.Directives = *template.Directives
	}

	undeclared(c, o, "capability", template.Capabilities, nodeType.CapabilityDefinitions)
	c.spend(len(nodeType.CapabilityDefinitions)+len(nodeType.RequirementDefinitions), e.At)
	for _, name := range sortedKeys(nodeType.CapabilityDefinitions) {
		node.Capabilities = append(node.Capabilities, c.capability(nodeType.CapabilityDefinitions[name], template.Capabilities[name], o))
	}

	// Outside a node that is to be selected, Puccini takes a node_filter for one on the targets of all requirements.
	shared := c.filter(template.RequirementTargetsNodeFilter)
	if slices.Contains(node.Directives, "select") || slices.Contains(node.Directives, "selectable") {
		node.Filter, shared = shared, nil
	}
	node.Requirements = c.requirements(template, shared, o)
	node.Artifacts = c.artifacts(template)
	return node
}

// undeclared reports the assignments that have no definition.
func undeclared[A parsing.Contextual, D any](c *compiler, o owner, what string, assignments map[string]A, definitions map[string]D) {
	for _, name := range sortedKeys(assignments) {
		if _, ok := definitions[name]; !ok && !o.partial {
			c.doubtful[name] = true
			hint := c.suggest(name, func() []string { return sortedKeys(definitions) })
			c.fail(c.position(assignments[name]), "%s has no %s named %q%s", o, what, name, hint)
		}
	}
}

// checkNodeType looks for what a definition must have, or else inherit.
func (c *compiler) checkNodeType(t *tosca.NodeType) {
	c.propertyShape(t, t.PropertyDefinitions)
	c.attributeShape(t, t.AttributeDefinitions)
	need := func(what, name string, definition parsing.Contextual, keyname string, value *string) {
		if at := placeOf(definition); value == nil && at.node.Get(keyname) == nil && at.node.Text == "" && at.node.Items == nil {
			c.fail(at.position(), "the %s %q needs the keyname %q", what, name, keyname)
		}
	}
	for _, name := range sortedKeys(t.CapabilityDefinitions) {
		definition := t.CapabilityDefinitions[name]
		need("capability", name, definition, "type", definition.CapabilityTypeName)
		if !placeOf(definition).file.builtin {
			c.capabilityShapes(definition)
		}
	}
	for name, definition := range t.RequirementDefinitions {
		need("requirement", name, definition, "capability", definition.TargetCapabilityTypeName)
		if relationship := definition.RelationshipDefinition; relationship != nil {
			need("relationship of the requirement", name, relationship, "type", relationship.RelationshipTypeName)
		}
	}
	for name, definition := range t.InterfaceDefinitions {
		need("interface", name, definition, "type", definition.InterfaceTypeName)
	}
}

func (c *compiler) capabilityShapes(definition *tosca.CapabilityDefinition) (properties, attributes *shape) {
	t := definition.CapabilityType
	switch {
	case t == nil:
		return &shape{what: "property"}, &shape{what: "attribute"}
	case len(definition.PropertyDefinitions)+len(definition.AttributeDefinitions) == 0:
		return c.propertyShape(t, t.PropertyDefinitions), c.attributeShape(t, t.AttributeDefinitions)
	}
	if properties = c.shapes[shapeKey{definition, "property"}]; properties != nil {
		return properties, c.shapes[shapeKey{definition, "attribute"}]
	}
	all := refined(c, t.PropertyDefinitions, definition.PropertyDefinitions, refineProperty)
	for _, name := range sortedKeys(definition.PropertyDefinitions) {
		// A refinement has its type only now, so its default could not be checked before.
		if own := definition.PropertyDefinitions[name]; own.Default != nil && own.DataType == nil {
			c.withDefaults = append(c.withDefaults, all[name].AttributeDefinition)
		}
	}
	return c.propertyShape(definition, all),
		c.attributeShape(definition, refined(c, t.AttributeDefinitions, definition.AttributeDefinitions, refineAttribute))
}

// capability lowers one of a node's capabilities. The assignment is nil for one that the node does not mention.
func (c *compiler) capability(definition *tosca.CapabilityDefinition, assignment *tosca.CapabilityAssignment, node owner) *model.Capability {
	properties, attributes := c.capabilityShapes(definition)
	mentioned := assignment != nil
	if !mentioned {
		if shared := c.capabilities[definition]; shared != nil {
			return shared
		}
		assignment = &tosca.CapabilityAssignment{Entity: definition.Entity}
	}
	e, o := c.entity("capability", definition.Name, assignment, definition.CapabilityType)
	o.partial = o.partial || definition.CapabilityType == nil
	if !mentioned {
		o.what, o.name, o.at = fmt.Sprintf("capability %q of the node", definition.Name), node.name, node.at
	}
	before := len(c.problems)
	e.Description = text(definition.Description)
	e.Properties, e.Attributes = c.assign(properties, assignment.Properties, o), c.assign(attributes, assignment.Attributes, o)

	capability := &model.Capability{Entity: e, MaxRelationships: model.Unbounded}
	// [ 1, UNBOUNDED ] is the default of the specification, where it does not mean that each capability must be used.
	if occurrences := cmp.Or(assignment.Occurrences, definition.Occurrences); occurrences != nil && *occurrences.Range != (tosca.Range{Lower: 1, Upper: math.MaxUint64}) {
		capability.MinRelationships, capability.MaxRelationships = bounds(occurrences.Range)
	}
	sources := definition.ValidSourceNodeTypes
	if definition.ValidSourceNodeTypeNames == nil && definition.CapabilityType != nil {
		sources = definition.CapabilityType.ValidSourceNodeTypes
	}
	for _, source := range sources {
		capability.ValidSources = append(capability.ValidSources, c.canonicalName(source))
	}
	switch {
	case mentioned:
	case len(c.problems) == before && capability.MinRelationships == 0 && !slices.ContainsFunc(e.Properties, func(p model.Property) bool { return p.Value != nil && p.Value.Kind == model.Call }):
		c.capabilities[definition] = capability
	default:
		capability.At = node.at // It may fail for this node alone.
	}
	return capability
}

func bounds(r *tosca.Range) (lower, upper int) {
	lower, upper = int(min(r.Lower, math.MaxInt32)), int(min(r.Upper, math.MaxInt32))
	if r.Upper == math.MaxUint64 {
		upper = model.Unbounded
	}
	return lower, upper
}
