package compile

import (
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

func (c *compiler) substitution(topology *tosca.ServiceTemplate) *model.Substitution {
	from := topology.SubstitutionMappings
	t := from.NodeType
	if t == nil {
		return nil
	}
	e, o := c.entity("node type", t.Name, from, t)
	undeclared(c, o, "property", from.PropertyMappings, t.PropertyDefinitions)
	undeclared(c, o, "attribute", from.AttributeMappings, t.AttributeDefinitions)
	undeclared(c, o, "capability", from.CapabilityMappings, t.CapabilityDefinitions)
	undeclared(c, o, "requirement", from.RequirementMappings, t.RequirementDefinitions)
	undeclared(c, o, "interface", from.InterfaceMappings, t.InterfaceDefinitions)

	s := &model.Substitution{NodeType: e.Type, Filter: c.filter(from.SubstitutionFilter), At: e.At}
	for _, name := range sortedKeys(from.PropertyMappings) {
		if definition := t.PropertyDefinitions[name]; definition != nil {
			s.Properties = append(s.Properties, c.propertyMapping(from.PropertyMappings[name], definition, topology.InputDefinitions))
		}
	}
	for _, name := range sortedKeys(from.AttributeMappings) {
		if definition := t.AttributeDefinitions[name]; definition != nil {
			s.Attributes = append(s.Attributes, c.attributeMapping(from.AttributeMappings[name], definition, topology.OutputDefinitions))
		}
	}
	for _, name := range sortedKeys(from.CapabilityMappings) {
		mapping, inner := pointer(c, from.CapabilityMappings[name], "capability", func(t *tosca.NodeType) tosca.CapabilityDefinitions { return t.CapabilityDefinitions })
		if outer := t.CapabilityDefinitions[name]; inner != nil && outer != nil {
			mustDerive(c, mapping, inner.CapabilityType, outer.CapabilityType)
		}
		s.Capabilities = append(s.Capabilities, mapping)
	}
	for _, name := range sortedKeys(from.RequirementMappings) {
		mapping, _ := pointer(c, from.RequirementMappings[name], "requirement", func(t *tosca.NodeType) tosca.RequirementDefinitions { return t.RequirementDefinitions })
		c.mapped[[2]string{mapping.Node, mapping.Target}] = true
		s.Requirements = append(s.Requirements, mapping)
	}
	for _, name := range sortedKeys(from.InterfaceMappings) {
		mapping, inner := pointer(c, from.InterfaceMappings[name], "interface", func(t *tosca.NodeType) tosca.InterfaceDefinitions { return t.InterfaceDefinitions })
		if outer := t.InterfaceDefinitions[name]; inner != nil && outer != nil {
			mustDerive(c, mapping, inner.InterfaceType, outer.InterfaceType)
		}
		s.Interfaces = append(s.Interfaces, mapping)
	}
	return s
}

func mustDerive[T any](c *compiler, mapping model.Mapping, inner, outer *T) {
	if !derives(inner, outer) {
		c.fail(mapping.At, "%q has the type %q, and is mapped to something of the type %q", mapping.Name, typeOf(outer).Name, typeOf(inner).Name)
	}
}

// mustAgree holds two data types to be related. Values are checked when they pass, so either may be the narrower.
func mustAgree(c *compiler, mapping model.Mapping, inner, outer *tosca.DataType) {
	if !derives(outer, inner) {
		mustDerive(c, mapping, inner, outer)
	}
}

// nodeNamed finds a node of the service template, or reports that there is none.
func (c *compiler) nodeNamed(text string, at problem.Position) *tosca.NodeTemplate {
	entry := c.order[len(c.order)-1]
	d := entry.names[name{kindOf[tosca.NodeTemplate](), text}]
	if d == nil {
		c.unknown(entry, at, text, kindOf[tosca.NodeTemplate]())
		return nil
	}
	return d.entity.(*tosca.NodeTemplate)
}

// mapped gives the names that a mapping lists, bare or under the keyname "mapping". It is nil for anything else.
func mapped(at place) []*yamldoc.Node {
	if long, ok := at.entry("mapping"); ok {
		at = long
	}
	for _, item := range at.node.Items {
		if item.Kind != yamldoc.String {
			return nil
		}
	}
	return at.node.Items
}

// pointer lowers [ node, name ], and gives the definition that it points to.
func pointer[M ~map[string]*D, D any](c *compiler, from parsing.Contextual, what string, definitions func(*tosca.NodeType) M) (model.Mapping, *D) {
	at := placeOf(from)
	mapping := model.Mapping{Name: from.GetContext().Name, At: at.position()}
	names := mapped(at)
	if len(names) != 2 {
		return mapping, nil // The reader has reported it.
	}
	mapping.Node, mapping.Target = names[0].Text, names[1].Text
	node := c.nodeNamed(mapping.Node, at.file.at(names[0]))
	if node == nil || node.NodeType == nil {
		return mapping, nil
	}
	all := definitions(node.NodeType)
	if all[mapping.Target] == nil {
		c.fail(at.file.at(names[1]), "the node %q has no %s named %q%s", mapping.Node, what, mapping.Target,
			c.suggest(mapping.Target, func() []string { return sortedKeys(all) }))
	}
	return mapping, all[mapping.Target]
}

// parameter looks up the input or the output that a mapping names.
func (c *compiler) parameter(mapping model.Mapping, what string, at problem.Position, name string, all tosca.ParameterDefinitions, outer *tosca.DataType) {
	if all[name] == nil {
		c.fail(at, "there is no %s named %q%s", what, name, c.suggest(name, func() []string { return sortedKeys(all) }))
		return
	}
	mustAgree(c, mapping, all[name].DataType, outer)
}

func (c *compiler) propertyMapping(from *tosca.PropertyMapping, definition *tosca.PropertyDefinition, inputs tosca.ParameterDefinitions) model.Mapping {
	at := placeOf(from)
	mapping := model.Mapping{Name: from.Name, At: at.position()}
	switch names := mapped(at); len(names) {
	case 1:
		mapping.Input = names[0].Text
		c.parameter(mapping, "input", at.file.at(names[0]), mapping.Input, inputs, definition.DataType)
	case 2:
		var inner *tosca.PropertyDefinition
		if mapping, inner = pointer(c, from, "property", func(t *tosca.NodeType) tosca.PropertyDefinitions { return t.PropertyDefinitions }); inner != nil {
			mustAgree(c, mapping, inner.DataType, definition.DataType)
		}
	default:
		if long, ok := at.entry("value"); ok && len(at.node.Entries) == 1 {
			at = long
		}
		mapping.Value = c.node(at.file, at.node, c.definitionSchema(definition.AttributeDefinition))
	}
	return mapping
}

func (c *compiler) attributeMapping(from *tosca.AttributeMapping, definition *tosca.AttributeDefinition, outputs tosca.ParameterDefinitions) model.Mapping {
	at := placeOf(from)
	mapping := model.Mapping{Name: from.Name, At: at.position()}
	names := mapped(at)
	if at.node.Kind == yamldoc.String {
		names = []*yamldoc.Node{at.node}
	}
	switch len(names) {
	case 1:
		mapping.Output = names[0].Text
		c.parameter(mapping, "output", at.file.at(names[0]), mapping.Output, outputs, definition.DataType)
	case 2:
		var inner *tosca.AttributeDefinition
		if mapping, inner = pointer(c, from, "attribute", func(t *tosca.NodeType) tosca.AttributeDefinitions { return t.AttributeDefinitions }); inner != nil {
			mustAgree(c, mapping, inner.DataType, definition.DataType)
		}
	default:
		c.fail(mapping.At, "an attribute is mapped to [ output ] or to [ node, attribute ]")
	}
	return mapping
}
