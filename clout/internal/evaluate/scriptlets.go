package evaluate

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/scriptlet"
)

const deepestScripting = 100

// scriptletFunction is a function that the "evaluate" of a scriptlet implements.
func scriptletFunction(name string) function {
	return function{most: -1, known: func(c *call, arguments []any) Value {
		// A function can call itself through what it reads, and each call holds a whole JavaScript runtime.
		if c.run.scripting++; c.run.scripting > deepestScripting {
			c.run.scripting--
			return c.fail("custom functions that read each other pass the limit of %d deep", deepestScripting)
		}
		defer func() { c.run.scripting-- }()
		data, err := c.run.library.Evaluate(c.run.ctx, name, c.run.scriptletCall(c.scope.self, arguments, &c.taint, c.place, c.at))
		if !c.taint.Known() {
			return Value{}
		}
		if err != nil {
			return Value{}.Fail(c.at, "%s: %s", c.place, scriptletFault(name, err, c.taint.Secret))
		}
		return fromOutside(Value{}, data)
	}}
}

// scriptletCall prepares a custom function or constraint. Taint absorbs every value that it goes on to read.
func (r *Run) scriptletCall(self *Entity, arguments []any, taint *Value, at *place, position model.Position) scriptlet.Call {
	call := scriptlet.Call{Arguments: Export(arguments).([]any), Clout: func() map[string]any {
		if r.clout == nil || r.resolver != nil {
			r.clout = r.document(r.ctx, r.Binding)
		}
		return r.clout
	}}
	call.Read = func(function string, arguments []any) (any, error) {
		expression := model.NewCall(function, position, Literal(arguments, position).Items...)
		v := r.eval(expression, 0, scope{self: self, origin: &Value{Secret: taint.Secret}, transient: true}, at)
		if taint.Absorb(v); !v.Known() {
			return nil, errors.New("the value is not known")
		}
		return Export(v.Data), nil
	}
	id := func(e *Entity) string { return cmp.Or(r.vertexIDs[e.ID()], e.ID()) }
	switch {
	case self == nil:
	case self.Kind == Relationship:
		call.Site, call.Source, call.Target = id(self.Source), id(self.Source), id(self.Target)
	default:
		call.Site = id(self)
	}
	return call
}

func (r *Run) convert(v Value, name string, at *place, position model.Position) Value {
	data, err := r.library.Convert(r.ctx, name, Export(v.Data))
	if err != nil {
		return v.Fail(position, "%s: %s", at, scriptletFault(name, err, v.Secret))
	}
	declared := v.declared
	v = v.with(data)
	v.converted, v.declared = true, declared
	return v
}

// scriptletFault describes the failure of a scriptlet. What one says about a secret could give it away in any form.
func scriptletFault(name string, err error, secret bool) string {
	switch {
	case !secret:
		return err.Error()
	case strings.Contains(err.Error(), "limit"):
		return fmt.Sprintf("the scriptlet %q passed a limit on a value that is made from a secret", name)
	}
	return fmt.Sprintf("the scriptlet %q fails on a value that is made from a secret", name)
}
