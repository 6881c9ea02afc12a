package compile

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
)

// plan is what the struct tags of one of Puccini's entity types say, worked out once.
type plan struct {
	// name is the field that holds the name by which others refer to the entity.
	name       []int
	children   []int
	references []reference
	mandatory  []mandatory
}

// reference is a keyname that names other entities, with a field for each kind that they may be.
type reference struct {
	keyname  string
	names    []int
	targets  []int
	optional bool
}

type mandatory struct {
	keyname string
	field   int
}

func (c *compiler) plan(k kind) *plan {
	if p := c.plans[k]; p != nil {
		return p
	}
	p := &plan{}
	c.plans[k] = p
	if field, ok := k.Elem().FieldByName("Name"); ok && strings.HasPrefix(string(field.Tag), "namespace:") {
		p.name = field.Index
	}
	for i := range k.Elem().NumField() {
		field := k.Elem().Field(i)
		if tag, ok := field.Tag.Lookup("lookup"); ok {
			p.addReference(k, i, tag)
		}
		if _, ok := field.Tag.Lookup("mandatory"); ok {
			keyname, _, _ := strings.Cut(field.Tag.Get("read"), ",")
			p.mandatory = append(p.mandatory, mandatory{keyname, i})
		}
		member := field.Type
		if member.Kind() == reflect.Slice || member.Kind() == reflect.Map {
			member = member.Elem()
		}
		if field.IsExported() && field.Tag.Get("traverse") != "ignore" && member.Implements(reflect.TypeFor[parsing.Contextual]()) &&
			member != kindOf[tosca.Entity]() && member != kindOf[tosca.Value]() && member != kindOf[tosca.Import]() {
			p.children = append(p.children, i)
		}
	}
	return p
}

func (p *plan) addReference(k kind, target int, tag string) {
	keyname, source, _ := strings.Cut(tag, ",")
	if last := len(p.references) - 1; last >= 0 && p.references[last].keyname == keyname {
		p.references[last].targets = append(p.references[last].targets, target)
		return
	}
	source, optional := strings.CutPrefix(source, "?")
	names, _ := k.Elem().FieldByName(source)
	p.references = append(p.references, reference{keyname, names.Index, []int{target}, optional})
}

func contextual(entity reflect.Value) parsing.Contextual {
	return entity.Interface().(parsing.Contextual)
}

// walk visits an entity and, as long as visit says so, those inside it. The order is the same on every run.
func (c *compiler) walk(entity reflect.Value, visit func(reflect.Value, *plan) bool) {
	p := c.plan(entity.Type())
	if !visit(entity, p) {
		return
	}
	for _, index := range p.children {
		field := entity.Elem().Field(index)
		switch {
		case field.IsNil():
		case field.Kind() == reflect.Pointer:
			c.walk(field, visit)
		case field.Len() > 0:
			for _, member := range members(field) {
				c.walk(member, visit)
			}
		}
	}
}

// members gives the entities of a slice or a map by name. Puccini fills its slices in the order of Go's maps.
func members(collection reflect.Value) []reflect.Value {
	type member struct {
		name   string
		entity reflect.Value
	}
	named := make([]member, 0, collection.Len())
	for _, entity := range collection.Seq2() {
		named = append(named, member{contextual(entity).GetContext().Name, entity})
	}
	slices.SortStableFunc(named, func(a, b member) int { return cmp.Compare(a.name, b.name) })
	entities := make([]reflect.Value, len(named))
	for i, m := range named {
		entities[i] = m.entity
	}
	return entities
}

// settle links and inherits all that has been read, and all that this brings in.
func (c *compiler) settle() {
	var types []*declaration
	for len(c.unsettled) > 0 {
		next := c.unsettled[0]
		c.unsettled = c.unsettled[1:]
		c.walk(reflect.ValueOf(next.entity), func(entity reflect.Value, p *plan) bool {
			c.link(next.file, entity, p)
			switch linked := entity.Interface().(type) {
			case parsing.Hierarchical:
				types = append(types, c.declared[linked])
			case *tosca.AttributeDefinition:
				if linked.Default != nil && !next.file.builtin {
					c.withDefaults = append(c.withDefaults, linked)
				}
			}
			return true
		})
	}
	c.inheritAll(types)
}

// link fills in the fields that refer to other entities, and misses no mandatory keyname.
func (c *compiler) link(f *file, entity reflect.Value, p *plan) {
	fields := entity.Elem()
	for _, m := range p.mandatory {
		if !fields.Field(m.field).IsNil() {
			continue
		}
		// A keyname that is there with a wrong value has been reported already.
		if at := placeOf(contextual(entity)); !at.node.Scalar() && at.node.Get(m.keyname) == nil && len(at.node.Items) == 0 || at.node.Text == "" && at.node.Scalar() {
			c.doubt(contextual(entity).GetContext())
			c.fail(at.position(), "the %s %q needs the keyname %q", noun(entity.Type()), contextual(entity).GetContext().Name, m.keyname)
		}
	}
	for _, r := range p.references {
		switch names := fields.FieldByIndex(r.names).Interface().(type) {
		case *string:
			if names != nil {
				c.linkName(f, entity, r, *names, -1)
			}
		case *[]string:
			for i := 0; names != nil && i < len(*names); i++ {
				c.linkName(f, entity, r, (*names)[i], i)
			}
		}
	}
}

func (c *compiler) linkName(f *file, entity reflect.Value, r reference, text string, index int) {
	at := func() problem.Position { return c.itemPosition(contextual(entity), r.keyname, index) }
	var kinds []kind
	for _, target := range r.targets {
		field := entity.Elem().Field(target)
		k := field.Type()
		if index >= 0 {
			k = k.Elem()
		}
		if d := c.find(f, name{k, text}, at); d != nil {
			found := reflect.ValueOf(d.entity)
			if index >= 0 {
				found = reflect.Append(field, found)
			}
			field.Set(found)
			return
		}
		kinds = append(kinds, k)
	}
	if !r.optional {
		c.doubtful[text], c.doubtful[contextual(entity).GetContext().Name] = true, true
		c.unsound = c.unsound || r.keyname == "derived_from"
		c.unknown(f, at(), text, kinds...)
	}
}
