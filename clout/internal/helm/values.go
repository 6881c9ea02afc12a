package helm

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
)

func (r Release) values() (map[string]any, error) {
	base, err := loader.LoadValues(bytes.NewReader(r.ValuesFile))
	if err != nil {
		return nil, fmt.Errorf("the values file: %w", err)
	}
	values := map[string]any{}
	literal := strings.NewReplacer(",", `\,`, "=", `\=`)
	// In order, so that "service.port" refines "service".
	for _, key := range slices.Sorted(maps.Keys(r.Values)) {
		value := func([]rune) (any, error) { return clone(r.Values[key]), nil }
		if err := strvals.ParseIntoFile(literal.Replace(key)+"=-", values, value); err != nil {
			return nil, fmt.Errorf("value %q: %w", key, err)
		}
	}
	return loader.MergeMaps(base, values), nil
}

// clone keeps a chart's "set" and "merge" away from the caller's data.
func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, entry := range value {
			copied[key] = clone(entry)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, entry := range value {
			copied[i] = clone(entry)
		}
		return copied
	}
	return value
}

// checkValues stands in for Helm's own check, which would follow a schema's references to any file or host.
func checkValues(c *chart.Chart, values map[string]any) error {
	if c.Schema != nil {
		if err := checkSchema(c.Schema, values); err != nil {
			return fmt.Errorf("values.schema.json of %s: %w", c.Name(), err)
		}
	}
	for _, subchart := range c.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			if err := checkValues(subchart, own); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkSchema(text []byte, values map[string]any) error {
	const location = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	dropOutsideReferences(document)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		return err
	}
	if err := schema.Validate(values); err != nil {
		// The first line only names the location.
		_, causes, _ := strings.Cut(err.Error(), "\n")
		return errors.New(strings.TrimPrefix(strings.ReplaceAll(causes, "\n- ", "; "), "- "))
	}
	return nil
}

func dropOutsideReferences(schema any) {
	switch schema := schema.(type) {
	case map[string]any:
		if reference, ok := schema["$ref"].(string); ok && !strings.HasPrefix(reference, "#") {
			delete(schema, "$ref")
		}
		for _, entry := range schema {
			dropOutsideReferences(entry)
		}
	case []any:
		for _, entry := range schema {
			dropOutsideReferences(entry)
		}
	}
}
