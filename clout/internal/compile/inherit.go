package compile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tliron/kutil/reflection"
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"
)

// parentOf gives the type that one derives from, or nil.
func parentOf(entity any) any {
	parent, _ := parsing.GetParent(entity)
	return parent
}

// derives says that a type is base or derives from it. A type that is unknown, and so reported already, passes.
func derives[T any](derived, base *T) bool {
	if derived == nil || base == nil {
		return true
	}
	for at := any(derived); at != nil; at = parentOf(at) {
		if at == any(base) {
			return true
		}
	}
	return false
}

// derivesFromAny says that a type derives from one of some, or that there are none to derive from.
func derivesFromAny[T any](derived *T, bases []*T) bool {
	return len(bases) == 0 || slices.ContainsFunc(bases, func(base *T) bool { return derives(derived, base) })
}

// inheritAll completes linked types with what they inherit.
func (c *compiler) inheritAll(types []*declaration) {
	var derived struct{ Types []*probe }
	for _, d := range types {
		c.cutCycle(d)
	}
	for _, d := range types {
		if parentOf(d.entity) != nil {
			derived.Types = append(derived.Types, &probe{d.entity})
		}
	}
	if len(derived.Types) > 0 {
		failed := parsing.HierarchyContext{}
		c.hierarchy.Merge(parsing.NewHierarchyFor(&derived, reflection.EntityWork{}, failed), failed)
	}
	for _, d := range types {
		c.inherit(d)
	}
}

// probe poses as a child of a type. That puts the type and its ancestors in Puccini's hierarchy, which
// its rules of refinement consult, without a reflective walk through all of their definitions.
type probe struct{ of any }

func (p *probe) GetParent() parsing.EntityPtr { return p.of }

func (p *probe) GetContext() *parsing.Context { return parsing.GetContext(p.of) }

// cutCycle reports a type that is its own ancestor, and takes its parent away so that all walks up end.
func (c *compiler) cutCycle(d *declaration) {
	at := func() parsing.Contextual { return d.entity.(parsing.Contextual) }
	chain := []any{d.entity}
	for parent := parentOf(d.entity); parent != nil; parent = parentOf(parent) {
		if parent == d.entity {
			names := make([]string, len(chain))
			for i, member := range chain {
				names[i] = c.declared[member].text
			}
			c.fail(c.valuePosition(at(), "derived_from"), "derived_from makes a cycle: %s -> %s", strings.Join(names, " -> "), d.text)
			c.unsound = true
			reflect.ValueOf(d.entity).Elem().FieldByName("Parent").SetZero()
			return
		}
		if slices.Contains(chain, parent) {
			return // It only leads into a cycle, which is cut when the turn of a member comes.
		}
		if chain = append(chain, parent); len(chain) > c.limits.Depth {
			c.refuse(c.valuePosition(at(), "derived_from"), "types are derived deeper than the limit of %d", c.limits.Depth)
		}
	}
}

// inherit applies Puccini's rules to a type, after its parent, and adds what they leave out.
func (c *compiler) inherit(d *declaration) {
	if d.inherited {
		return
	}
	d.inherited = true
	if parent := parentOf(d.entity); parent != nil {
		c.inherit(c.declared[parent])
		c.spend(c.definitionCount(parent), c.position(d.entity.(parsing.Contextual)))
	}
	mark := c.reports.mark()
	parsing.Inherit(d.entity)
	switch t := d.entity.(type) {
	case *tosca.NodeType:
		if t.Parent != nil {
			inheritImplementations(t.InterfaceDefinitions, t.Parent.InterfaceDefinitions)
			for name, artifact := range t.Parent.ArtifactDefinitions {
				t.ArtifactDefinitions[name].Properties.CopyUnassigned(artifact.Properties)
			}
		}
	case *tosca.RelationshipType:
		if t.Parent != nil {
			inheritImplementations(t.InterfaceDefinitions, t.Parent.InterfaceDefinitions)
		}
	case *tosca.InterfaceType:
		if t.Parent != nil {
			t.NotificationDefinitions.Inherit(t.Parent.NotificationDefinitions)
			inheritOperations(t.OperationDefinitions, t.Parent.OperationDefinitions)
		}
	case *tosca.CapabilityType:
		if t.Parent != nil && t.ValidSourceNodeTypeNames == nil {
			t.ValidSourceNodeTypes = t.Parent.ValidSourceNodeTypes
		}
	case *tosca.PolicyType:
		t.Render() // It checks that the targets are among the parent's.
	case *tosca.GroupType:
		t.Render()
	}
	c.reword(mark, nil, nil)
}

// definitionCount says how much a type hands down to each that derives from it.
func (c *compiler) definitionCount(entity any) (count int) {
	fields := reflect.ValueOf(entity)
	for _, index := range c.plan(fields.Type()).children {
		if field := fields.Elem().Field(index); field.Kind() == reflect.Map {
			count += field.Len()
		}
	}
	return count
}

func inheritImplementations(interfaces, parents tosca.InterfaceDefinitions) {
	for name, parent := range parents {
		inheritOperations(interfaces[name].OperationDefinitions, parent.OperationDefinitions)
	}
}

func inheritOperations(operations, parents tosca.OperationDefinitions) {
	for name, parent := range parents {
		if operation := operations[name]; operation != nil && operation.Implementation == nil {
			operation.Implementation = parent.Implementation
		}
	}
}

// refined lays definitions over those of a type, as a capability's or an interface's do. The refinements may
// be shared with a parent that lays them over another type, so it is clones of them that inherit.
func refined[D any](c *compiler, base, refinements map[string]*D, inherit func(own, parent *D) *D) map[string]*D {
	if len(refinements) == 0 {
		return base
	}
	c.spend(len(base), c.reading)
	all := make(map[string]*D, len(base)+len(refinements))
	for name, definition := range base {
		all[name] = definition
	}
	for name, own := range refinements {
		if parent := base[name]; parent != nil && parent != own {
			mark := c.reports.mark()
			own = inherit(own, parent)
			c.reword(mark, nil, nil)
		}
		all[name] = own
	}
	return all
}

func cloneProperty(definition *tosca.PropertyDefinition) *tosca.PropertyDefinition {
	attribute := *definition.AttributeDefinition
	return &tosca.PropertyDefinition{AttributeDefinition: &attribute, Required: definition.Required}
}

func refineProperty(own, parent *tosca.PropertyDefinition) *tosca.PropertyDefinition {
	own = cloneProperty(own)
	own.Inherit(parent)
	return own
}

func refineAttribute(own, parent *tosca.AttributeDefinition) *tosca.AttributeDefinition {
	clone := *own
	clone.Inherit(parent)
	return &clone
}

func refineParameter(own, parent *tosca.ParameterDefinition) *tosca.ParameterDefinition {
	own = &tosca.ParameterDefinition{PropertyDefinition: cloneProperty(own.PropertyDefinition), Value: own.Value}
	own.Inherit(parent)
	return own
}
