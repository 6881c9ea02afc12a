package compile

import (
	"cmp"
	"slices"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

func standardFunctions() []string {
	return []string{
		"concat", "join", "token", "get_input", "get_property", "get_attribute", "get_operation_output", "get_nodes_of_type", "get_artifact",
	}
}

func isStandardFunction(name string) bool { return slices.Contains(standardFunctions(), name) }

// value lowers an assignment or a default. Nil stays nil.
func (c *compiler) value(v *tosca.Value, schema model.SchemaID) *model.Value {
	if v == nil {
		return nil
	}
	at := placeOf(v)
	return c.node(at.file, at.node, schema)
}

// node lowers YAML to a value. The evaluator checks it; the schema is followed here only to tell calls from maps.
func (c *compiler) node(f *file, node *yamldoc.Node, id model.SchemaID) *model.Value {
	v := &model.Value{Text: node.Text, At: f.at(node)}
	c.spend(1, v.At)
	schema := c.template.Schema(id)
	if schema == nil {
		schema = &model.Schema{}
	}
	switch node.Kind {
	case yamldoc.Null:
		v.Text = ""
	case yamldoc.Bool:
		v.Kind, v.Bool = model.Bool, node.Bool()
	case yamldoc.Int:
		c.integer(v, node, schema.Base)
	case yamldoc.Float:
		v.Kind, v.Float = model.Float, node.Float64()
	case yamldoc.String:
		v.Kind = model.String
	case yamldoc.List:
		v.Kind, v.Items = model.List, make([]*model.Value, len(node.Items))
		for i, item := range node.Items {
			v.Items[i] = c.node(f, item, schema.Entry)
		}
	case yamldoc.Map:
		if c.isCall(f, node, schema) {
			return c.call(f, node.Entries[0])
		}
		v.Kind, v.Keys, v.Items = model.Map, make([]*model.Value, len(node.Entries)), make([]*model.Value, len(node.Entries))
		for i, entry := range node.Entries {
			member := schema.Entry
			if field := fieldOf(schema, entry.Key.Text); field != nil {
				member = field.Schema
			}
			v.Keys[i], v.Items[i] = c.node(f, entry.Key, schema.Key), c.node(f, entry.Value, member)
		}
	}
	return v
}

func (c *compiler) integer(v *model.Value, node *yamldoc.Node, base model.Base) {
	var fits bool
	if v.Int, fits = node.Int64(); fits {
		v.Kind = model.Int
		return
	}
	v.Kind, v.Int, v.Float = model.Float, 0, node.Float64()
	if base != model.BaseFloat {
		c.fail(v.At, "the integer %s does not fit in 64 bits; if it is text, put it in quotes", node.Text)
	}
}

// fieldOf finds a field of a struct. This front end keeps them sorted.
func fieldOf(schema *model.Schema, name string) *model.Field {
	at, found := slices.BinarySearchFunc(schema.Fields, name, func(field model.Field, name string) int { return cmp.Compare(field.Name, name) })
	if !found {
		return nil
	}
	return &schema.Fields[at]
}

// isCall tells a call from a map whose only key is a function's name, such as { token: abc } in a Secret.
func (c *compiler) isCall(f *file, node *yamldoc.Node, schema *model.Schema) bool {
	if len(node.Entries) != 1 {
		return false
	}
	key, operand := node.Entries[0].Key, node.Entries[0].Value
	hasKey := schema.Base == model.BaseMap || fieldOf(schema, key.Text) != nil
	if _, custom := c.template.Scriptlets[parsing.MetadataFunctionPrefix+key.Text]; custom {
		return true
	}
	switch {
	case !isStandardFunction(key.Text):
		if !hasKey && schema.Base != model.BaseAny && schema.Base != model.BaseStruct {
			if hint := c.suggest(key.Text, standardFunctions); hint != "" {
				c.fail(f.at(key), "there is no function named %q%s", key.Text, hint)
			}
		}
		return false
	case !hasKey && schema.Base != model.BaseAny:
		return true // A map cannot be meant, so let the evaluator say what is wrong with the call.
	case hasKey && (key.Text == "concat" || key.Text == "join" || key.Text == "token"):
		return false // These give a string, which cannot be meant.
	}
	return argumentsFit(key.Text, operand)
}

func argumentsFit(function string, operand *yamldoc.Node) bool {
	switch function {
	case "concat":
		return operand.Kind == yamldoc.List
	case "join":
		return len(operand.Items) > 0 && len(operand.Items) <= 2 && !operand.Items[0].Scalar()
	case "token":
		return len(operand.Items) == 3 && operand.Items[2].Kind != yamldoc.String
	case "get_input", "get_nodes_of_type":
		return operand.Kind == yamldoc.String || operand.Kind == yamldoc.List || len(operand.Entries) == 1 && isStandardFunction(operand.Entries[0].Key.Text)
	}
	return operand.Kind == yamldoc.List
}

func (c *compiler) call(f *file, entry yamldoc.Entry) *model.Value {
	call := model.NewCall(entry.Key.Text, f.at(entry.Key))
	arguments := []*yamldoc.Node{entry.Value}
	if entry.Value.Kind == yamldoc.List {
		arguments = entry.Value.Items
	}
	call.Items = make([]*model.Value, len(arguments))
	for i, argument := range arguments {
		call.Items[i] = c.node(f, argument, 0)
	}
	// Only this file knows what its prefixes and shorthands mean.
	if call.Text == "get_nodes_of_type" && len(arguments) == 1 && arguments[0].Kind == yamldoc.String {
		if nodeType := resolve[tosca.NodeType](c, place{compiler: c, file: f, node: arguments[0]}, arguments[0].Text); nodeType != nil {
			call.Items[0].Text = c.canonicalName(nodeType)
		} else if !isCanonical(arguments[0].Text) {
			c.unknown(f, f.at(arguments[0]), arguments[0].Text, kindOf[tosca.NodeType]())
		}
	}
	return call
}
