package tosca2

import (
	"cmp"
	"iter"
	"slices"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// interfaceDefinition is an interface type's content, or an interface of a node or a relationship type.
type interfaceDefinition struct {
	typ                       *definedType
	description               string
	inputs                    table[definition]
	operations, notifications table[operation]
	at                        model.Position
}

// operation is the definition of an operation or a notification.
type operation struct {
	description, implementation string
	dependencies                []string
	inputs, outputs             table[definition]
	at                          model.Position
}

func (c *compiler) interfaceType(t *definedType, inherited *interfaceDefinition) *interfaceDefinition {
	d := &interfaceDefinition{}
	if inherited != nil {
		*d = *inherited
	}
	d.typ, d.description = t, ""
	for key, value := range c.named(t.body.get("inputs"), "the parameter definitions") {
		if value.is(yamldoc.String) && d.inputs.get(key.Text) == nil && (key.Text == "description" || key.Text == "type") {
			c.warn(key, "%q looks like a keyname that has lost its input, but is read as an input with a fixed value", key.Text)
		}
	}
	c.refineInterface(d, t.body, scope{inType: true, noPaths: true})
	return d
}

// interfaceDefinitions reads the interfaces of a type. A relationship definition is closed: it may only refine them.
func (c *compiler) interfaceDefinitions(i item, inherited table[interfaceDefinition], closed bool, s scope) table[interfaceDefinition] {
	if !i.present() {
		return inherited
	}
	const what = "an interface definition"
	s.selfOnly = true
	all := inherited.clone()
	for key, body := range c.named(i, "the interface definitions") {
		d := &interfaceDefinition{}
		if refined := inherited.get(key.Text); refined != nil {
			*d = *refined
		} else if closed && !i.file.legacy {
			c.fail(key, "the relationship type has no interface %q to refine%s", key.Text, inherited.hint(key.Text))
			continue
		} else if body.is(yamldoc.Map) {
			c.mandatory(key, body, "type", what)
		}
		if !i.file.legacy {
			c.keynames(body, what, "type", "inputs", "operations", "notifications")
		}
		if t := c.refinedType(body.get("type"), interfaceKind, d.typ); t != d.typ {
			d = mergeInterface(t.contract, d)
		}
		d.description, d.at = cmp.Or(description(body), d.description), key.at()
		c.refineInterface(d, body, s)
		all.put(key.Text, d)
	}
	return all
}

// mergeInterface lays an interface's refinements over what a derived type has come to give.
func mergeInterface(fromType, refinement *interfaceDefinition) *interfaceDefinition {
	merged, old := *fromType, &interfaceDefinition{}
	if refinement.typ != nil {
		old = refinement.typ.contract
	}
	merged.description = cmp.Or(refinement.description, merged.description)
	merged.inputs = rebase(fromType.inputs, old.inputs, refinement.inputs, mergeDefinition)
	merged.operations = rebase(fromType.operations, old.operations, refinement.operations, mergeOperation)
	merged.notifications = rebase(fromType.notifications, old.notifications, refinement.notifications, mergeOperation)
	return &merged
}

func mergeOperation(fromType, refinement *operation) *operation {
	merged := *refinement
	merged.inputs = rebase(fromType.inputs, table[definition]{}, refinement.inputs, mergeDefinition)
	merged.outputs = rebase(fromType.outputs, table[definition]{}, refinement.outputs, mergeDefinition)
	return &merged
}

// refineInterface reads inputs, operations and notifications. Only an interface type, whose scope has no paths, may add operations.
func (c *compiler) refineInterface(d *interfaceDefinition, body item, s scope) {
	d.inputs = c.definitions(body.get("inputs"), d.inputs, outgoingRole, s)
	refine := func(word string, inherited table[operation]) table[operation] {
		all := inherited.clone()
		for key, value := range c.operationsIn(body, word) {
			if inherited.get(key.Text) != nil || s.noPaths || key.file.legacy {
				all.put(key.Text, c.operation(key, value, word, inherited.get(key.Text), s))
			} else if d.typ != nil && !d.typ.broken {
				c.fail(key, "the interface type %q has no %s %q, and only an interface type may add one%s",
					d.typ.name, word, key.Text, inherited.hint(key.Text))
			}
		}
		return all
	}
	d.operations, d.notifications = refine("operation", d.operations), refine("notification", d.notifications)
}

// operationsIn yields an interface's operations or notifications. Before TOSCA 1.3, operations stood among the keynames.
func (c *compiler) operationsIn(body item, word string) iter.Seq2[item, item] {
	if !body.file.legacy || word != "operation" || body.get("operations").present() {
		return c.named(body.get(word+"s"), word+"s")
	}
	keynames := append(interfaceKind.keynames(), "type", "description", "metadata")
	return func(yield func(item, item) bool) {
		for key, value := range c.named(body, "an interface") {
			if !slices.Contains(keynames, key.Text) && !yield(key, value) {
				return
			}
		}
	}
}

// operationBody checks an operation's keynames and gives its implementation, which may be all that it has.
func (c *compiler) operationBody(body item, word string) item {
	if body.is(yamldoc.String) {
		return body
	}
	if !body.is(yamldoc.Null) {
		c.keynames(body, article(word), "implementation", "inputs", "outputs")
	}
	return body.get("implementation")
}

func (c *compiler) operation(key, body item, word string, inherited *operation, s scope) *operation {
	o := &operation{}
	if inherited != nil {
		*o = *inherited
	}
	o.description = cmp.Or(description(body), o.description)
	if implementation := c.operationBody(body, word); implementation.present() && s.noPaths && !key.file.legacy {
		c.fail(implementation, "%s of an interface type cannot have an implementation; give it one in a node or relationship type", article(word))
	} else if implementation.present() {
		var primary item
		if primary, o.dependencies = c.implementation(implementation, s); primary.present() {
			o.implementation, o.at = primary.Text, primary.at()
		}
	}
	o.inputs = c.definitions(body.get("inputs"), o.inputs, outgoingRole, s)
	o.outputs = c.definitions(body.get("outputs"), o.outputs, incomingRole, s)
	return o
}

// implementation reads an implementation definition. It gives the name or file of each artifact.
func (c *compiler) implementation(i item, s scope) (primary item, dependencies []string) {
	artifact := func(i item) item {
		if !i.is(yamldoc.Map) {
			if c.name(i, "an implementation's artifact") == "" {
				return item{file: i.file}
			}
			return i
		}
		if c.artifact(i, i, s).File == "" {
			return item{file: i.file}
		}
		return i.get("file")
	}
	if !i.is(yamldoc.Map) {
		return artifact(i), nil
	}
	c.keynames(i, "an implementation", "primary", "dependencies", "timeout")
	if timeout := i.get("timeout"); timeout.present() {
		c.bound(timeout, "timeout")
	}
	for _, entry := range c.list(i.get("dependencies"), "dependencies") {
		if dependency := artifact(entry); dependency.present() {
			dependencies = append(dependencies, dependency.Text)
		}
	}
	return artifact(i.get("primary")), dependencies
}

// assignInterfaces gives every interface that is defined, with what the template assigns.
func (c *compiler) assignInterfaces(ownerKey, section item, owner *definedType, defined table[interfaceDefinition], s scope) []*model.Interface {
	for key, body := range c.named(section, "the interface assignments") {
		memberOf(c, owner, "interface", defined, key)
		c.keynames(body, "an interface assignment", "inputs", "operations", "notifications")
	}
	var all []*model.Interface
	for name, d := range defined.all() {
		body, key := section.get(name), ownerKey.renamed(name)
		if body.present() {
			key = section.key(name)
		}
		// The inputs of any other interface may still come with the call of an operation.
		inputs := assignment{role: outgoingRole, owner: d.typ, key: key, defined: d.inputs, open: true, complete: isExecution(d.typ)}
		all = append(all, &model.Interface{
			Name: name, Description: cmp.Or(description(body), d.description), Type: c.typeID(d.typ), At: key.at(),
			Inputs:        c.assign(body.get("inputs"), inputs, s),
			Operations:    c.assignOperations(body, "operation", d, d.operations, s),
			Notifications: c.assignOperations(body, "notification", d, d.notifications, s),
		})
	}
	return all
}

// isExecution says whether an interface type is one that the operator runs, with the inputs that the template gives it.
func isExecution(t *definedType) bool {
	return t != nil && (t.canonical == "cloud.puccini.turandot.orchestration::Execution" || isExecution(t.parent))
}

func (c *compiler) assignOperations(owner item, word string, d *interfaceDefinition, defined table[operation], s scope) []*model.Operation {
	section := owner.get(word + "s")
	for key := range c.named(section, word+"s") {
		memberOf(c, d.typ, word, defined, key)
	}
	var all []*model.Operation
	for name, o := range defined.all() {
		body := section.get(name)
		assigned := &model.Operation{
			Name: name, Description: cmp.Or(description(body), o.description),
			Implementation: o.implementation, Dependencies: o.dependencies, At: o.at,
			Inputs:  c.assign(body.get("inputs"), assignment{role: outgoingRole, defined: o.inputs, reflected: d.inputs, open: true}, s),
			Outputs: c.assignOutputs(body.get("outputs"), o.outputs, s),
		}
		if primary, dependencies := c.implementation(c.operationBody(body, word), s); primary.present() {
			assigned.Implementation, assigned.Dependencies, assigned.At = primary.Text, dependencies, primary.at()
		}
		all = append(all, assigned)
	}
	return all
}

// assignOutputs gives the outputs that are mapped to attributes.
func (c *compiler) assignOutputs(section item, defined table[definition], s scope) []model.Property {
	var all []model.Property
	for name, d := range defined.all() {
		if d.mapping != nil {
			all = append(all, model.Property{Name: name, Value: d.mapping, At: d.at})
		}
	}
	for key, path := range c.named(section, "outputs") {
		d := cmp.Or(defined.get(key.Text), &definition{})
		if d.mapping != nil {
			c.fail(key, "the output %q is mapped at %s, so it cannot be mapped again", key.Text, d.at)
		}
		all = append(all, model.Property{Name: key.Text, Value: c.attributeMapping(path, d.schema, s), At: key.at()})
	}
	return all
}
