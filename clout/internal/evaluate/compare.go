package evaluate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func asFloat(data any) (float64, bool) {
	switch data := data.(type) {
	case int64:
		return float64(data), true
	case float64:
		return data, true
	}
	return 0, false
}

// like reads a string as the kind of scalar that another value is, where it can.
func like(data, other any) any {
	text, ok := data.(string)
	if !ok {
		return data
	}
	var read any
	switch other := other.(type) {
	case Scalar:
		read, ok = ParseScalar(text, other.Units)
	case Version:
		read, ok = parseVersion(text)
	case Timestamp:
		read, ok = parseTimestamp(text)
	default:
		ok = false
	}
	if ok {
		return read
	}
	return data
}

// compare orders two numbers, strings, booleans, versions, timestamps, or scalars of one kind.
// A string is read as the kind of the other value.
func compare(a, b any) (int, error) {
	a, b = like(a, b), like(b, a)
	switch a := a.(type) {
	case int64:
		if b, ok := b.(int64); ok {
			return cmp.Compare(a, b), nil
		}
	case string:
		if b, ok := b.(string); ok {
			return cmp.Compare(a, b), nil
		}
	case bool:
		if b, ok := b.(bool); ok {
			return cmp.Compare(Text(a), Text(b)), nil
		}
	case Scalar:
		if b, ok := b.(Scalar); ok && a.Units.Canonical == b.Units.Canonical {
			return compareAmounts(a.Number, b.Number), nil
		}
	case Version:
		if b, ok := b.(Version); ok {
			return compareVersions(a, b), nil
		}
	case Timestamp:
		if b, ok := b.(Timestamp); ok {
			return a.Time.Compare(b.Time), nil
		}
	}
	x, first := asFloat(a)
	y, second := asFloat(b)
	if first && second {
		return cmp.Compare(x, y), nil
	}
	return 0, fmt.Errorf("%s cannot be compared with %s", describe(a), describe(b))
}

// compareAmounts forgives the rounding of a unit's factor, by which 300 ms would differ from 0.3 s.
func compareAmounts(a, b float64) int {
	if max(a-b, b-a) <= max(a, -a)*1e-15 {
		return 0
	}
	return cmp.Compare(a, b)
}

// compareVersions holds a version with a qualifier to be older than the same one without, as TOSCA does.
func compareVersions(a, b Version) int {
	if order := cmp.Or(cmp.Compare(a.Major, b.Major), cmp.Compare(a.Minor, b.Minor), cmp.Compare(a.Fix, b.Fix)); order != 0 {
		return order
	}
	if a.Qualifier == "" || b.Qualifier == "" {
		return cmp.Compare(b.Qualifier, a.Qualifier)
	}
	return cmp.Or(cmp.Compare(strings.ToLower(a.Qualifier), strings.ToLower(b.Qualifier)), cmp.Compare(a.Build, b.Build))
}

// equal says whether two values are the same in TOSCA's eyes, so that 1 equals 1.0 and 1 kB equals 1000 B.
func equal(a, b any) bool {
	switch a := a.(type) {
	case nil:
		return b == nil
	case Range:
		return b == any(a)
	case string:
		if b, ok := b.(string); ok {
			return a == b
		}
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	}
	order, err := compare(a, b)
	return err == nil && order == 0
}
