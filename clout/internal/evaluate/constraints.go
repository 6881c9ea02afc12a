package evaluate

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// constraint is one of TOSCA 1.x's standard constraints.
type constraint struct {
	// arguments is how many it takes, or -1 for any number.
	arguments int
	// typed says that the arguments are of the value's own type.
	typed bool
	holds func(r *Run, data any, arguments []any) (bool, error)
}

func standardConstraint(name string) (constraint, bool) {
	switch name {
	case "equal":
		return constraint{1, true, oneOf}, true
	case "valid_values":
		return constraint{-1, true, oneOf}, true
	case "greater_than":
		return ordering(1), true
	case "greater_or_equal":
		return ordering(0, 1), true
	case "less_than":
		return ordering(-1), true
	case "less_or_equal":
		return ordering(-1, 0), true
	case "in_range":
		return constraint{2, true, inRange}, true
	case "length":
		return lengthIs(0), true
	case "min_length":
		return lengthIs(0, 1), true
	case "max_length":
		return lengthIs(-1, 0), true
	case "pattern":
		return constraint{1, false, matches}, true
	case "schema":
		return constraint{1, false, fitsSchema}, true
	case "_format":
		return constraint{1, false, hasFormat}, true
	}
	return constraint{}, false
}

func oneOf(_ *Run, data any, arguments []any) (bool, error) {
	return slices.ContainsFunc(arguments, func(argument any) bool { return equal(data, argument) }), nil
}

func ordering(allowed ...int) constraint {
	return constraint{1, true, func(_ *Run, data any, arguments []any) (bool, error) {
		order, err := compare(data, arguments[0])
		return slices.Contains(allowed, order), err
	}}
}

func inRange(_ *Run, data any, arguments []any) (bool, error) {
	lowest, highest := data, data
	if bounds, ok := cast(Value{Data: data}, &model.Schema{Base: model.BaseRange}); ok {
		lowest, highest = bounds.(Range).Lower, bounds.(Range).Upper
	}
	if order, err := compare(lowest, arguments[0]); err != nil || order < 0 {
		return false, err
	}
	if arguments[1] == unbounded {
		return true, nil
	}
	order, err := compare(highest, arguments[1])
	return order <= 0, err
}

// length counts a string's characters, or the entries of a list or a map.
func length(data any) (int64, error) {
	switch data := data.(type) {
	case string:
		return int64(utf8.RuneCountInString(data)), nil
	case special:
		return length(data.canonical())
	case []any:
		return int64(len(data)), nil
	case map[string]any:
		return int64(len(data)), nil
	}
	return 0, fmt.Errorf("%s has no length", describe(data))
}

func lengthIs(allowed ...int) constraint {
	return constraint{1, false, func(_ *Run, data any, arguments []any) (bool, error) {
		n, err := length(data)
		if err != nil {
			return false, err
		}
		order, err := compare(n, arguments[0])
		return slices.Contains(allowed, order), err
	}}
}

func matches(r *Run, data any, arguments []any) (bool, error) {
	text, ok := fragment(data)
	if !ok {
		return false, fmt.Errorf("%s is not a string", describe(data))
	}
	if r.ctx.Err() != nil {
		return false, context.Cause(r.ctx)
	}
	return r.patterns.match("^(?:"+Text(arguments[0])+")$", text)
}

func hasFormat(_ *Run, data any, arguments []any) (bool, error) {
	text, ok := data.(string)
	if !ok {
		return false, fmt.Errorf("%s is not a string", describe(data))
	}
	switch arguments[0] {
	case "json":
		return json.Valid([]byte(text)), nil
	case "yaml":
		_, err := yamldoc.Parse([]byte(text), yamldoc.Limits{})
		return err == nil, nil
	case "xml":
		return wellFormedXML(text), nil
	}
	return false, fmt.Errorf("there is no format %s; there are json, yaml and xml", quote(arguments[0]))
}

func wellFormedXML(text string) bool {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	elements := 0
	for {
		token, err := decoder.Token()
		if err != nil {
			return errors.Is(err, io.EOF) && elements > 0
		}
		if _, ok := token.(xml.StartElement); ok {
			elements++
		}
	}
}

