package cloutdoc

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/evaluate"
)

// The standard functions and constraints are evaluated in Go. These are for other programs that read the Clout.
var (
	//go:embed js/functions.js
	functionsLibrary string
	//go:embed js/constraints.js
	constraintsLibrary string
)

const (
	functionsName   = "calaf.lib.functions"
	constraintsName = "calaf.lib.constraints"
	// pendingFunction stands in for a function of TOSCA 2.0. Such a call is only written while it waits.
	pendingFunction = "exports.evaluate = () => null; // Not known before the service runs."
)

// provided names the scriptlets that every Clout has, and that the runtime here has its own copies of.
func provided() []string {
	return []string{"tosca.coerce", "tosca.outputs", "tosca.resolve", "tosca.lib.traversal", "tosca.lib.utils"}
}

// scriptlets gives the template's scriptlets and those that its values call, nested by the dots in their names.
func (w *writer) scriptlets() map[string]any {
	sources := make(map[string]string, len(w.model.Scriptlets)+len(w.called))
	for name := range w.called {
		if short, ok := strings.CutPrefix(name, functionPrefix); ok && evaluate.IsStandard(short) {
			sources[name] = fmt.Sprintf("exports.evaluate = require('%s').%s;", functionsName, short)
			sources[functionsName] = functionsLibrary
		} else if ok {
			sources[name] = pendingFunction
			// A custom function may read values, and tosca.lib.utils does that through the standard ones.
			if w.Library.Has(name) {
				sources[functionsName] = functionsLibrary
			}
		} else if short, ok := strings.CutPrefix(name, constraintPrefix); ok {
			sources[name] = fmt.Sprintf("exports.validate = require('%s').%s;", constraintsName, short)
			sources[constraintsName] = constraintsLibrary
		} else if converter, ok := strings.CutPrefix(name, guardPrefix); ok {
			sources[name] = fmt.Sprintf("exports.convert = value => value === null ? null : require(%q).convert(value);", converter)
		}
	}
	for name, s := range w.model.Scriptlets {
		sources[name] = s.Source
	}
	for _, name := range provided() {
		sources[name] = w.Library.Source(name)
	}
	root := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		nest(root, name, sources[name])
	}
	return root
}

// nest keeps the rest of a name in one key when its start is the name of another scriptlet.
func nest(section map[string]any, name, source string) {
	first, rest, dotted := strings.Cut(name, ".")
	if _, taken := section[first].(string); !dotted || taken {
		section[name] = source
		return
	}
	if section[first] == nil {
		section[first] = map[string]any{}
	}
	nest(section[first].(map[string]any), rest, source)
}

// Scriptlets gives the sources in a Clout by name, without those that only implement standard TOSCA.
func Scriptlets(clout map[string]any) map[string]string {
	sources := map[string]string{}
	var flatten func(prefix string, section map[string]any)
	flatten = func(prefix string, section map[string]any) {
		for name, entry := range section {
			if source, ok := entry.(string); ok {
				sources[prefix+name] = source
			} else {
				flatten(prefix+name+".", asMap(entry))
			}
		}
	}
	flatten("", child(clout, "metadata", "puccini", "scriptlets"))
	maps.DeleteFunc(sources, func(name, source string) bool {
		short := strings.TrimPrefix(strings.TrimPrefix(name, functionPrefix), constraintPrefix)
		return short != name && evaluate.IsStandard(short) || source == pendingFunction || slices.Contains(provided(), name) ||
			name == functionsName || name == constraintsName || name == "tosca.comparer.version" || strings.HasPrefix(name, guardPrefix)
	})
	return sources
}
