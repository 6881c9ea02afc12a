package evaluate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

func booleanFunction(name string) (function, bool) {
	switch name {
	case "and":
		return function{least: 2, most: -1, special: func(c *call) Value { return c.until(false) }}, true
	case "or":
		return function{least: 2, most: -1, special: func(c *call) Value { return c.until(true) }}, true
	case "not":
		return logic(1, func(flags []bool) bool { return !flags[0] }), true
	case "xor":
		return logic(2, func(flags []bool) bool { return flags[0] != flags[1] }), true
	case "equal":
		return test(func(a, b any) (bool, error) { return same(a, b), nil }), true
	case "greater_than":
		return comparison(1), true
	case "greater_or_equal":
		return comparison(0, 1), true
	case "less_than":
		return comparison(-1), true
	case "less_or_equal":
		return comparison(-1, 0), true
	case "valid_values":
		return test(func(value, list any) (bool, error) { return hasSome(entriesOf, list, []any{value}) }), true
	case "matches":
		return function{least: 2, most: 2, known: matchesPattern}, true
	}
	return membershipFunction(name)
}

func membershipFunction(name string) (function, bool) {
	switch name {
	case "has_prefix":
		return containment(strings.HasPrefix, func(start, _ int) bool { return start == 0 }), true
	case "has_suffix":
		return containment(strings.HasSuffix, func(start, last int) bool { return start == last }), true
	case "contains":
		return containment(strings.Contains, func(int, int) bool { return true }), true
	case "has_entry":
		return test(func(in, entry any) (bool, error) { return hasSome(entriesOf, in, []any{entry}) }), true
	case "has_key":
		return test(func(in, key any) (bool, error) { return hasSome(keysOf, in, []any{key}) }), true
	case "has_any_entry":
		return test(func(in, entries any) (bool, error) { return hasSome(entriesOf, in, entries) }), true
	case "has_any_key":
		return test(func(in, keys any) (bool, error) { return hasSome(keysOf, in, keys) }), true
	case "has_all_entries":
		return test(func(in, entries any) (bool, error) { return hasAll(entriesOf, in, entries) }), true
	case "has_all_keys":
		return test(func(in, keys any) (bool, error) { return hasAll(keysOf, in, keys) }), true
	}
	return function{}, false
}

// until evaluates arguments up to the first that decides. One that waits does not keep a later one from deciding.
func (c *call) until(decisive bool) Value {
	for i := range c.arguments {
		v := c.eval(i)
		flag, isFlag := v.Data.(bool)
		switch {
		case len(v.faults) > 0:
			return c.taint
		case !v.Known():
		case !isFlag:
			return c.fail("argument %d must be a boolean, not %s", i+1, describe(v.Data))
		case flag == decisive:
			c.taint.Waits = nil
			return c.taint.with(decisive)
		}
	}
	if !c.taint.Known() {
		return c.taint
	}
	return c.taint.with(!decisive)
}

func logic(n int, decide func([]bool) bool) function {
	return function{least: n, most: n, pure: func(arguments []any) (any, error) {
		flags, err := allOf[bool](arguments, "a boolean")
		return err == nil && decide(flags), err
	}}
}

// allOf gives arguments that must all be of one Go type.
func allOf[T any](arguments []any, wanted string) ([]T, error) {
	typed := make([]T, len(arguments))
	for i, argument := range arguments {
		var ok bool
		if typed[i], ok = argument.(T); !ok {
			return nil, fmt.Errorf("argument %d must be %s, not %s", i+1, wanted, describe(argument))
		}
	}
	return typed, nil
}

// test is a function of two values that gives a boolean. A value that is not set passes no test.
func test(holds func(a, b any) (bool, error)) function {
	return function{least: 2, most: 2, pure: func(arguments []any) (any, error) {
		result, err := holds(arguments[0], arguments[1])
		if err != nil && (arguments[0] == nil || arguments[1] == nil) {
			return false, nil
		}
		return result, err
	}}
}

// inCanonicalUnit lets a bare number stand for so many of a scalar's canonical unit, as the validation of its data_type needs.
func inCanonicalUnit(data, other any) any {
	scalar, isScalar := other.(Scalar)
	if number, isNumber := asFloat(data); isScalar && isNumber {
		return Scalar{Number: number, Units: scalar.Units}
	}
	return data
}

func same(a, b any) bool { return equal(inCanonicalUnit(a, b), inCanonicalUnit(b, a)) }

func comparison(allowed ...int) function {
	return test(func(a, b any) (bool, error) {
		if _, isFlag := a.(bool); isFlag {
			return false, fmt.Errorf("%s has no order", describe(a))
		}
		order, err := compare(inCanonicalUnit(a, b), inCanonicalUnit(b, a))
		x, _ := asFloat(a)
		y, _ := asFloat(b)
		return slices.Contains(allowed, order) && !math.IsNaN(x) && !math.IsNaN(y), err
	})
}

func matchesPattern(c *call, arguments []any) Value {
	if arguments[0] == nil {
		return Value{}.with(false)
	}
	texts, err := allOf[string](arguments, "a string")
	found := false
	if err == nil {
		found, err = c.run.patterns.match(texts[1], texts[0])
	}
	if err != nil {
		return c.fail("%s", err)
	}
	return Value{}.with(found)
}

// containment looks for a string in a string, or for a run of entries in a list that starts at a place which counts.
func containment(inText func(whole, part string) bool, counts func(start, last int) bool) function {
	return test(func(a, b any) (bool, error) {
		if texts, err := allOf[string]([]any{a, b}, ""); err == nil {
			return inText(texts[0], texts[1]), nil
		}
		lists, err := allOf[[]any]([]any{a, b}, "")
		if err != nil {
			return false, fmt.Errorf("it takes two strings or two lists, not %s and %s", describe(a), describe(b))
		}
		whole, part := lists[0], lists[1]
		for start, last := 0, len(whole)-len(part); start <= last; start++ {
			if counts(start, last) && slices.EqualFunc(whole[start:start+len(part)], part, same) {
				return true, nil
			}
		}
		return false, nil
	})
}

func entriesOf(data any) ([]any, error) {
	switch data := data.(type) {
	case []any:
		return data, nil
	case map[string]any:
		return slices.Collect(maps.Values(data)), nil
	}
	return nil, fmt.Errorf("it needs a list or a map, not %s", describe(data))
}

func keysOf(data any) ([]any, error) {
	entries, ok := data.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("it needs a map, not %s", describe(data))
	}
	keys := make([]any, 0, len(entries))
	for key := range entries {
		keys = append(keys, key)
	}
	return keys, nil
}

// countIn counts the entries of a list that are among the members of a collection.
func countIn(members func(any) ([]any, error), collection, sought any) (found, of int, err error) {
	among, err := members(collection)
	if err != nil {
		return 0, 0, err
	}
	list, ok := sought.([]any)
	if !ok {
		return 0, 0, fmt.Errorf("its second argument must be a list, not %s", describe(sought))
	}
	in := newSet(among)
	for _, entry := range list {
		if in.has(entry) {
			found++
		}
	}
	return found, len(list), nil
}

func hasSome(members func(any) ([]any, error), collection, sought any) (bool, error) {
	found, _, err := countIn(members, collection, sought)
	return found > 0, err
}

func hasAll(members func(any) ([]any, error), collection, sought any) (bool, error) {
	found, of, err := countIn(members, collection, sought)
	return found == of && err == nil, err
}
