package evaluate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// fitsSchema is the constraint "schema". A string is taken for the JSON that it holds, if it holds any.
func fitsSchema(_ *Run, data any, arguments []any) (bool, error) {
	text := Text(arguments[0])
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return false, errors.New("XML schemas cannot be checked, only JSON Schema")
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return false, fmt.Errorf("the schema is not JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	// The default loader would let a "$ref" read files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	const name = "tosca:schema"
	if err := compiler.AddResource(name, document); err != nil {
		return false, err
	}
	schema, err := compiler.Compile(name)
	if err != nil {
		return false, fmt.Errorf("the schema is not valid: %s", oneLine(err))
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(Text(data)))
	if err != nil {
		instance = Text(data)
	}
	if err := schema.Validate(instance); err != nil {
		_, causes, _ := strings.Cut(oneLine(err), "- ")
		return false, errors.New(causes)
	}
	return true, nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
