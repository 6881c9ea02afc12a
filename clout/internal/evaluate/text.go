package evaluate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Text gives data as a user would write it: a scalar as it is, anything else as JSON.
func Text(data any) string {
	switch data := written(data).(type) {
	case string:
		return data
	case int64:
		return strconv.FormatInt(data, 10)
	case json.Number:
		return string(data)
	default:
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(data); err != nil {
			return fmt.Sprint(data)
		}
		return strings.TrimSuffix(text.String(), "\n")
	}
}

// FloatText writes a float so that YAML and JSON read it back as one. Infinities and NaN are spelt as in YAML.
func FloatText(f float64) string {
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 1):
		return ".inf"
	case math.IsInf(f, -1):
		return "-.inf"
	}
	digits, exponent, found := strings.Cut(shortest(f), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if found {
		return digits + "e" + exponent
	}
	return digits
}

// shortest uses an exponent only for numbers that would otherwise be very long.
func shortest(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// written gives data with TOSCA's own scalars as they are written in a template.
func written(data any) any {
	return mapLeaves(data, func(leaf any) any {
		switch leaf := leaf.(type) {
		case float64:
			if math.IsInf(leaf, 0) || math.IsNaN(leaf) {
				return FloatText(leaf)
			}
			return json.Number(FloatText(leaf))
		case Range:
			return leaf.list()
		case special:
			return leaf.original()
		}
		return leaf
	})
}

// Export gives a copy of data as plain JSON data, with TOSCA's own scalars as the maps that Clout has for them.
func Export(data any) any {
	return mapLeaves(data, func(leaf any) any {
		if leaf, ok := leaf.(special); ok {
			return leaf.export()
		}
		return leaf
	})
}

func mapLeaves(data any, change func(any) any) any {
	switch data := data.(type) {
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = mapLeaves(item, change)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(data))
		for key, item := range data {
			entries[key] = mapLeaves(item, change)
		}
		return entries
	}
	return change(data)
}

// fragment gives the text that data adds to a string, and false for null, a list or a map.
func fragment(data any) (string, bool) {
	switch data := data.(type) {
	case string:
		return data, true
	case float64:
		return shortest(data), true
	case special:
		return data.canonical(), true
	case nil, []any, map[string]any:
		return "", false
	}
	return Text(data), true
}

// longestQuote bounds how much of a value a message shows.
const longestQuote = 80

// quote shows data in a message.
func quote(data any) string {
	text := Text(data)
	if len(text) > longestQuote {
		text = strings.ToValidUTF8(text[:longestQuote], "") + "..."
	}
	if _, ok := data.(string); ok {
		return strconv.Quote(text)
	}
	return text
}

// show shows a value in a message, unless it is a secret.
func (v Value) show() string {
	if v.Secret {
		return Redacted
	}
	return quote(v.Data)
}

// describe names the kind of data, and shows a scalar.
func describe(data any) string {
	switch data.(type) {
	case nil:
		return "null"
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case string:
		return "the string " + quote(data)
	case bool:
		return "the boolean " + quote(data)
	case int64:
		return "the integer " + quote(data)
	case float64:
		return "the float " + quote(data)
	}
	return quote(data)
}

// place names a value in messages. It is spelt out only when there is a fault.
type place struct {
	parent *place
	// owner or else kind leads the name of a place with no parent.
	owner *Entity
	kind  string
	// step is a string or an index.
	step any
}

func (p *place) in(step any) *place { return &place{parent: p, step: step} }

func (p *place) String() string {
	switch {
	case p.parent != nil:
		return p.parent.String() + stepText(p.step)
	case p.owner != nil:
		return p.owner.String() + stepText(p.step)
	}
	return fmt.Sprintf("%s %q", p.kind, p.step)
}

func stepText(step any) string {
	if name, ok := step.(string); ok {
		return "." + name
	}
	return fmt.Sprintf("[%v]", step)
}

func pathText(path []any) string {
	var text strings.Builder
	for _, step := range path {
		text.WriteString(stepText(step))
	}
	return text.String()
}
