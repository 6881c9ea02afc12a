package clout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout"
)

const inputTemplate = plainHead + `metadata:
  puccini.scriptlet:tosca.constraint.even: "exports.validate = n => n %% 2 === 0 || 'it is odd';"
data_types:
  Tree:
    properties:
      name: { type: string }
      weight: { type: float, default: 1 }
      children: { type: list, entry_schema: Tree, required: false }
topology_template:
  inputs:
    value: { %s }
  outputs:
    o: { value: { get_input: value } }
`

func TestConstraints(t *testing.T) {
	for _, c := range []struct{ kind, constraint, passes, breaks string }{
		{"integer", "equal: 3", "3", "4"},
		{"float", "equal: 3", "3.0", "3.1"},
		{"integer", "greater_than: 9007199254740992", "9007199254740993", "9007199254740992"},
		{"integer", "greater_or_equal: 3", "3", "2"},
		{"float", "less_than: 0.5", "0.4", "0.5"},
		{"string", "less_or_equal: b", "b", "ba"},
		{"integer", "in_range: [ 1, 5 ]", "5", "6"},
		{"range", "in_range: [ 1, 100 ]", "[ 1, 100 ]", "[ 2, UNBOUNDED ]"},
		{"string", "valid_values: [ a, b ]", "b", "c"},
		{"string", "length: 2", "é😀", "abc"},
		{"list, entry_schema: string", "min_length: 1", "[ a ]", "[]"},
		{"map, entry_schema: string", "max_length: 1", "{ a: b }", "{ a: b, c: d }"},
		{"string", "pattern: 'a|b'", "b", "axxx"},
		{"string", "pattern: '(?!x).+'", "yx", "xy"},
		{"scalar-unit.size", "greater_or_equal: 1 KiB", "1024 b", "1 kB"},
		{"scalar-unit.time", "valid_values: [ 0.3 s ]", "300 ms", "301 ms"},
		{"scalar-unit.frequency", "less_than: 1 GHz", "999 MHz", "1000 MHz"},
		{"scalar-unit.bitrate", "equal: 8 bps", "1 Bps", "1 bps"},
		{"version", "greater_than: '1.9'", "1.10", "1.9.0"},
		{"version", "less_than: 2.0.0", "2.0.0.rc-1", "2.0"},
		{"timestamp", "less_than: '2024-01-01'", "2024-01-01T00:30:00+01:00", "2024-01-01 00:30:00"},
		{"string", `schema: '{"type": "object", "required": ["a"]}'`, `{"a": 1}`, `{"b": 1}`},
		{"tosca.datatypes.json", "min_length: 1", `{"a": 1}`, `{a: 1}`},
		{"tosca.datatypes.xml", "min_length: 1", `<a/>`, `<a>`},
		{"integer", "even: []", "2", "3"},
	} {
		t.Run(c.kind+" "+c.constraint, func(t *testing.T) {
			template := compileText(t, fmt.Sprintf(inputTemplate, fmt.Sprintf("type: %s, constraints: [ { %s } ]", c.kind, c.constraint)))
			bindTemplate(t, template, clout.Inputs{"value": {Text: c.passes}})
			_, err := template.Bind(t.Context(), clout.Inputs{"value": {Text: c.breaks}})
			if !errors.Is(err, clout.ErrInput) || !strings.Contains(err.Error(), "service.yaml:12:") || !strings.Contains(err.Error(), "constraint") {
				t.Errorf("%s gave %v", c.breaks, err)
			}
		})
	}
}

