package scriptlet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// transcribe writes a scriptlet's output. A string is written as it is. In YAML, a list is a stream of documents.
func transcribe(output []any, format string) ([]byte, error) {
	var out bytes.Buffer
	documents := 0
	for _, value := range output {
		if text, ok := value.(string); ok {
			out.WriteString(strings.TrimSuffix(text, "\n") + "\n")
			continue
		}
		items, ok := value.([]any)
		if !ok || format == "json" {
			items = []any{value}
		}
		for _, item := range items {
			text, err := encode(item, format, "  ")
			if err != nil {
				return nil, err
			}
			if documents++; documents > 1 && format != "json" {
				out.WriteString("---\n")
			}
			out.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	return out.Bytes(), nil
}

func encode(value any, format, indent string) (string, error) {
	var out strings.Builder
	switch format {
	case "json":
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", indent)
		err := encoder.Encode(value)
		return strings.TrimSuffix(out.String(), "\n"), err
	case "yaml", "":
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		err := errors.Join(encoder.Encode(value), encoder.Close())
		return out.String(), err
	}
	return "", fmt.Errorf("the format must be yaml or json, not %q", format)
}

// Decode reads a stream of YAML or JSON documents as plain data.
func Decode(text string) ([]any, error) {
	documents := []any{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		var document any
		if err == nil {
			keepText(&node)
			err = node.Decode(&document)
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, widen(document))
	}
}

// keepText has dates and the keys of maps read as strings, as JSON needs them.
func keepText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
		keepText(child)
	}
}

func widen(value any) any {
	switch value := value.(type) {
	case int:
		return int64(value)
	case []any:
		for i, item := range value {
			value[i] = widen(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = widen(item)
		}
	}
	return value
}
