// Package yamldoc reads untrusted YAML into a tree whose nodes know their place in the file.
//
// Aliases and merge keys are already resolved in that tree, and its size and depth are
// within the limits given, so that callers may recurse over it without guards of their own.
package yamldoc

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Kind is what a node holds.
type Kind uint8

// The kinds are those of YAML's core schema. An unquoted date is a String.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Map
)

// String names the kind as messages do.
func (k Kind) String() string {
	return [...]string{"null", "boolean", "integer", "float", "string", "list", "map"}[k]
}

// Node is one value. Every alias of an anchor shares its nodes, so treat a tree as read-only.
type Node struct {
	Kind Kind
	// Quoted is true for a scalar in quotes or in a block, and for one tagged !!str.
	Quoted bool
	// Anchored is true for a node that has an anchor, and Foreign for a string tagged !!binary or !!timestamp.
	Anchored, Foreign bool
	// Line and Column start at 1.
	Line, Column int
	// Text is a scalar as it was written, less its quotes and escapes: "1.10", "0755", "~".
	Text string
	// Items are a List's values.
	Items []*Node
	// Entries are a Map's pairs in the order written. No two have the same key.
	Entries []Entry
}

// Entry is one pair of a map.
type Entry struct{ Key, Value *Node }

// Scalar says that the node is neither a list nor a map.
func (n *Node) Scalar() bool { return n.Kind < List }

// Get returns the value under a key, or nil when there is none or n is not a map. n may be nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		if entry.Key.Text == key && entry.Key.Scalar() {
			return entry.Value
		}
	}
	return nil
}

// Bool returns the value of a Bool.
func (n *Node) Bool() bool { return strings.EqualFold(n.Text, "true") }

// Int64 returns the value of an Int, and false when it is no Int or does not fit.
func (n *Node) Int64() (int64, bool) {
	if n.Kind != Int {
		return 0, false
	}
	digits, base := integerDigits(n.Text)
	value, err := strconv.ParseInt(digits, base, 64)
	return value, err == nil
}

// BigInt returns the exact value of an Int, and nil for another kind.
func (n *Node) BigInt() *big.Int {
	if n.Kind != Int {
		return nil
	}
	value, _ := new(big.Int).SetString(integerDigits(n.Text))
	return value
}

// Float64 returns the value of a Float, or the float nearest to an Int.
func (n *Node) Float64() float64 {
	if n.Kind == Int {
		value, _ := new(big.Float).SetInt(n.BigInt()).Float64()
		return value
	}
	switch strings.ToLower(n.Text) {
	case ".inf", "+.inf":
		return math.Inf(1)
	case "-.inf":
		return math.Inf(-1)
	case ".nan":
		return math.NaN()
	}
	// Out of range, ParseFloat gives an infinity, which is the nearest value.
	value, _ := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64)
	return value
}

// Value returns the node as plain data: nil, bool, int64, *big.Int past 64 bits, float64, string,
// []any or map[string]any. A key that is not a string becomes its text.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		return n.Bool()
	case Int:
		if value, ok := n.Int64(); ok {
			return value
		}
		return n.BigInt()
	case Float:
		return n.Float64()
	case String:
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		values := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			values[entry.Key.String()] = entry.Value.Value()
		}
		return values
	default:
		return nil
	}
}

// String returns a scalar's text, and a list or a map on one line.
func (n *Node) String() string {
	if n.Scalar() {
		return n.Text
	}
	var line strings.Builder
	n.writeFlow(&line)
	return line.String()
}

func (n *Node) writeFlow(line *strings.Builder) {
	switch n.Kind {
	case List:
		line.WriteByte('[')
		for i, item := range n.Items {
			if i > 0 {
				line.WriteString(", ")
			}
			item.writeFlow(line)
		}
		line.WriteByte(']')
	case Map:
		line.WriteByte('{')
		for i, entry := range n.Entries {
			if i > 0 {
				line.WriteString(", ")
			}
			entry.Key.writeFlow(line)
			line.WriteString(": ")
			entry.Value.writeFlow(line)
		}
		line.WriteByte('}')
	case String:
		line.WriteString(strconv.Quote(n.Text))
	case Null:
		line.WriteString("null")
	default:
		line.WriteString(n.Text)
	}
}