func TestInputsAreReadByTheirType(t *testing.T) {
	for _, c := range []struct {
		definition string
		input      clout.Input
		want       string
	}{
		{"type: string", clout.Input{Text: "1.10"}, "1.10"},
		{"type: string", clout.Input{Text: "'3'"}, "3"},
		{"type: string", clout.Input{Text: "a: b # c\n"}, "a: b # c"},
		{"type: string", clout.Input{Text: "'a' # c"}, "'a' # c"},
		{"type: string", clout.Input{Text: "null"}, "null"},
		{"type: string", clout.Input{Text: ""}, ""},
		{"type: string", clout.Input{Text: "one\n two\n"}, "one\n two\n"},
		{"type: string", clout.Input{Text: "|\n  one\n  two\n"}, "one\ntwo\n"},
		{"type: string", clout.Input{Text: " '3'\n", Verbatim: true}, " '3'\n"},
		{"type: integer", clout.Input{Text: "3\n", Verbatim: true}, "3"},
		{"type: float", clout.Input{Text: "1"}, "1.0"},
		{"type: version", clout.Input{Text: "1.10"}, "1.10"},
		{"type: integer, default: 7", clout.Input{Text: ""}, "7"},
		{"type: list, entry_schema: string", clout.Input{Text: "[ 1.10, true ]"}, `["1.10","true"]`},
		{"type: map, entry_schema: string", clout.Input{Text: "{ get_input: value }"}, `{"get_input":"value"}`},
		{"type: Tree", clout.Input{Text: "{ name: 1, children: [ { name: b, weight: 2 } ] }"}, `{"children":[{"name":"b","weight":2.0}],"name":"1","weight":1.0}`},
	} {
		got := renderText(t, fmt.Sprintf(inputTemplate, c.definition), clout.Inputs{"value": c.input}).Outputs["o"].Text
		if got != c.want {
			t.Errorf("%s, %q: got %q, want %q", c.definition, c.input.Text, got, c.want)
		}
	}
}

func TestFaultyInputsAreNamedAtTheirDefinition(t *testing.T) {
	for _, c := range []struct{ definition, name, text, want string }{
		{"type: integer", "value", "'3'", `input "value" must be an integer, not the string "3"`},
		{"type: integer", "value", "1.5", "must be an integer"},
		{"type: integer", "value", "", "is required"},
		{"type: integer", "value", "[", "YAML"},
		{"type: integer", "vaule", "1", `no input named "vaule"; did you mean "value"?`},
		{"type: string", "value", "\xff\xfe", "not UTF-8"},
		{"type: boolean", "value", "yes", "must be a boolean"},
		{"type: scalar-unit.size", "value", "5 parsecs", "units"},
		{"type: timestamp", "value", "2023-02-29", "must be a timestamp"},
		{"type: range", "value", "[ 2, 1 ]", "must be a range"},
		{"type: Tree", "value", "{ name: a, children: [ { nmae: b } ] }", `input "value".children[0]: Tree has no property "nmae"; did you mean "name"?`},
		{"type: Tree", "value", "{}", `lacks the required property "name"`},
	} {
		err := refusal(t, fmt.Sprintf(inputTemplate, c.definition), clout.Inputs{c.name: {Text: c.text}}, "service.yaml:12:", c.want)
		if !errors.Is(err, clout.ErrInput) {
			t.Errorf("not ErrInput: %v", err)
		}
	}
}

const placedInput = plainHead + `node_types:
  N:
    properties:
      port: { type: integer, constraints: [ { less_than: 100 } ] }
topology_template:
  inputs:
    port: { %s }
  node_templates:
    n: { type: N, properties: { port: { get_input: port } } }
`

func TestWhoIsBlamedForAValueThatBreaksAConstraint(t *testing.T) {
	given := refusal(t, fmt.Sprintf(placedInput, "type: integer"), clout.Inputs{"port": {Text: "100"}}, "service.yaml:10:", "n.port is 100")
	own := refusal(t, fmt.Sprintf(placedInput, "type: integer, default: 100"), nil, "n.port is 100")
	if !errors.Is(given, clout.ErrInput) || errors.Is(own, clout.ErrInput) {
		t.Errorf("a given input is blamed: %t; a default is: %t", errors.Is(given, clout.ErrInput), errors.Is(own, clout.ErrInput))
	}
}

func TestValidateNeedsNoInputsButKnowsTheirTypes(t *testing.T) {
	if err := compileText(t, fmt.Sprintf(placedInput, "type: integer")).Validate(t.Context()); err != nil {
		t.Error(err)
	}
	err := compileText(t, fmt.Sprintf(placedInput, "type: string")).Validate(t.Context())
	if err == nil || !strings.Contains(err.Error(), "n.port must be an integer") {
		t.Errorf("got %v", err)
	}
}
