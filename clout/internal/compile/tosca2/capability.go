package tosca2

import (
	"cmp"
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// capabilityDefinition is a capability of a node type, with the refinements made so far.
type capabilityDefinition struct {
	typ *definedType
	members
	description                      string
	metadata                         map[string]string
	validSources, validRelationships typeList
	// least and most are the occurrences of TOSCA 1.x.
	least, most int
}

func (d *capabilityDefinition) place(exact bool) *place {
	return &place{kind: capabilityKind, typ: d.typ, members: &d.members, exact: exact}
}

func (c *compiler) capabilityDefinitions(i item, inherited table[capabilityDefinition], s scope) table[capabilityDefinition] {
	if !i.present() {
		return inherited
	}
	all := inherited.clone()
	for key, body := range c.named(i, "the capability definitions") {
		all.put(key.Text, c.capabilityDefinition(key, body, inherited.get(key.Text), s))
	}
	return all
}

func (c *compiler) capabilityDefinition(key, body item, inherited *capabilityDefinition, s scope) *capabilityDefinition {
	const what = "a capability definition"
	d := &capabilityDefinition{most: model.Unbounded}
	if inherited != nil {
		*d = *inherited
	}
	typeName := body
	if !body.is(yamldoc.String) {
		if !c.keynames(body, what, "type", "properties", "attributes", "valid_source_node_types", "valid_relationship_types") {
			return d
		}
		if typeName = body.get("type"); inherited == nil {
			c.mandatory(key, body, "type", what)
		}
	}
	if t := c.refinedType(typeName, capabilityKind, d.typ); t != d.typ {
		d.members = rebaseMembers(t, d.typ, d.members)
		if d.typ == nil || slices.Equal(d.validSources, d.typ.validSources) {
			d.validSources = t.validSources
		}
		if d.typ == nil || slices.Equal(d.validRelationships, d.typ.validRelationships) {
			d.validRelationships = t.validRelationships
		}
		d.typ = t
	}
	d.description = cmp.Or(description(body), d.description)
	if own := metadata(body); own != nil {
		d.metadata = own
	}
	if d.typ == nil {
		return d
	}
	// The evaluator also lets SELF find the capability's own values, which a path check on the node would refuse.
	s.self = nil
	d.properties = c.refinements(body.get("properties"), d.typ, d.properties, propertyRole, s)
	d.attributes = c.refinements(body.get("attributes"), d.typ, d.attributes, attributeRole, s)
	if list := validSources(body); list.present() {
		d.validSources = c.narrow(list, "valid_source_node_types", d.typ.validSources, nodeKind)
	}
	if list := body.get("valid_relationship_types"); list.present() {
		d.validRelationships = c.narrow(list, "valid_relationship_types", d.typ.validRelationships, relationshipKind)
	}
	if occurrences := body.get("occurrences"); occurrences.present() && body.file.legacy {
		// A capability's default of [1, UNBOUNDED] demands no relationship, spelled out or not.
		if d.least, d.most = c.countRange(occurrences, "occurrences"); d.least == 1 && d.most == model.Unbounded {
			d.least = 0
		}
	}
	return d
}

// refinedType gives the filled type that an item names, which must derive from the inherited one. Without one it gives that.
func (c *compiler) refinedType(name item, k kind, inherited *definedType) *definedType {
	t := c.fill(c.typeNamed(name, k))
	if !t.is(inherited) && !name.file.legacy {
		c.fail(name, "the %s must be %q or derive from it, and %q does not", k, inherited.name, t.name)
	}
	return cmp.Or(t, inherited)
}

// rebaseMembers gives the members of a new type, with the refinements that were made of the old type's.
func rebaseMembers(newType, oldType *definedType, refined members) members {
	if oldType == nil {
		return newType.members
	}
	return members{
		properties: rebase(newType.properties, oldType.properties, refined.properties, mergeDefinition),
		attributes: rebase(newType.attributes, oldType.attributes, refined.attributes, mergeDefinition),
		interfaces: rebase(newType.interfaces, oldType.interfaces, refined.interfaces, mergeInterface),
	}
}

// assignCapabilities gives every capability of a node, with the values that the template assigns.
func (c *compiler) assignCapabilities(n *nodeTemplate, s scope) []*model.Capability {
	section := n.body.get("capabilities")
	for key, body := range c.named(section, "the capability assignments") {
		memberOf(c, n.typ, "capability", n.typ.capabilities, key)
		c.keynames(body, "a capability assignment", "properties", "attributes", "directives")
		if scopes := c.directives(body.get("directives"), "internal", "external"); len(scopes) > 0 && !slices.Contains(scopes, "internal") {
			c.warn(body.get("directives"), "these directives have no effect: only the nodes of this template can target a capability")
		}
	}
	var all []*model.Capability
	for name, d := range n.typ.capabilities.all() {
		if d.typ == nil {
			continue
		}
		key := n.key.renamed(name)
		if section.get(name).present() {
			key = section.key(name)
		}
		entity := c.entity(key, section.get(name), d.typ, d.members, !n.selected(), s)
		entity.Description = cmp.Or(entity.Description, d.description)
		if entity.Metadata == nil {
			entity.Metadata = d.metadata
		}
		all = append(all, &model.Capability{
			Entity: entity, MinRelationships: d.least, MaxRelationships: d.most,
			ValidSources: d.validSources.canonical(), ValidRelationships: d.validRelationships.canonical(),
		})
	}
	return all
}

func (c *compiler) directives(i item, allowed ...string) []string {
	var directives []string
	for _, entry := range c.names(i, "directives") {
		if !slices.Contains(allowed, entry.Text) {
			c.fail(entry, "there is no directive %q here, only %s", shorten(entry.Text), strings.Join(allowed, ", "))
		}
		directives = append(directives, entry.Text)
	}
	return directives
}
