package cloutdoc

import (
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/evaluate"
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

const (
	functionPrefix   = "tosca.function."
	constraintPrefix = "tosca.constraint."
	// guardPrefix names a converter that lets null pass, as Puccini would hand it a value that is not known yet.
	guardPrefix = "calaf.known."
)

// note keeps what is to be told about an evaluated value, and says whether its data may be written.
func (w *writer) note(v evaluate.Value) bool {
	if v.Secret && w.run.Hides() {
		return false
	}
	v.Waits, v.Reads = nil, nil
	w.all.Absorb(v)
	return true
}

// data writes an evaluated value as plain data.
func (w *writer) data(v evaluate.Value) {
	if w.note(v) {
		put(w, evaluate.Export(v.Data))
	} else {
		w.scalar(nil)
	}
}

// settled writes a value that has no expression, as one from the Environment has none.
func (w *writer) settled(v evaluate.Value, id model.SchemaID, secret bool) {
	if w.Coerce {
		w.data(v)
		return
	}
	w.open(false)
	w.key("$primitive")
	w.data(v)
	w.section("$meta")
	w.describe(w.model.Schema(id))
	if secret {
		w.key("secret")
		w.scalar(true)
	}
	w.close()
	w.close()
}

// value writes an expression, or what it evaluates to.
func (w *writer) value(e *evaluate.Entity, expression *model.Value, id model.SchemaID, evaluated func() evaluate.Value) {
	switch {
	case expression == nil || expression.Kind == model.Null:
		w.settled(evaluate.Value{}, id, false)
	case w.Coerce:
		w.data(evaluated())
	default:
		w.open(false)
		w.expression(e, expression, id)
		if id != 0 {
			w.key("$meta")
			w.meta(e, id, []*model.Value{expression})
		}
		w.close()
	}
}

func (w *writer) inputs() {
	w.section("inputs")
	for _, input := range w.model.Inputs {
		w.key(input.Name)
		expression, secret := w.run.Given(input.Name)
		if secret && w.run.Hides() {
			w.settled(evaluate.Value{}, input.Schema, true)
			continue
		}
		w.all.Secret = w.all.Secret || secret
		if expression == nil {
			expression = input.Default
		}
		w.value(nil, expression, input.Schema, func() evaluate.Value { return w.run.Input(input) })
	}
	w.close()
}

func (w *writer) outputs() {
	w.section("outputs")
	for i := range w.model.Outputs {
		output := &w.model.Outputs[i]
		w.key(output.Name)
		if w.run.Overrides(output) {
			w.settled(w.run.Output(output), output.Schema, false)
		} else {
			w.value(nil, output.Value, output.Schema, func() evaluate.Value { return w.run.Output(output) })
		}
	}
	w.close()
}

func (w *writer) properties(name string, e *evaluate.Entity, properties []model.Property) {
	w.section(name)
	for i := range properties {
		if p := &properties[i]; p.Value != nil {
			w.key(p.Name)
			w.value(e, p.Value, p.Schema, func() evaluate.Value { return w.run.Property(e, p) })
		}
	}
	w.close()
}

func (w *writer) attributes(e *evaluate.Entity) {
	w.section("attributes")
	for i := range e.Model.Attributes {
		p := &e.Model.Attributes[i]
		w.key(p.Name)
		if v, ok := w.run.Current(e, p); ok {
			w.settled(v, p.Schema, false)
		} else {
			w.value(e, p.Value, p.Schema, func() evaluate.Value { return w.run.Property(e, p) })
		}
	}
	w.close()
}

// notation writes an expression in a map of its own.
func (w *writer) notation(e *evaluate.Entity, expression *model.Value, id model.SchemaID) {
	w.open(false)
	w.expression(e, expression, id)
	w.close()
}

// expression writes the key that holds an expression: $primitive, $list, $map or $functionCall.
func (w *writer) expression(e *evaluate.Entity, expression *model.Value, id model.SchemaID) {
	schema := w.model.Schema(id)
	switch {
	case expression.Kind == model.Call:
		w.functionCall(e, expression)
	case expression.Kind < model.List || schema != nil && schema.Base == model.BaseRange && !evaluate.HasCall(expression):
		w.key("$primitive")
		put(w, evaluate.Export(w.run.Constant(expression, id)))
	case expression.Kind == model.List:
		w.key("$list")
		w.open(true)
		for _, item := range expression.Items {
			w.notation(e, item, evaluate.PartSchema(schema, ""))
		}
		w.close()
	default:
		w.key("$map")
		w.open(true)
		for k, item := range entries(expression, schema) {
			w.open(false)
			w.key("$key")
			w.notation(e, k, 0)
			w.expression(e, item, evaluate.PartSchema(schema, k.Text))
			w.close()
		}
		w.close()
	}
}

// entries yields the keys and values of a map. A struct's come with its defaults, and without its nulls.
func entries(expression *model.Value, schema *model.Schema) func(yield func(k, v *model.Value) bool) {
	return func(yield func(k, v *model.Value) bool) {
		isStruct := schema != nil && schema.Base == model.BaseStruct
		for i, item := range expression.Items {
			if (!isStruct || item.Kind != model.Null) && !yield(expression.Keys[i], item) {
				return
			}
		}
		for i := 0; isStruct && i < len(schema.Fields); i++ {
			field := &schema.Fields[i]
			if field.Default == nil || field.Default.Kind == model.Null {
				continue
			}
			if given := expression.Entry(field.Name); (given == nil || given.Kind == model.Null) && !yield(model.NewString(field.Name, field.At), field.Default) {
				return
			}
		}
	}
}

func (w *writer) functionCall(e *evaluate.Entity, call *model.Value) {
	// Other programs have no functions of TOSCA 2.0, so they get the results.
	if w.model.TOSCA2() && !w.Inert {
		if v := w.run.Expression(e, call, 0); v.Known() && w.note(v) {
			w.key("$primitive")
			put(w, evaluate.Export(v.Data))
			return
		}
	}
	w.call(functionPrefix+call.Text, call.At, func() {
		for _, argument := range call.Items {
			w.notation(e, argument, 0)
		}
	})
}

func (w *writer) call(name string, at model.Position, arguments func()) {
	w.called[name] = true
	w.section("$functionCall")
	w.field("name", name)
	w.key("arguments")
	w.open(true)
	arguments()
	w.close()
	if at.Line > 0 {
		w.field("url", at.File)
		w.number("row", at.Line)
		w.number("column", at.Column)
	}
	w.close()
}

// describe writes the part of a value's $meta that has no effect on its evaluation.
func (w *writer) describe(schema *model.Schema) {
	if schema == nil {
		return
	}
	w.field("type", schema.Name)
	w.valueMetadata("metadata", schema.Metadata)
	w.valueMetadata("typeMetadata", schema.TypeMetadata)
}

func (w *writer) valueMetadata(name string, metadata map[string]string) {
	if len(metadata) == 0 {
		return
	}
	bare := make(map[string]string, len(metadata))
	for k, value := range metadata {
		bare[strings.TrimPrefix(k, "puccini.data-type:")] = value
	}
	w.labels(name, bare)
}

// meta describes a schema as far as some expressions reach into it. That keeps it small, and finite for a recursive type.
func (w *writer) meta(e *evaluate.Entity, id model.SchemaID, expressions []*model.Value) {
	w.open(false)
	defer w.close()
	schema := w.model.Schema(id)
	if schema == nil {
		return
	}
	w.describe(schema)
	w.validators(e, id, schema)
	if schema.Converter != "" {
		w.section("converter")
		name := schema.Converter
		if slices.ContainsFunc(expressions, func(v *model.Value) bool { return v.Kind == model.Call || v.Kind == model.Null }) {
			name = guardPrefix + name
		}
		w.call(name, model.Position{}, func() {})
		w.close()
	}
	var names []string
	var keys []*model.Value
	parts := map[string][]*model.Value{}
	for _, expression := range expressions {
		switch {
		case expression.Kind == model.Map && schema.Base == model.BaseStruct:
			for k, item := range entries(expression, schema) {
				if parts[k.Text] == nil {
					names = append(names, k.Text)
				}
				parts[k.Text] = append(parts[k.Text], item)
			}
		case expression.Kind == model.Map || expression.Kind == model.List:
			keys, parts[""] = append(keys, expression.Keys...), append(parts[""], expression.Items...)
		}
	}
	switch {
	case len(parts) == 0:
	case schema.Base == model.BaseList:
		w.key("element")
		w.meta(e, schema.Entry, parts[""])
	case schema.Base == model.BaseMap:
		w.key("key")
		w.meta(e, schema.Key, keys)
		w.key("value")
		w.meta(e, schema.Entry, parts[""])
	case schema.Base == model.BaseStruct && !slices.ContainsFunc(expressions, hasComputedKey):
		w.section("fields")
		for _, name := range names {
			w.key(name)
			w.meta(e, evaluate.PartSchema(schema, name), parts[name])
		}
		w.close()
	}
}

func hasComputedKey(expression *model.Value) bool {
	return slices.ContainsFunc(expression.Keys, func(k *model.Value) bool { return k.Kind != model.String })
}

func (w *writer) validators(e *evaluate.Entity, id model.SchemaID, schema *model.Schema) {
	if len(schema.Constraints) == 0 {
		return
	}
	w.key("validators")
	w.open(true)
	for _, c := range schema.Constraints {
		var argumentSchema model.SchemaID
		if evaluate.Compares(c.Text) {
			argumentSchema = id
		}
		w.open(false)
		w.call(constraintPrefix+c.Text, c.At, func() {
			for _, argument := range c.Items {
				w.notation(e, argument, argumentSchema)
			}
		})
		w.close()
	}
	w.close()
}
