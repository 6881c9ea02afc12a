package evaluate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/scriptlet"
)

// scriptletFunction is a function that the "evaluate" of a scriptlet implements.
func scriptletFunction(name string) function {
	return function{most: -1, known: func(c *call, arguments []any) Value {
		data, err := c.run.library.Evaluate(c.run.ctx, name, c.run.scriptletCall(c.scope.self, arguments))
		if err != nil {
			return Value{}.Fail(c.at, "%s: %s", c.place, scriptletFault(name, err, c.taint.Secret))
		}
		return fromOutside(Value{}, data)
	}}
}

func (r *Run) scriptletCall(self *Entity, arguments []any) scriptlet.Call {
	call := scriptlet.Call{Arguments: Export(arguments).([]any), Clout: func() map[string]any {
		if r.clout == nil || r.resolver != nil {
			r.clout = r.document(r.ctx, r.Binding)
		}
		return r.clout
	}}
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
