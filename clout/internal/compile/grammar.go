package compile

import (
	"maps"
	"strings"

	"github.com/tliron/go-ard"
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// read runs one of a file's readers on a node.
func (c *compiler) read(f *file, reader, name string, node *yamldoc.Node) parsing.EntityPtr {
	context := c.context(f, name, node)
	context.Data, context.ScriptletNamespace = c.data(f, node), parsing.NewScriptletNamespace()
	return f.grammar.Readers[reader](context)
}

// context is what Puccini keeps with the entity that a node declares.
func (c *compiler) context(f *file, name string, node *yamldoc.Node) *parsing.Context {
	return &parsing.Context{
		Name:      name,
		Locator:   &place{compiler: c, file: f, node: node},
		Hierarchy: c.hierarchy,
		Problems:  c.reports.sink,
		Grammar:   f.grammar,
	}
}

// data gives a node in the form that Puccini's readers take. They may change it, so each alias gets a copy.
func (c *compiler) data(f *file, node *yamldoc.Node) ard.Value {
	switch node.Kind {
	case yamldoc.List:
		c.spend(len(node.Items), f.at(node))
		list := make(ard.List, len(node.Items))
		for i, item := range node.Items {
			list[i] = c.data(f, item)
		}
		return list
	case yamldoc.Map:
		c.spend(len(node.Entries), f.at(node))
		values := make(ard.Map, len(node.Entries))
		for _, entry := range node.Entries {
			values[entry.Key.String()] = c.data(f, entry.Value)
		}
		return values
	case yamldoc.Int:
		if value, ok := node.Int64(); ok {
			return value
		}
		return node.Float64()
	default:
		return node.Value()
	}
}

// grammar gives this compile's own edition of a grammar, with Puccini's faults mended and every reader wrapped.
func (c *compiler) grammar(stock *parsing.Grammar) *parsing.Grammar {
	if own := c.grammars[stock]; own != nil {
		return own
	}
	readers := maps.Clone(stock.Readers)
	// Values are lowered from their YAML nodes, which keep their spelling, once their types are known.
	readers["Value"] = func(context *parsing.Context) parsing.EntityPtr { return newValue(context) }
	readers["AttributeValue"] = readAttributeValue
	readers["ConstraintClause"] = func(context *parsing.Context) parsing.EntityPtr { return tosca.NewConstraintClause(context) }
	readers["PropertyFilter"] = func(context *parsing.Context) parsing.EntityPtr { return tosca.NewPropertyFilter(context) }
	readers["PropertyMapping"] = func(context *parsing.Context) parsing.EntityPtr { return tosca.NewPropertyMapping(context) }
	readers["AttributeMapping"] = func(context *parsing.Context) parsing.EntityPtr { return tosca.NewAttributeMapping(context) }
	readers["Metadata"] = c.readMetadata
	readers["AttributeDefinition"] = tosca.ReadAttributeDefinition // This one allows metadata.
	readers["ParameterDefinition"] = readParameter
	readers["Import"] = withNamedImports(readers["Import"])
	readers["NodeTemplate"] = c.withCopy(readers["NodeTemplate"])
	readers["RelationshipTemplate"] = c.withCopy(readers["RelationshipTemplate"])
	readers["TriggerDefinition"] = readTrigger
	readers["WorkflowDefinition"] = readWorkflow
	readers["ServiceTemplate"] = withListedPolicies(readers["ServiceTemplate"])
	for name, reader := range readers {
		readers[name] = c.wrap(name, reader)
	}
	own := &parsing.Grammar{Versions: stock.Versions, Readers: readers}
	c.grammars[stock] = own
	return own
}

// wrap gives a reader's entity its place, eases its input, and rewords its complaints.
func (c *compiler) wrap(name string, reader parsing.Reader) parsing.Reader {
	raw := strings.HasSuffix(name, "Value") || strings.HasSuffix(name, "Mapping") || strings.HasSuffix(name, "Clause") ||
		name == "Metadata" || name == "PropertyFilter"
	return func(context *parsing.Context) parsing.EntityPtr {
		at := context.Locator.(*place).follow(context.Path)
		context.Locator, c.reading = &at, at.position()
		if !raw {
			ease(context, at.node)
		}
		mark := c.reports.mark()
		entity := reader(context)
		c.reword(mark, entity, context)
		context.Data = nil
		return entity
	}
}

// ease takes an empty entity or section for an absent one, and a number or a date for text where only text can be meant.
func ease(context *parsing.Context, node *yamldoc.Node) {
	if node.Kind == yamldoc.Null {
		context.Data = ard.Map{}
	}
	data, ok := context.Data.(ard.Map)
	if !ok {
		return
	}
	for _, entry := range node.Entries {
		switch key := entry.Key.Text; {
		case entry.Value.Kind == yamldoc.Null && mayBeEmpty(key):
			delete(data, key)
		case entry.Value.Scalar() && entry.Value.Kind != yamldoc.Null && isText(key):
			data[key] = entry.Value.Text
		}
	}
}

func mayBeEmpty(keyname string) bool {
	switch keyname {
	case "description", "metadata", "imports", "repositories", "topology_template", "inputs", "outputs", "properties",
		"attributes", "capabilities", "requirements", "interfaces", "artifacts", "operations", "notifications", "constraints",
		"node_templates", "relationship_templates", "groups", "policies", "workflows", "directives", "members", "targets", "triggers":
		return true
	}
	return strings.HasSuffix(keyname, "_types")
}

func isText(keyname string) bool {
	return keyname == "description" || keyname == "artifact_version" || keyname == "checksum" || keyname == "node" || keyname == "copy"
}

func newValue(context *parsing.Context) *tosca.Value {
	return &tosca.Value{Entity: tosca.NewEntity(context), Name: context.Name}
}

// readAttributeValue unwraps the long form, { description: ..., value: ... }.
func readAttributeValue(context *parsing.Context) parsing.EntityPtr {
	at := context.Locator.(*place)
	if len(at.node.Entries) == 2 && at.node.Get("description") != nil && at.node.Get("value") != nil {
		at.node = at.node.Get("value")
	}
	return newValue(context)
}

// readParameter also takes a bare value in place of a definition, except as an input of the template, where
// "name: string" is surely a mistake.
func readParameter(context *parsing.Context) parsing.EntityPtr {
	node := context.Locator.(*place).node
	bare := node.Kind != yamldoc.Map && node.Kind != yamldoc.Null || len(node.Entries) == 1 && isStandardFunction(node.Entries[0].Key.Text)
	if templateInput := len(context.Path) == 3 && context.Path[1].Value == "inputs"; !bare || templateInput {
		return tosca.ReadParameterDefinition(context)
	}
	definition := tosca.NewParameterDefinition(context)
	definition.Value = newValue(context)
	return definition
}

// withNamedImports accepts the form of TOSCA 1.0, in which each import has a name: "- types: types.yaml".
func withNamedImports(reader parsing.Reader) parsing.Reader {
	return func(context *parsing.Context) parsing.EntityPtr {
		at := context.Locator.(*place)
		if data, ok := context.Data.(ard.Map); ok && len(data) == 1 && len(at.node.Entries) == 1 {
			switch entry := at.node.Entries[0]; entry.Key.Text {
			case "file", "repository", "namespace_prefix", "namespace_uri":
			default:
				context.Data, at.node = data[entry.Key.String()], entry.Value
			}
		}
		return reader(context)
	}
}

// withListedPolicies leaves it to declareAll to find two policies of one name, which takes Puccini quadratic time.
func withListedPolicies(reader parsing.Reader) parsing.Reader {
	return func(context *parsing.Context) parsing.EntityPtr {
		context.SetReadTag("Policies", "policies,{}Policy")
		return reader(context)
	}
}

// readTrigger reads the triggers of every version with the reader of 1.3. Puccini's for 1.1 and 1.2 panics in a policy,
// and so does any on the keyname "evaluations".
func readTrigger(context *parsing.Context) parsing.EntityPtr {
	if data, ok := context.Data.(ard.Map); ok {
		if event, ok := data["event_type"]; ok {
			if long, ok := event.(ard.Map); ok {
				event = long["type"]
			}
			data["event"] = event
			delete(data, "event_type")
		}
		if action, ok := data["action"]; ok && !ard.IsList(action) {
			data["action"] = ard.List{}
		}
		if condition, ok := data["condition"].(ard.Map); ok {
			delete(condition, "evaluations")
		}
	}
	return tosca.ReadTriggerDefinition(context)
}

// readWorkflow takes preconditions as the list that the specification has, as well as Puccini's map.
func readWorkflow(context *parsing.Context) parsing.EntityPtr {
	if data, ok := context.Data.(ard.Map); ok && ard.IsList(data["preconditions"]) {
		context.SetReadTag("PreconditionDefinitions", "preconditions,[]WorkflowPreconditionDefinition")
	}
	return tosca.ReadWorkflowDefinition(context)
}
