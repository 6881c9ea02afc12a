package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
)

// shape is the properties, the attributes or the inputs that something declares, with their defaults.
// Every entity that assigns none of them shares its slice.
type shape struct {
	what       string
	properties []model.Property // by name
	defaults   []*tosca.Value
	required   []bool
}

type shapeKey struct {
	owner any
	what  string
}

func shapeOf[D any](c *compiler, key shapeKey, definitions map[string]*D, read func(*D) (*tosca.AttributeDefinition, *tosca.Value, bool)) *shape {
	if s := c.shapes[key]; s != nil {
		return s
	}
	s := &shape{what: key.what}
	for _, name := range sortedKeys(definitions) {
		definition, fallback, required := read(definitions[name])
		if key.what != "input" {
			c.needType(definition, key.what)
		}
		schema := c.definitionSchema(definition)
		s.properties = append(s.properties, model.Property{Name: name, Schema: schema, Value: c.value(fallback, schema), Required: required, At: c.position(definition)})
		s.defaults, s.required = append(s.defaults, fallback), append(s.required, required)
	}
	c.shapes[key] = s
	return s
}

func (c *compiler) propertyShape(owner any, definitions tosca.PropertyDefinitions) *shape {
	return shapeOf(c, shapeKey{owner, "property"}, definitions, func(d *tosca.PropertyDefinition) (*tosca.AttributeDefinition, *tosca.Value, bool) {
		return d.AttributeDefinition, d.Default, d.IsRequired()
	})
}

func (c *compiler) attributeShape(owner any, definitions tosca.AttributeDefinitions) *shape {
	return shapeOf(c, shapeKey{owner, "attribute"}, definitions, func(d *tosca.AttributeDefinition) (*tosca.AttributeDefinition, *tosca.Value, bool) {
		return d, d.Default, false
	})
}

func (c *compiler) inputShape(owner any, definitions tosca.ParameterDefinitions) *shape {
	return shapeOf(c, shapeKey{owner, "input"}, definitions, func(d *tosca.ParameterDefinition) (*tosca.AttributeDefinition, *tosca.Value, bool) {
		return d.AttributeDefinition, cmp.Or(d.Value, d.Default), d.IsRequired()
	})
}

func (s *shape) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.properties, name, func(p model.Property, name string) int { return cmp.Compare(p.Name, name) })
}

func (s *shape) names() []string {
	names := make([]string, len(s.properties))
	for i, property := range s.properties {
		names[i] = property.Name
	}
	return names
}

// owner is the entity whose values are being assigned, as messages name it.
type owner struct {
	what, name string
	at         problem.Position
	// partial says that its type is not wholly known, so that a name which is missing proves nothing.
	partial bool
}

func (o owner) String() string { return fmt.Sprintf("the %s %q", o.what, o.name) }

// assign lays values over a shape. Inputs need no declaration; properties and attributes do.
func (c *compiler) assign(s *shape, values tosca.Values, o owner) []model.Property {
	properties := s.properties
	if len(values) > 0 {
		c.spend(len(properties), o.at)
		properties = slices.Clone(properties)
	}
	var strays []string
	for _, name := range sortedKeys(values) {
		at := c.position(values[name])
		if i, declared := s.find(name); declared {
			properties[i].Value, properties[i].At = c.value(values[name], properties[i].Schema), at
		} else if s.what == "input" {
			properties = append(properties, model.Property{Name: name, Value: c.value(values[name], 0), At: at})
		} else if strays = append(strays, name); !o.partial {
			c.doubtful[name] = true
			c.fail(at, "%s has no %s named %q%s", o, s.what, name, c.strayHint(s, name))
		}
	}
	for i, declared := range s.properties {
		switch {
		case values[declared.Name] != nil:
		case s.defaults[i] != nil:
			c.usedDefaults[s.defaults[i]] = true
		case s.required[i] && !slices.ContainsFunc(strays, func(stray string) bool { return problem.DidYouMean(stray, []string{declared.Name}) != "" }):
			c.doubtful[declared.Name] = true
			c.fail(o.at, "%s needs a value for the required %s %q", o, s.what, declared.Name)
		}
	}
	return properties
}

// strayHint knows the flat shape of Turandot v0.5.0, whose capabilities had what is now under "spec".
func (c *compiler) strayHint(s *shape, name string) string {
	if i, ok := s.find("spec"); ok && s.properties[i].Schema != 0 {
		spec := c.template.Schema(s.properties[i].Schema)
		if fieldOf(spec, name) != nil && strings.HasPrefix(spec.Name, "cloud.puccini.") {
			example := "{ spec: { " + name + ": ... } }"
			if name == "template" {
				example = "{ spec: { template: { spec: { containers: ... } } } }"
			}
			return "; that is the flat shape of Turandot v0.5.0. Use the shape of a manifest: properties: " + example
		}
	}
	return c.suggest(name, s.names)
}

// lowerUnusedDefaults hands the evaluator the defaults that no entity takes, so that they are checked too.
func (c *compiler) lowerUnusedDefaults() {
	for _, definition := range c.withDefaults {
		if definition.DataType != nil && !c.usedDefaults[definition.Default] {
			schema := c.definitionSchema(definition)
			c.template.Defaults = append(c.template.Defaults, model.Property{
				Name: definition.Name, Schema: schema, Value: c.value(definition.Default, schema), At: c.position(definition),
			})
		}
	}
}