// validate holds a known value to the constraints and validations of its schema.
func (r *Run) validate(v Value, id model.SchemaID, s scope, at *place, position model.Position) Value {
	schema := r.Model.Schema(id)
	for _, c := range schema.Constraints {
		verdict := r.test(c, v, id, s.self, at)
		v.varies = v.varies || verdict.varies
		if len(verdict.faults) > 0 {
			v.Absorb(Value{faults: verdict.faults, blamesInput: verdict.blamesInput})
		} else if reason, broken := verdict.Data.(string); broken {
			v.given = v.given || verdict.given
			return v.Fail(position.Or(c.At), "%s is %s, which breaks the constraint %s", at, v.show(), reason)
		}
	}
	for _, condition := range schema.Validations {
		subject := v
		verdict := r.eval(condition, 0, scope{self: s.self, value: &subject, transient: true}, at)
		v.varies = v.varies || verdict.varies
		if len(verdict.faults) > 0 {
			v.Absorb(Value{faults: verdict.faults, blamesInput: verdict.blamesInput})
		} else if verdict.Known() && verdict.Data != true {
			v.given = v.given || verdict.given
			return v.Fail(position.Or(condition.At), "%s is %s, which fails the validation %s", at, v.show(), spell(condition))
		}
	}
	return v
}

// test applies a constraint to a known value of a schema. The verdict's data is nil if the constraint holds
// or waits, and otherwise a string that shows it.
func (r *Run) test(c *model.Value, v Value, id model.SchemaID, self *Entity, at *place) Value {
	standard, isStandard := standardConstraint(c.Text)
	var verdict Value
	arguments := make([]any, len(c.Items))
	for i := range c.Items {
		argument := r.argument(self, c, i, id)
		verdict.Absorb(argument)
		arguments[i] = argument.Data
		// A bare number beside a scalar is in the canonical unit, as templates written for Puccini have it.
		if scalar, ok := v.Data.(Scalar); ok && standard.typed {
			if n, ok := asFloat(argument.Data); ok {
				arguments[i] = Scalar{Text: Text(argument.Data), Amount: n, Unit: scalar.Units.Canonical, Number: n, Units: scalar.Units}
			}
		}
	}
	if !verdict.Known() {
		return verdict
	}
	var holds bool
	var reason string
	var err error
	switch name := "tosca.constraint." + c.Text; {
	case r.library.Has(name):
		seen := Value{Secret: v.Secret || verdict.Secret}
		holds, reason, err = r.library.Validate(r.ctx, name, Export(v.Data), r.scriptletCall(self, arguments, &seen, at, c.At))
		if verdict.Absorb(seen); !verdict.Known() {
			return verdict
		}
		if err != nil {
			verdict.Absorb(v)
			return verdict.Fail(c.At, "%s: %s", at, scriptletFault(name, err, verdict.Secret))
		}
	case !isStandard:
		return verdict.Fail(c.At, "%s: there is no constraint %q", at, c.Text)
	case standard.arguments >= 0 && len(arguments) != standard.arguments:
		return verdict.Fail(c.At, "%s: the constraint %s takes %s", at, c.Text, count(standard.arguments, standard.arguments))
	default:
		if holds, err = standard.holds(r, v.Data, arguments); err != nil {
			holds, reason = false, err.Error()
		}
	}
	if holds {
		return verdict
	}
	shown := c.Text
	if !verdict.Secret && len(arguments) == 1 && standard.arguments >= 0 {
		shown += ": " + quote(arguments[0])
	} else if !verdict.Secret {
		shown += ": " + quote(arguments)
	}
	if reason != "" && !verdict.Secret && !v.Secret {
		shown += " (" + reason + ")"
	}
	return verdict.with(shown)
}

// argument gives an argument of a constraint on a schema. That of a comparison is read by the schema, where it can be.
func (r *Run) argument(self *Entity, c *model.Value, i int, id model.SchemaID) Value {
	s, at := scope{self: self.site(), transient: c.Items[i].Kind != model.Call}, &place{kind: "the constraint", step: c.Text}
	schema := r.Model.Schema(id)
	if !Compares(c.Text) || schema == nil {
		return r.eval(c.Items[i], 0, s, at)
	}
	if typed := r.build(c.Items[i], id, s, at); len(typed.faults) == 0 {
		return typed
	}
	return r.eval(c.Items[i], 0, s, at)
}

// Compares says whether a constraint's arguments are of the type of the value that it is on.
func Compares(name string) bool {
	standard, _ := standardConstraint(name)
	return standard.typed
}

// Spelling gives an expression as the data that it is written as, with nothing evaluated.
func Spelling(v *model.Value) any {
	if v.Kind < model.List {
		return scalarData(v, nil)
	}
	items := make([]any, len(v.Items))
	for i, item := range v.Items {
		items[i] = Spelling(item)
	}
	switch {
	case v.Kind == model.List:
		return items
	case v.Kind == model.Call && len(items) == 0:
		return v.Text
	case v.Kind == model.Call:
		return map[string]any{v.Text: items}
	}
	entries := make(map[string]any, len(items))
	for i, k := range v.Keys {
		entries[Text(Spelling(k))] = items[i]
	}
	return entries
}
