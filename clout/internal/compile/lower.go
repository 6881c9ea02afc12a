package compile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// lowered remembers what has been turned into the model, so that each type and definition is turned once.
// Lowering goes by sorted names, which makes the tables of the model the same on every run.
type lowered struct {
	names        map[name]*declaration
	schemas      map[any]model.SchemaID
	fields       map[*tosca.DataType][]model.Field
	filling      int
	afterFilling []func()
	shapes       map[shapeKey]*shape
	capabilities map[*tosca.CapabilityDefinition]*model.Capability
	interfaces   map[*tosca.InterfaceDefinition]*tosca.InterfaceDefinition
	unassigned   map[*tosca.InterfaceDefinition]*model.Interface
	withDefaults []*tosca.AttributeDefinition
	usedDefaults map[*tosca.Value]bool
	checksums    map[[2]string]string
	// mapped has the requirements that substitution_mappings hands out, by node and name.
	mapped map[[2]string]bool
}

func (c *compiler) lower(root *tosca.ServiceFile) {
	c.lowerScriptlets()
	c.template.Description, c.template.Metadata = text(root.Description), root.Metadata
	// The entry comes first, so that its types keep their names if others have the same.
	for _, f := range slices.Backward(c.order) {
		c.checkTypes(f)
	}
	if topology := root.ServiceTemplate; topology != nil {
		c.lowerTopology(topology)
	}
	c.lowerUnusedDefaults()
}

func (c *compiler) lowerTopology(topology *tosca.ServiceTemplate) {
	t := c.template
	if topology.Description != nil {
		t.Description = strings.TrimPrefix(t.Description+"\n\n"+*topology.Description, "\n\n")
	}
	for _, name := range sortedKeys(topology.InputDefinitions) {
		input := topology.InputDefinitions[name]
		schema := c.definitionSchema(input.AttributeDefinition)
		c.usedDefaults[input.Default] = input.Value == nil
		t.Inputs = append(t.Inputs, &model.Input{
			Name: name, Description: text(input.Description), Schema: schema, Required: input.IsRequired(),
			Default: c.value(cmp.Or(input.Value, input.Default), schema), Fixed: input.Value != nil, At: c.position(input),
		})
	}
	for _, name := range sortedKeys(topology.OutputDefinitions) {
		output := topology.OutputDefinitions[name]
		schema := c.definitionSchema(output.AttributeDefinition)
		c.usedDefaults[output.Default] = output.Value == nil
		t.Outputs = append(t.Outputs, model.Property{
			Name: name, Description: text(output.Description), Schema: schema,
			Value: c.value(cmp.Or(output.Value, output.Default), schema), At: c.position(output),
		})
	}
	if topology.SubstitutionMappings != nil {
		t.Substitution = c.substitution(topology)
	}
	for _, template := range byName(topology.RelationshipTemplates) {
		c.checkRelationshipTemplate(template)
	}
	for _, template := range byName(topology.NodeTemplates) {
		if template.NodeType != nil {
			t.Nodes = append(t.Nodes, c.nodeTemplate(template))
		}
	}
	for _, group := range byName(topology.Groups) {
		if group.GroupType != nil {
			t.Groups = append(t.Groups, c.group(group))
		}
	}
	for _, policy := range topology.Policies {
		if policy.PolicyType != nil {
			t.Policies = append(t.Policies, c.policy(policy))
		}
	}
	for _, name := range sortedKeys(topology.WorkflowDefinitions) {
		t.Workflows = append(t.Workflows, c.workflow(topology.WorkflowDefinitions[name]))
	}
}

// checkTypes lowers the definitions of a template's own types, so that a fault in one is found before a node uses it.
func (c *compiler) checkTypes(f *file) {
	if f.builtin {
		return
	}
	declarations := slices.SortedFunc(maps.Values(f.names), func(a, b *declaration) int {
		return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.kind.String(), b.kind.String()))
	})
	for _, d := range declarations {
		if _, isType := d.entity.(parsing.Hierarchical); !isType {
			continue
		}
		c.canonicalName(d.entity)
		c.checkVersion(typeOf(d.entity).Version)
		switch t := d.entity.(type) {
		case *tosca.DataType:
			c.typeSchema(t)
		case *tosca.NodeType:
			c.checkNodeType(t)
		case *tosca.CapabilityType:
			c.propertyShape(t, t.PropertyDefinitions)
			c.attributeShape(t, t.AttributeDefinitions)
		case *tosca.RelationshipType:
			c.propertyShape(t, t.PropertyDefinitions)
			c.attributeShape(t, t.AttributeDefinitions)
		case *tosca.InterfaceType:
			c.inputShape(t, t.InputDefinitions)
		case *tosca.ArtifactType:
			c.propertyShape(t, t.PropertyDefinitions)
		case *tosca.GroupType:
			c.propertyShape(t, t.PropertyDefinitions)
		case *tosca.PolicyType:
			c.propertyShape(t, t.PropertyDefinitions)
		}
	}
}

// checkVersion has the evaluator check a type's version along with the unused defaults.
func (c *compiler) checkVersion(version *tosca.Value) {
	if version == nil {
		return
	}
	at := placeOf(version)
	value := c.value(version, 0)
	if at.node.Kind == yamldoc.Float || at.node.Kind == yamldoc.Int {
		value = model.NewString(at.node.Text, value.At)
	}
	schema := c.typeSchema(resolve[tosca.DataType](c, place{compiler: c, file: c.normativeTypes(c.template.Version), node: at.node}, "version"))
	c.template.Defaults = append(c.template.Defaults, model.Property{Name: "version", Schema: schema, Value: value, At: at.position()})
}

// typeID puts a type and its ancestors in the table. Nil, of any pointer type, gives zero.
func (c *compiler) typeID(entity any) model.TypeID {
	d := c.declared[entity]
	if d == nil {
		return 0
	}
	if d.id == 0 {
		t := typeOf(entity)
		d.id = c.template.AddType(&model.Type{
			Name: c.canonicalName(entity), Parent: c.typeID(parentOf(entity)), Description: text(t.Description), Metadata: t.Metadata,
		})
	}
	return d.id
}

// entity starts the model of something that has a type.
func (c *compiler) entity(what, name string, from parsing.Contextual, itsType any) (model.Entity, owner) {
	e := model.Entity{Name: name, Type: c.typeID(itsType), At: c.position(from)}
	o := owner{what: what, name: name, at: e.At}
	for at := itsType; c.declared[at] != nil; at = parentOf(at) {
		o.partial = typeOf(at).ParentName != nil && parentOf(at) == nil
	}
	return e, o
}

func isCanonical(name string) bool { return strings.Contains(name, "::") }

func sortedKeys[M ~map[string]V, V any](m M) []string {
	if len(m) == 0 {
		return nil
	}
	names := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(names)
	return names
}

func sortedBy[E any, K cmp.Ordered](items []E, key func(E) K) []E {
	return slices.SortedStableFunc(slices.Values(items), func(a, b E) int { return cmp.Compare(key(a), key(b)) })
}

func byName[E parsing.Contextual](entities []E) []E {
	return sortedBy(entities, func(entity E) string { return entity.GetContext().Name })
}
