package evaluate

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

func collectionFunction(name string) (function, bool) {
	switch name {
	case "length":
		return function{least: 1, most: 1, special: lengthOf}, true
	case "concat":
		return function{least: 1, most: -1, pure: concatenate}, true
	case "join", "token":
		return standardFunction(name)
	case "union":
		return function{least: 1, most: -1, pure: unite}, true
	case "intersection":
		return function{least: 1, most: -1, pure: intersect}, true
	}
	return function{}, false
}

// lengthOf looks at its argument's schema, since bytes are held as the string that encodes them.
func lengthOf(c *call) Value {
	v := c.run.build(c.arguments[0], 0, c.scope, c.place)
	if c.taint.Absorb(v); !v.Known() {
		return c.taint
	}
	if text, ok := v.Data.(string); ok && baseOf(c.run.Model.Schema(v.declared)) == model.BaseBytes {
		decoded, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return c.taint.with(int64(len(decoded)))
	}
	n, err := length(v.Data)
	if err != nil {
		return c.fail("%s", err)
	}
	return c.taint.with(n)
}

// concatenate joins lists, or else strings. It also takes numbers for strings, as nothing else can put an index in a name.
func concatenate(arguments []any) (any, error) {
	if _, isList := arguments[0].([]any); !isList {
		return concat(arguments)
	}
	lists, err := allOf[[]any](arguments, "a list, as the first is")
	return append([]any{}, slices.Concat(lists...)...), err
}

func unite(arguments []any) (any, error) {
	lists, err := allOf[[]any](arguments, "a list")
	return distinct(slices.Concat(lists...)), err
}

func intersect(arguments []any) (any, error) {
	lists, err := allOf[[]any](arguments, "a list")
	if err != nil {
		return nil, err
	}
	common := distinct(lists[0])
	for _, list := range lists[1:] {
		in := newSet(list)
		common = slices.DeleteFunc(common, func(entry any) bool { return !in.has(entry) })
	}
	return common, nil
}

// distinct gives the first of each value, in order.
func distinct(list []any) []any {
	seen, kept := newSet(nil), []any{}
	for _, entry := range list {
		if !seen.has(entry) {
			seen.add(entry)
			kept = append(kept, entry)
		}
	}
	return kept
}

// set holds values by TOSCA's equality. Strings and integers, of which there may be very many, are found without a search.
type set struct {
	plain       map[any]bool
	all, others []any
}

func newSet(values []any) *set {
	s := &set{plain: map[any]bool{}}
	for _, value := range values {
		s.add(value)
	}
	return s
}

func isPlain(value any) bool {
	switch value.(type) {
	case string, int64:
		return true
	}
	return false
}

func (s *set) add(value any) {
	if s.all = append(s.all, value); isPlain(value) {
		s.plain[value] = true
	} else {
		s.others = append(s.others, value)
	}
}

func (s *set) has(value any) bool {
	candidates := s.all
	if isPlain(value) {
		if s.plain[value] {
			return true
		}
		candidates = s.others
	}
	return slices.ContainsFunc(candidates, func(other any) bool { return same(value, other) })
}
