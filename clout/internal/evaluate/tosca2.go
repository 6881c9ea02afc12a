package evaluate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

// tosca2Function gives a function of TOSCA 2.0, whose name starts with "$".
func (r *Run) tosca2Function(name string) (function, bool) {
	name, ok := strings.CutPrefix(name, "$")
	if !ok {
		return function{}, false
	}
	if r.checked {
		// A Clout has these calls only while they wait, and lacks the counts and definitions that they may need.
		return function{most: -1, special: func(c *call) Value { return waitFor(Attribute{Path: c.name}) }}, true
	}
	for _, family := range []func(string) (function, bool){queryFunction, booleanFunction, collectionFunction, arithmeticFunction} {
		if f, ok := family(name); ok {
			return f, true
		}
	}
	at := slices.IndexFunc(r.Model.Functions, func(f *model.Function) bool { return f.Name == name })
	if at < 0 {
		return function{}, false
	}
	return function{most: -1, known: func(c *call, arguments []any) Value { return c.defined(r.Model.Functions[at], arguments) }}, true
}

// defined calls a function that the template defines, by the first signature that the arguments fit.
func (c *call) defined(f *model.Function, arguments []any) Value {
	var refusal Value
	for _, signature := range f.Signatures {
		var fitted []any
		if fitted, refusal = c.fitArguments(signature, arguments); !refusal.Known() {
			continue
		}
		if signature.Scriptlet == "" && c.run.lenient {
			return waitFor(Attribute{Path: c.name})
		} else if signature.Scriptlet == "" {
			return c.fail("it has no implementation in a JavaScript file of the template")
		}
		result := scriptletFunction(signature.Scriptlet).known(c, fitted)
		result.Absorb(c.taint)
		return c.run.hold(result, signature.Result, scope{self: c.scope.self}, &place{kind: "the result of", step: c.name}, c.at)
	}
	if len(f.Signatures) == 1 {
		return refusal
	}
	return c.fail("its arguments %s fit none of its %d signatures", quote(arguments), len(f.Signatures))
}

func (c *call) fitArguments(signature model.Signature, arguments []any) (fitted []any, refusal Value) {
	declared := slices.Concat(signature.Arguments, signature.Optional)
	if len(arguments) < len(signature.Arguments) || len(arguments) > len(declared) && !signature.Variadic {
		return nil, c.fail("it cannot take %d arguments", len(arguments))
	}
	if len(declared) == 0 {
		return arguments, Value{}
	}
	// The validation of an argument's type may call this very function.
	if c.run.fitting++; c.run.fitting > deepestFitting {
		c.run.fitting--
		return nil, c.fail("the validations of its arguments call functions deeper than the limit of %d", deepestFitting)
	}
	defer func() { c.run.fitting-- }()
	for i, argument := range arguments {
		at := &place{kind: fmt.Sprintf("argument %d of", i+1), step: c.name}
		held := c.run.hold(c.taint.with(argument), declared[min(i, len(declared)-1)], scope{self: c.scope.self}, at, c.arguments[i].At)
		if !held.Known() {
			return nil, held
		}
		fitted = append(fitted, held.Data)
	}
	return fitted, Value{}
}

// deepestFitting is low because each level may try several signatures.
const deepestFitting = 4

// spell shows a condition as a template writes it, since its text is all that explains a refusal.
func spell(condition *model.Value) string {
	const longest = 300
	var text strings.Builder
	var write func(v *model.Value)
	write = func(v *model.Value) {
		open, end := "[", "]"
		switch {
		case v.Kind == model.String && strings.ContainsAny(v.Text, `,:#$[]{}"'`+"\n") || v.Kind == model.String && v.Text == "":
			text.WriteString(quote(v.Text))
			return
		case v.Kind == model.Call && len(v.Items) == 0:
			text.WriteString(v.Text)
			return
		case v.Kind == model.Call:
			open, end = "{"+v.Text+": [", "]}"
		case v.Kind == model.Map:
			open, end = "{", "}"
		case v.Kind != model.List:
			text.WriteString(Text(scalarData(v, nil)))
			return
		}
		text.WriteString(open)
		for i := 0; i < len(v.Items) && text.Len() <= longest; i++ {
			if i > 0 {
				text.WriteString(", ")
			}
			if v.Kind == model.Map {
				write(v.Keys[i])
				text.WriteString(": ")
			}
			write(v.Items[i])
		}
		text.WriteString(end)
	}
	if write(condition); text.Len() > longest {
		return strings.ToValidUTF8(text.String()[:longest], "") + "..."
	}
	return text.String()
}
