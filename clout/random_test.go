package clout_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const randomHead = plainHead + `
data_types:
  Pair:
    properties:
      left: { type: string }
      right: { type: integer, default: 7, constraints: [ { greater_or_equal: 0 } ] }
capability_types:
  Port:
    properties:
      number: { type: integer, default: 1 }
relationship_types:
  Link:
    properties:
      note: { type: string, default: none }
node_types:
  Part:
    properties:
      text: { type: string, constraints: [ { min_length: 1 } ] }
      number: { type: integer, constraints: [ { in_range: [ 0, 100 ] } ] }
      rank: { type: integer }
      size: { type: scalar-unit.size, constraints: [ { greater_than: 0 B } ] }
      delay: { type: scalar-unit.time }
      release: { type: version }
      since: { type: timestamp }
      span: { type: range }
      words: { type: list, entry_schema: string }
      pairs: { type: map, entry_schema: Pair }
    attributes:
      seeded: { type: string }
  Server:
    derived_from: Part
    capabilities:
      port: { type: Port, occurrences: [ 0, 3 ] }
  Hub:
    derived_from: Part
    capabilities:
      port: { type: Port, occurrences: [ 0, 2 ] }
  Client:
    derived_from: Part
    requirements:
    - link: { capability: Port, relationship: Link, occurrences: [ 0, 2 ] }
topology_template:
  inputs:
    word: { type: string, default: "a:b" }
    number: { type: integer }
  node_templates:
`

// generator writes a valid template, in which each node reads only those before it.
type generator struct {
	*rand.Rand
	earlier int
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// value gives a literal, or a reference to a path in an earlier node.
func (g generator) value(path, literal string) string {
	if g.earlier == 0 || g.IntN(2) == 0 {
		return literal
	}
	return fmt.Sprintf("{ get_property: [ n%d, %s ] }", g.IntN(g.earlier), path)
}

func (g generator) number() string {
	return g.value(g.pick("number", "pairs, one, right"), g.pick(fmt.Sprint(g.IntN(100)), "{ get_input: number }"))
}

func (g generator) size() string {
	return g.value("size", fmt.Sprint(g.pick("1", "2.5", "300"), g.pick(" B", " kB", "MiB", " gb")))
}

func (g generator) release() string {
	return g.value("release", g.pick("'1.10'", "2.0.1", "3.1.4.beta", "3.1.4.rc-15"))
}

func (g generator) text(depth int) string {
	switch choice := g.IntN(7); {
	case depth == 0 || choice == 0:
		return g.value(g.pick("text", "words, 1", "pairs, one, left"), g.pick("plain", "'1.10'", "'é: \"x\"'", "'true'", "{ get_input: word }"))
	case choice == 1 && g.earlier > 0:
		return fmt.Sprintf("{ get_attribute: [ n%d, seeded ] }", g.IntN(g.earlier))
	case choice == 2:
		// Puccini evaluates no call inside the list.
		return fmt.Sprintf("{ join: [ %s, '%s' ] }", g.value("words", "[ a, 1 ]"), g.pick("", ", "))
	case choice == 3:
		return fmt.Sprintf("{ token: [ { concat: [ x, %s, '/y' ] }, '/:', 0 ] }", g.text(depth-1))
	case choice == 4:
		return fmt.Sprintf("{ concat: [ %s, ' ', %s, 1.5, true ] }", g.size(), g.release())
	}
	return fmt.Sprintf("{ concat: [ %s, %s ] }", g.text(depth-1), g.text(depth-1))
}

func randomTemplate(seed uint64) string {
	const servers, clients = 6, 4
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var text strings.Builder
	text.WriteString(randomHead)
	for ; g.earlier < servers+clients; g.earlier++ {
		kind := "Client"
		if g.earlier < servers {
			kind = []string{"Hub", "Server"}[g.earlier%2]
		}
		fmt.Fprintf(&text, "    n%d:\n      type: %s\n      attributes: { seeded: %s }\n      properties:\n", g.earlier, kind, g.text(1))
		for _, property := range [][2]string{
			{"text", g.text(3)},
			{"number", g.number()},
			{"rank", fmt.Sprint(g.earlier)},
			{"size", g.size()},
			{"delay", g.value("delay", g.pick("1 d", "250 ms", "1.5 m"))},
			{"release", g.release()},
			{"since", g.value("since", g.pick("'2024-02-29'", "'2001-12-14T21:59:43.5-05:00'", "'2001-12-14 21:59:43'"))},
			{"span", g.value("span", g.pick("[ 1, 5 ]", "[ 0, UNBOUNDED ]"))},
			{"words", g.value("words", fmt.Sprintf("[ %s, %s ]", g.text(1), g.text(1)))},
			{"pairs", fmt.Sprintf("{ one: %s, two: { left: x, right: %s } }", g.value("pairs, two", "{ left: "+g.text(1)+" }"), g.number())},
		} {
			fmt.Fprintf(&text, "        %s: %s\n", property[0], property[1])
		}
		if g.earlier >= servers {
			target := g.pick(fmt.Sprint("node: n", g.earlier-servers), "node: Hub", "capability: Port",
				fmt.Sprintf("node_filter: { properties: [ { rank: { greater_than: %d } } ] }", g.IntN(3)))
			note := g.pick("{ get_property: [ TARGET, text ] }", "{ get_attribute: [ SOURCE, seeded ] }", g.text(1))
			fmt.Fprintf(&text, "      requirements:\n      - link: { %s, relationship: { properties: { note: %s } } }\n", target, note)
		}
	}
	fmt.Fprintf(&text, "  outputs:\n    last: { type: string, value: %s }\n", g.text(3))
	return text.String()
}
