package clout

import (
	"cmp"
	"context"
	"strings"
)

// Sketch gives the plan that a template would start from, for showing to its author. Unlike [Template.Bind], it lets
// required inputs be missing: whatever reads one waits.
func (t *Template) Sketch(ctx context.Context, inputs Inputs) (*Plan, error) {
	if t.remote() {
		return forward[*Plan](ctx, &Instance{template: t, inputs: inputs}, "sketch", nil)
	}
	instance, err := t.bind(ctx, inputs, true)
	if err != nil {
		return nil, err
	}
	return instance.render(ctx, Environment{Namespace: "default"})
}

func serveSketch(ctx context.Context, s *served) (any, error) {
	t, err := s.template(ctx)
	if err != nil {
		return nil, err
	}
	s.enterScriptlets()
	return t.Sketch(ctx, s.Inputs)
}

// kind gives the kind of object that a capability of the type yields, unless its values choose that.
func (c capabilityType) kind() string {
	for _, ancestor := range c.ancestry {
		if ancestor.Metadata["turandot.apiVersion"] != "" {
			return cmp.Or(ancestor.Metadata["turandot.kind"], ancestor.Name[strings.LastIndex(ancestor.Name, ":")+1:])
		}
	}
	return ""
}
