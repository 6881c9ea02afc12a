package tosca2

import (
	"cmp"
	"fmt"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// assignment says how a template's section of values is read.
type assignment struct {
	role role
	// owner names the type in messages, and key is where a missing value is reported.
	owner *definedType
	key   item
	// defined are the definitions, and reflected the properties that may be assigned as attributes.
	defined, reflected table[definition]
	// complete demands the required values, and open allows names that are not defined.
	complete, open bool
}

// assign gives all that is defined, with the values that the section assigns.
func (c *compiler) assign(section item, a assignment, s scope) []model.Property {
	c.Host.Spend(4*(len(a.defined.names)+1), section.at())
	var all []model.Property
	for name, d := range a.defined.all() {
		all = append(all, c.property(name, d))
	}
	for key, value := range c.named(section, "the "+a.role.String()+" assignments") {
		key = key.unescaped()
		what := fmt.Sprintf("the %s %q", a.role, key.Text)
		d := cmp.Or(a.defined.get(key.Text), a.reflected.get(key.Text))
		switch {
		case d == nil && (a.open || a.owner == nil || a.owner.broken):
			d = &definition{}
		case d == nil:
			c.fail(key, "the %s %q has no %s %q%s", a.owner.kind, a.owner.name, a.role, key.Text, a.defined.hint(key.Text))
			continue
		case d.fixed:
			c.fail(key, "%s has a fixed value at %s, so it cannot be assigned", what, d.at)
		}
		if a.role == attributeRole {
			value = c.withoutDescription(value, d)
		}
		if !value.present() {
			continue
		}
		assigned := c.property(key.Text, d)
		assigned.Value, assigned.At = c.typed(value, d.schema, what, s), key.at()
		if declared := model.Find(all, key.Text); declared != nil {
			*declared = assigned
		} else {
			all = append(all, assigned)
		}
	}
	if a.complete && (!section.present() || section.is(yamldoc.Map)) {
		for n, name := range a.defined.names {
			if a.defined.get(name).required && all[n].Value == nil {
				c.fail(a.key, "%q needs a value for the %s %q, which its type %q requires", a.key.Text, a.role, name, a.owner.name)
			}
		}
	}
	return all
}

func (c *compiler) property(name string, d *definition) model.Property {
	return model.Property{Name: name, Schema: c.schemaID(d.schema), Value: d.value, Required: d.required, At: d.at}
}

// withoutDescription reads the extended attribute assignment of TOSCA 1.3, where it cannot be taken for a value.
func (c *compiler) withoutDescription(value item, d *definition) item {
	base := d.schema.base()
	if base == model.BaseAny || base == model.BaseMap || base == model.BaseStruct || !value.get("description").present() {
		return value
	}
	c.keynames(value, "an attribute assignment", "value")
	c.warn(value, "an attribute assignment has no keynames in TOSCA 2.0; write the value alone")
	return value.get("value")
}

// entity gives what all templates have in common. One whose values come from elsewhere is not complete.
func (c *compiler) entity(key, body item, t *definedType, m members, complete bool, s scope) model.Entity {
	properties := assignment{role: propertyRole, owner: t, key: key, defined: m.properties, complete: complete}
	attributes := assignment{role: attributeRole, owner: t, defined: m.attributes, reflected: m.properties}
	return model.Entity{
		Name: key.Text, Description: description(body), Type: c.typeID(t), Metadata: metadata(body), At: key.at(),
		Properties: c.assign(body.get("properties"), properties, s),
		Attributes: c.assign(body.get("attributes"), attributes, s),
		Interfaces: c.assignInterfaces(key, body.get("interfaces"), t, m.interfaces, s),
	}
}
