package evaluate

import (
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
)

// step names an entry's place, unless its key may be a secret.
func (v Value) step(at *place, step any) *place {
	if _, isKey := step.(string); isKey && v.Secret {
		return at.in(Redacted)
	}
	return at.in(step)
}

func (r *Run) list(expression *model.Value, schema *model.Schema, s scope, at *place) Value {
	var entry model.SchemaID
	if baseOf(schema) == model.BaseList {
		entry = schema.Entry
	}
	v := s.start()
	list := make([]any, 0, len(expression.Items))
	var items parts
	for i, item := range expression.Items {
		got := r.eval(item, entry, s, at.in(i))
		items.add(&v, got)
		v.size += got.size + entryCost
		if !r.absent(got, entry) {
			list = append(list, got.Data)
		}
	}
	items.end(&v)
	v.Data = list
	return v
}

// absent says that a typed place has no value, as when it reads an optional input that was not given.
func (r *Run) absent(v Value, id model.SchemaID) bool {
	return v.Data == nil && v.Known() && id != 0 && (!r.nullable(id) || r.Model.Schema(id).Converter != "")
}

func (r *Run) entries(expression *model.Value, schema *model.Schema, s scope, at *place) Value {
	base := baseOf(schema)
	v := s.start()
	entries := make(map[string]any, len(expression.Items))
	var items parts
	for i, item := range expression.Items {
		k := r.key(expression.Keys[i], schema, s, at)
		v.Absorb(k)
		name, ok := k.Data.(string)
		if !ok {
			continue
		}
		var id model.SchemaID
		var field *model.Field
		where := k.step(at, name)
		if base == model.BaseMap {
			id = schema.Entry
		} else if base == model.BaseStruct {
			if field = schema.Field(name); field != nil {
				id, where = field.Schema, at.in(name)
			} else if !schema.Open {
				v.Absorb(noField(k, schema, at, expression.Keys[i].At.Or(item.At).Or(expression.At)))
				continue
			}
		}
		if _, repeated := entries[name]; repeated {
			v.Absorb(k.Fail(expression.At, "%s has the key %s twice", at, k.show()))
		}
		got := r.eval(item, id, s, where)
		items.add(&v, got)
		v.size += got.size + len(name) + entryCost
		if !r.absent(got, id) && (field == nil || got.Data != nil || !got.Known() || field.Required) {
			entries[name] = got.Data
		}
	}
	items.end(&v)
	v.Data = revive(entries)
	if base == model.BaseStruct {
		r.complete(&v, entries, schema, s, at, expression.At)
	}
	return v
}

// key gives a map's key as a string.
func (r *Run) key(expression *model.Value, schema *model.Schema, s scope, at *place) Value {
	var id model.SchemaID
	if baseOf(schema) == model.BaseMap {
		id = schema.Key
	}
	if id == 0 && expression.Kind == model.String {
		k := s.start()
		k.Data = expression.Text
		return k
	}
	// Evaluated maps have strings for keys, so a key from elsewhere is read again by its type.
	if s.origin != nil && expression.Kind == model.String && !Textual(r.Model.Schema(id)) {
		if read, err := r.parse(expression.Text, id, expression.At); err == nil {
			expression = read
		}
	}
	k := r.eval(expression, id, s, &place{parent: at, step: "(key)"})
	if !k.Known() {
		k.Data = nil
		return k
	}
	if text, ok := fragment(k.Data); ok {
		return k.with(text)
	}
	return k.with(Text(k.Data))
}

func noField(k Value, schema *model.Schema, at *place, position model.Position) Value {
	hint := ""
	if !k.Secret {
		hint = problem.DidYouMean(Text(k.Data), fieldNames(schema))
	}
	return k.Fail(position, "%s: %s has no property %s%s", at, shortName(schema.Name), k.show(), hint)
}

func fieldNames(schema *model.Schema) []string {
	names := make([]string, len(schema.Fields))
	for i, field := range schema.Fields {
		names[i] = field.Name
	}
	return names
}

// complete gives a struct its defaults, and finds the required fields that it lacks.
func (r *Run) complete(v *Value, entries map[string]any, schema *model.Schema, s scope, at *place, position model.Position) {
	for i := range schema.Fields {
		field := &schema.Fields[i]
		if field.Default == nil && !field.Required {
			continue
		}
		if _, ok := entries[field.Name]; ok {
			continue
		}
		if field.Default == nil {
			missing := Value{given: v.given}
			v.Absorb(missing.Fail(position, "%s lacks the required property %q", at, field.Name))
			continue
		}
		// Remembering the default stops a type whose default has a field of the same type.
		got := r.remembered(field.Default, field.Schema, scope{self: s.self}, at.in(field.Name))
		v.Absorb(got)
		v.size += got.size + len(field.Name) + entryCost
		if got.Data != nil || !got.Known() {
			entries[field.Name] = got.Data
		}
	}
	if v.size > largestValue {
		*v = v.Fail(position, "%s passes the limit of %d MiB for one value", at, largestValue>>20)
	}
}
