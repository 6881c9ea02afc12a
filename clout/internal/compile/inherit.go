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
	for _, d := range types {
		c.cutCycle(d)
	}
	for _, d := range types {
		c.inherit(d)
	}
}

// relate fills the hierarchy that Puccini's rules of refinement consult with just the types that an entity's
// definitions name. Every search in it takes linear time, so one with all types would make the compile quadratic.
func (c *compiler) relate(entity any) {
	var named struct{ Types []*probe }
	seen := map[any]bool{}
	add := func(field reflect.Value) {
		if t := field.Interface(); !field.IsNil() && !seen[t] && parentOf(t) != nil {
			seen[t], named.Types = true, append(named.Types, &probe{t})
		}
	}
	c.walk(reflect.ValueOf(entity), func(inner reflect.Value, p *plan) bool {
		for _, r := range p.references {
			for _, target := range r.targets {
				if field := inner.Elem().Field(target); field.Kind() == reflect.Slice {
					for _, item := range field.Seq2() {
						add(item)
					}
				} else if r.keyname != "derived_from" {
					add(field)
				}
			}
		}
		return true
	})
	*c.hierarchy = *parsing.NewHierarchyFor(&named, reflection.EntityWork{}, parsing.HierarchyContext{})
}

// probe poses as a child of a type. That puts the type and its ancestors in a hierarchy
// without a reflective walk through all of their definitions.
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
		c.relate(d.entity)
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
			c.relate(own)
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
