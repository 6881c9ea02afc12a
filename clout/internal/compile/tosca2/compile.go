// Package tosca2 compiles TOSCA 2.0 into the model that the evaluator runs.
//
// It does the work that the specification gives to the parser: the grammar, imports and namespaces, the rules of
// derivation and refinement, the types of literals, and the signatures and paths of functions. Validation clauses,
// counts and the choice of targets need values, so they are the evaluator's.
//
// A 2.0 file may import 1.x files, as the built-in profiles are. Their definitions are read by the same code,
// which is lenient where a file is marked legacy.
package tosca2

import (
	"io/fs"
	"maps"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// Version is the tosca_definitions_version of the files that this package compiles.
const Version = "tosca_2_0"

// mostProblems keeps a file that is wrong throughout from costing more to report than to read.
const mostProblems = 200

// Location is where a file is: in the template's tree, or among the built-in profiles.
type Location struct {
	Path    string
	Builtin bool
}

// Host is what the front ends of all versions share: the template's files, and the limits.
// It reports its own problems, and panics to end a compile that has passed a limit.
type Host interface {
	// Read gives a file's bytes, and Parse its content.
	Read(file Location, namedAt model.Position) ([]byte, bool)
	Parse(file Location, namedAt model.Position) *yamldoc.Node
	// Locate finds a file or a folder that another names. Import does so too, but may give a built-in profile instead.
	Locate(from Location, written string) (Location, error)
	Import(from Location, written string, at model.Position) (Location, error)
	// Verify holds an artifact's file to its checksum.
	Verify(artifact *model.Artifact, at model.Position)
	// Spend charges for values that are about to be made.
	Spend(values int, at model.Position)
}

// Source is a template to compile.
type Source struct {
	Host Host
	Tree fs.FS
	// Entry is the main file's path, and Root its content.
	Entry string
	Root  *yamldoc.Node
	// MostNodes bounds the node templates.
	MostNodes int
}

type compiler struct {
	Source
	problems problem.Problems
	template *model.Template

	files map[location]*file
	// loaded has each file after those that it imports.
	loaded []*file
	// profiles are the tree's files by the profile that they declare.
	profiles   map[string][]string
	canonical  map[lookup]bool
	primitives map[string]*definedType
	functions  table[function]

	schemas        []*schema
	schemasWritten int
	inferred       map[*model.Value]*schema
	deferred       []func()

	inputs, outputs table[definition]
	nodes           table[nodeTemplate]
	relationships   table[item]
	groups          table[group]
	workflows       table[workflow]
}

// Compile compiles a template with its imports. The template is only of use if the problems are all warnings.
func Compile(source Source) (*model.Template, problem.Problems) {
	c := &compiler{
		Source:   source,
		template: &model.Template{Version: Version, Scriptlets: map[string]model.Scriptlet{}},
		files:    map[location]*file{}, canonical: map[lookup]bool{}, primitives: map[string]*definedType{},
		inferred: map[*model.Value]*schema{},
	}
	where := location{path: source.Entry}
	if main := c.load(where, item{file: &file{location: where}}, ""); main != nil {
		c.compile(main)
	}
	return c.template, c.problems
}

func (c *compiler) compile(main *file) {
	c.template.Description, c.template.Metadata = description(main.root), metadata(main.root)
	maps.DeleteFunc(c.template.Metadata, func(key, _ string) bool {
		return strings.HasPrefix(key, scriptletPrefix) || strings.HasPrefix(key, scriptletImportPrefix)
	})
	service := main.root.get("service_template")
	c.declareRefinedFunctions(service.get("functions"))
	// The list grows when a 1.x file first needs the normative types.
	for n := 0; n < len(c.loaded); n++ {
		if f := c.loaded[n]; !f.builtin {
			c.readDefinitions(f)
		}
	}
	c.serviceTemplate(main.root.key("service_template"), service)
	for n := 0; n < len(c.functions.names); n++ {
		c.writeFunction(c.functions.get(c.functions.names[n]))
	}
	for len(c.deferred) > 0 || c.schemasWritten < len(c.schemas) {
		for ; len(c.deferred) > 0; c.deferred = c.deferred[1:] {
			c.deferred[0]()
		}
		c.writeSchemas()
	}
}

// readDefinitions reads all that a file defines, so that a fault shows even in a type that nothing uses.
func (c *compiler) readDefinitions(f *file) {
	c.checkNamespaces(f)
	for k := range kinds {
		for _, t := range f.types[k].all() {
			c.requirementsOf(c.fill(t))
		}
	}
	if service := f.root.key("service_template"); service.present() && f.path != c.Entry {
		c.warn(service, "only the definitions of an imported file are used, not its service_template")
	}
}

// later runs a check once every type and template has been read.
func (c *compiler) later(check func()) { c.deferred = append(c.deferred, check) }

// flooded says that there are so many problems that looking for hints is no longer worth its time.
func (c *compiler) flooded() bool { return len(c.problems) > mostProblems }
