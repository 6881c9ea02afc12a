package compile

import (
	"cmp"
	"maps"
	"slices"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// requirements gives those that a node assigns, and then those that the occurrences of its type imply.
func (c *compiler) requirements(template *tosca.NodeTemplate, shared *model.Filter, node owner) (all []*model.Requirement) {
	definitions := template.NodeType.RequirementDefinitions
	counts := map[string]int{}
	add := func(definition *tosca.RequirementDefinition, assignment *tosca.RequirementAssignment, count int) {
		counts[definition.Name] += count
		// Whatever the template stands in for fulfils a mapped requirement.
		if c.mapped[[2]string{template.Name, definition.Name}] && assignment.TargetNodeTemplate == nil {
			return
		}
		c.spend(count*16, node.at)
		requirement := c.requirement(template, definition, assignment, shared)
		requirement.Optional = count == 0
		for range max(count, 1) {
			each := *requirement
			all = append(all, &each)
		}
	}
	for _, assignment := range template.Requirements {
		definition := definitions[assignment.Name]
		if definition == nil {
			undeclared(c, node, "requirement", map[string]*tosca.RequirementAssignment{assignment.Name: assignment}, definitions)
			continue
		}
		count := 1
		if assignment.Count != nil {
			count, _ = bounds(&tosca.Range{Lower: uint64(max(0, *assignment.Count))})
		}
		add(definition, assignment, count)
	}
	for _, name := range sortedKeys(definitions) {
		lower, upper := 1, 1
		if occurrences := definitions[name].CountRange; occurrences != nil {
			lower, upper = bounds(occurrences.Range)
		}
		if counts[name] < lower {
			add(definitions[name], &tosca.RequirementAssignment{Entity: template.Entity}, lower-counts[name])
		} else if upper != model.Unbounded && counts[name] > upper {
			c.fail(node.at, "%s has the requirement %q %d times, and the occurrences of its type allow %d", node, name, counts[name], upper)
		}
	}
	return all
}

func (c *compiler) requirement(source *tosca.NodeTemplate, definition *tosca.RequirementDefinition, assignment *tosca.RequirementAssignment, shared *model.Filter) *model.Requirement {
	r := &model.Requirement{
		Name:           definition.Name,
		NodeType:       c.canonicalName(narrower(assignment.TargetNodeType, definition.TargetNodeType)),
		CapabilityType: c.canonicalName(narrower(assignment.TargetCapabilityType, definition.TargetCapabilityType)),
		Filter:         c.filter(assignment.TargetNodeFilter),
		At:             c.position(assignment),
	}
	if assignment.TargetNodeTemplate != nil {
		r.Node = assignment.TargetNodeTemplate.Name
	}
	if assignment.TargetCapabilityType == nil {
		r.Capability = text(assignment.TargetCapabilityNameOrTypeName)
	}
	if r.Filter == nil {
		r.Filter = shared
	} else if shared != nil {
		r.Filter.Properties = append(r.Filter.Properties, shared.Properties...)
	}
	r.Relationship = c.relationship(source, definition, assignment)
	return r
}

// narrower gives the assignment's type, unless that only names an ancestor of the definition's.
func narrower[T any](assigned, defined *T) *T {
	if assigned == nil || defined != nil && derives(defined, assigned) {
		return defined
	}
	return assigned
}

// relationship lays an assignment over its relationship template, if it names one, and that over the definition.
func (c *compiler) relationship(source *tosca.NodeTemplate, requirement *tosca.RequirementDefinition, assigned *tosca.RequirementAssignment) *model.Entity {
	definition := cmp.Or(requirement.RelationshipDefinition, &tosca.RelationshipDefinition{})
	assignment := cmp.Or(assigned.Relationship, &tosca.RelationshipAssignment{Entity: assigned.Entity})
	template := cmp.Or(assignment.RelationshipTemplate, &tosca.RelationshipTemplate{})
	t := cmp.Or(template.RelationshipType, assignment.RelationshipType, definition.RelationshipType)
	if t == nil {
		if assigned.Relationship != nil && assignment.RelationshipTemplateNameOrTypeName == nil && requirement.RelationshipDefinition == nil {
			c.fail(c.position(assignment), `the relationship needs the keyname "type", since the definition of %q has none`, requirement.Name)
		}
		return nil
	}
	if !derives(t, definition.RelationshipType) {
		c.fail(c.valuePosition(assignment, "type"), "the relationship type %q does not derive from %q, which the requirement %q needs",
			t.Name, definition.RelationshipType.Name, requirement.Name)
	}
	e, o := c.entity("relationship", requirement.Name, assignment, t)
	e.Description, e.Metadata = text(template.Description), template.Metadata
	e.Properties = c.assign(c.propertyShape(t, t.PropertyDefinitions), over(template.Properties, assignment.Properties), o)
	e.Attributes = c.assign(c.attributeShape(t, t.AttributeDefinitions), over(template.Attributes, assignment.Attributes), o)
	definitions := refined(c, t.InterfaceDefinitions, definition.InterfaceDefinitions, c.refineInterface)
	e.Interfaces = c.lowerInterfaces(definitions, overInterfaces(template.Interfaces, assignment.Interfaces), o, relationshipScope{t, source})
	return &e
}

// over gives the entries of both maps, those of the second winning.
func over[M ~map[string]V, V any](under, top M) M {
	if len(under) == 0 {
		return top
	}
	all := maps.Clone(under)
	maps.Copy(all, top)
	return all
}

// checkRelationshipTemplate checks the names in a template, used or not. A requirement may still add required values.
func (c *compiler) checkRelationshipTemplate(template *tosca.RelationshipTemplate) {
	if t := template.RelationshipType; t != nil {
		_, o := c.entity("relationship", template.Name, template, t)
		undeclared(c, o, "property", template.Properties, t.PropertyDefinitions)
		undeclared(c, o, "attribute", template.Attributes, t.AttributeDefinitions)
	}
}

func (c *compiler) filter(from *tosca.NodeFilter) *model.Filter {
	if from == nil {
		return nil
	}
	filter := &model.Filter{Properties: c.propertyFilters("", from.PropertyFilters), At: c.position(from)}
	for _, capability := range from.CapabilityFilters {
		name := capability.Name
		if t := resolve[tosca.CapabilityType](c, placeOf(capability), name); t != nil {
			name = c.canonicalName(t)
		}
		filter.Properties = append(filter.Properties, c.propertyFilters(name, capability.PropertyFilters)...)
	}
	filter.Properties = slices.Clip(filter.Properties)
	return filter
}

// propertyFilters reads each as a list of constraints, as one constraint, or as a value to be equalled.
func (c *compiler) propertyFilters(capability string, filters tosca.PropertyFilters) (all []model.PropertyFilter) {
	for _, from := range filters {
		at := placeOf(from)
		clauses := []*yamldoc.Node{at.node}
		if len(at.node.Items) > 0 && at.node.Items[0].Kind == yamldoc.Map {
			clauses = at.node.Items
		}
		filter := model.PropertyFilter{Capability: capability, Property: from.Name}
		for _, clause := range clauses {
			if clause.Kind != yamldoc.Map || len(clause.Entries) == 1 && isStandardFunction(clause.Entries[0].Key.Text) {
				filter.Constraints = append(filter.Constraints, model.NewCall("equal", at.file.at(clause), c.node(at.file, clause, 0)))
			} else if call := c.constraint(at.file, clause, model.BaseAny); call != nil {
				filter.Constraints = append(filter.Constraints, call)
			}
		}
		all = append(all, filter)
	}
	return all
}
