package render

import (
	"errors"
	"fmt"
	"math"
)

// appendObjects adds the objects in a scriptlet's result: one object, a List, or lists of these.
func appendObjects(objects []map[string]any, value any) (_ []map[string]any, err error) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			if objects, err = appendObjects(objects, item); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		if value["kind"] == "List" {
			return appendObjects(objects, value["items"])
		}
		if err := check(value); err != nil {
			return nil, fmt.Errorf("object %d %w", len(objects)+1, err)
		}
		objects = append(objects, value)
	default:
		return nil, fmt.Errorf("object %d is not a map", len(objects)+1)
	}
	return objects, nil
}

func check(object map[string]any) error {
	for _, field := range []struct {
		name  string
		value any
	}{{"apiVersion", object["apiVersion"]}, {"kind", object["kind"]}, {"metadata.name", child(object, "metadata")["name"]}} {
		if text, _ := field.value.(string); text == "" {
			return fmt.Errorf("has no %s", field.name)
		}
	}
	return checkValues(object)
}

// checkValues refuses what unstructured Kubernetes data cannot hold.
func checkValues(value any) error {
	switch value := value.(type) {
	case nil, string, bool, int64:
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("holds %v, which JSON cannot", value)
		}
	case []any:
		for _, item := range value {
			if err := checkValues(item); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, item := range value {
			if err := checkValues(item); err != nil {
				return err
			}
		}
	case uint64:
		return errors.New("holds an integer that is too large for Kubernetes")
	default:
		return errors.New("holds a value that JSON cannot")
	}
	return nil
}
