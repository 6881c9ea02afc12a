package compile

import (
	"cmp"
	"maps"
	"slices"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// plainKey marks a data type whose values are written as in a manifest and checked by its converter.
const plainKey = "turandot.plain"

// collection identifies the schema of a list or a map whose definition adds only the schemas of its entries.
type collection struct {
	dataType   *tosca.DataType
	key, entry model.SchemaID
}

// definitionSchema gives the schema of a property, an attribute or a parameter.
func (c *compiler) definitionSchema(d *tosca.AttributeDefinition) model.SchemaID {
	return c.schema(d, d.DataType)
}

func (c *compiler) entrySchema(s *tosca.Schema) model.SchemaID {
	if s == nil {
		return 0
	}
	return c.schema(s, s.DataType)
}

// schema gives what a definition adds to its data type. Types may contain themselves, so a schema is in the table
// before it is filled, and the defaults of fields wait until the outermost call has filled all.
func (c *compiler) schema(definition tosca.DataDefinition, dataType *tosca.DataType) model.SchemaID {
	if id, ok := c.schemas[definition]; ok {
		return id
	}
	c.filling++
	defer c.doneFilling()

	constraints, metadata := definition.GetConstraintClauses(), definition.GetTypeMetadata()
	key, entry := definition.GetKeySchema(), definition.GetEntrySchema()
	adds := len(constraints) > 0 || len(metadata) > 0
	if !adds && key == nil && entry == nil {
		return c.typeSchema(dataType)
	}
	shared := collection{dataType, c.entrySchema(key), c.entrySchema(entry)}
	if id, ok := c.schemas[shared]; ok && !adds {
		return id
	}
	schema := &model.Schema{Metadata: metadata}
	id := c.template.AddSchema(schema)
	if c.schemas[definition] = id; !adds {
		c.schemas[shared] = id
	}
	c.fill(schema, dataType)
	schema.Key, schema.Entry = cmp.Or(shared.key, schema.Key), cmp.Or(shared.entry, schema.Entry)
	schema.Converter = cmp.Or(metadata[parsing.MetadataConverter], schema.Converter)
	schema.Constraints = append(schema.Constraints, c.constraints(constraints, schema.Base)...)
	return id
}

func (c *compiler) doneFilling() {
	for c.filling == 1 && len(c.afterFilling) > 0 {
		next := c.afterFilling[0]
		c.afterFilling = c.afterFilling[1:]
		next()
	}
	c.filling--
}

func (c *compiler) typeSchema(dataType *tosca.DataType) model.SchemaID {
	if id, ok := c.schemas[dataType]; ok || dataType == nil {
		return id
	}
	c.filling++
	defer c.doneFilling()
	schema := &model.Schema{}
	id := c.template.AddSchema(schema)
	c.schemas[dataType] = id
	c.fill(schema, dataType)
	return id
}

// fill gives a schema all that its data type says.
func (c *compiler) fill(schema *model.Schema, dataType *tosca.DataType) {
	if dataType == nil {
		return
	}
	schema.Name = c.canonicalName(dataType)
	for at := dataType; at != nil; at = at.Parent {
		schema.Converter = cmp.Or(schema.Converter, at.Metadata[parsing.MetadataConverter])
		if len(at.Metadata) == 0 {
			continue
		}
		if inherited := parsing.GetDataTypeMetadata(at.Metadata); len(inherited) > 0 {
			maps.Copy(inherited, schema.TypeMetadata)
			schema.TypeMetadata = inherited
		}
	}
	if _, plain := schema.TypeMetadata[plainKey]; !plain {
		schema.Base, schema.Units = c.base(dataType)
	}
	schema.Constraints = c.constraints(dataType.ConstraintClauses, schema.Base)
	switch schema.Base {
	case model.BaseStruct:
		schema.Fields = c.structFields(dataType)
	case model.BaseList, model.BaseMap:
		schema.Key, schema.Entry = c.entrySchema(dataType.KeySchema), c.entrySchema(dataType.EntrySchema)
	default:
	}
}

func (c *compiler) base(dataType *tosca.DataType) (model.Base, *model.Units) {
	internal, primitive := dataType.GetInternalTypeName()
	switch {
	case !primitive && dataType.ParentName != nil && dataType.Parent == nil:
		return model.BaseAny, nil // Its parent is unknown, which has been reported.
	case !primitive:
		return model.BaseStruct, nil
	}
	if units := model.StandardUnits(string(internal)); units != nil {
		return model.BaseScalar, units
	}
	base, ok := map[string]model.Base{
		"ard.null": model.BaseNull, "ard.boolean": model.BaseBoolean, "ard.integer": model.BaseInteger, "ard.float": model.BaseFloat,
		"ard.string": model.BaseString, "ard.list": model.BaseList, "ard.map": model.BaseMap, "ard.timestamp": model.BaseTimestamp,
		"timestamp": model.BaseTimestamp, "version": model.BaseVersion, "range": model.BaseRange, "bytes": model.BaseBytes,
	}[string(internal)]
	if !ok {
		c.fail(c.position(dataType), "there is no %s named %q", parsing.MetadataType, internal)
	}
	return base, nil
}

// structFields returns a slice that all schemas of a type share, and that may still be being filled.
func (c *compiler) structFields(dataType *tosca.DataType) []model.Field {
	if fields, ok := c.fields[dataType]; ok {
		return fields
	}
	fields := make([]model.Field, len(dataType.PropertyDefinitions))
	c.fields[dataType] = fields
	for i, name := range sortedKeys(dataType.PropertyDefinitions) {
		definition := dataType.PropertyDefinitions[name]
		c.needType(definition.AttributeDefinition, "property")
		fields[i] = model.Field{
			Name: name, Schema: c.definitionSchema(definition.AttributeDefinition), Required: definition.IsRequired(), At: c.position(definition),
		}
		if definition.Default != nil {
			c.usedDefaults[definition.Default] = true
			c.afterFilling = append(c.afterFilling, func() { fields[i].Default = c.value(definition.Default, fields[i].Schema) })
		}
	}
	return fields
}

func (c *compiler) needType(definition *tosca.AttributeDefinition, what string) {
	if definition.DataTypeName != nil {
		return
	}
	if at := placeOf(definition); at.node.Kind == yamldoc.Null || at.node.Kind == yamldoc.Map && at.node.Get("type") == nil {
		c.fail(at.position(), `the %s %q needs the keyname "type"`, what, definition.Name)
	}
}

func (c *compiler) constraints(clauses tosca.ConstraintClauses, base model.Base) (calls []*model.Value) {
	for _, clause := range clauses {
		at := placeOf(clause)
		if call := c.constraint(at.file, at.node, base); call != nil {
			calls = append(calls, call)
		}
	}
	return calls
}

func standardConstraints() []string {
	return []string{
		"equal", "greater_than", "greater_or_equal", "less_than", "less_or_equal", "in_range", "valid_values",
		"length", "min_length", "max_length", "pattern", "schema", "_format",
	}
}

func (c *compiler) isConstraint(name string) bool {
	_, custom := c.template.Scriptlets[parsing.MetadataContraintPrefix+name]
	return custom || slices.Contains(standardConstraints(), name)
}

// constraint lowers a clause such as { in_range: [ 1, 5 ] }, or reports it and returns nil.
func (c *compiler) constraint(f *file, clause *yamldoc.Node, base model.Base) *model.Value {
	if len(clause.Entries) != 1 {
		c.fail(f.at(clause), `a constraint is a map with one key, as in "- min_length: 1"; give each a dash of its own`)
		return nil
	}
	name, operand := clause.Entries[0].Key.String(), clause.Entries[0].Value
	if !c.isConstraint(name) {
		c.fail(f.at(clause.Entries[0].Key), "there is no constraint named %q%s", name, c.suggest(name, standardConstraints))
		return nil
	}
	arguments := []*yamldoc.Node{operand}
	// The operand of "equal" is one value, even when that is a list.
	whole := name == "equal" && (base == model.BaseList || base == model.BaseRange || len(operand.Items) != 1)
	if operand.Kind == yamldoc.List && !whole {
		arguments = operand.Items
	}
	call := model.NewCall(name, f.at(clause.Entries[0].Key))
	for _, argument := range arguments {
		call.Items = append(call.Items, c.node(f, argument, 0))
	}
	return call
}
