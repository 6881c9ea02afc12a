package compile

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tliron/puccini/tosca/grammars/tosca_v1_0"
	"github.com/tliron/puccini/tosca/grammars/tosca_v1_1"
	"github.com/tliron/puccini/tosca/grammars/tosca_v1_2"
	"github.com/tliron/puccini/tosca/grammars/tosca_v1_3"
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

const (
	versionKey    = "tosca_definitions_version"
	latestVersion = "tosca_simple_yaml_1_3"
	nfvVersion    = "tosca_simple_profile_for_nfv_1_0"
	tosca2Version = "tosca_2_0"
)

func stockGrammars() map[string]*parsing.Grammar {
	return map[string]*parsing.Grammar{
		"tosca_simple_yaml_1_0": &tosca_v1_0.Grammar,
		"tosca_simple_yaml_1_1": &tosca_v1_1.Grammar,
		"tosca_simple_yaml_1_2": &tosca_v1_2.Grammar,
		latestVersion:           &tosca_v1_3.Grammar,
		nfvVersion:              &tosca_v1_2.Grammar,
	}
}

// fileKey names a file of the tree or of the built-in profiles.
type fileKey struct {
	path    string
	builtin bool
}

// file is one TOSCA file. It is read once, however many import it.
type file struct {
	fileKey
	version    string
	grammar    *parsing.Grammar
	namespace  string
	imports    []imported
	names      map[name]*declaration
	scriptlets []scriptletDeclaration
	open       bool // its imports are being read
}

// imported is a file as another sees it.
type imported struct {
	prefix string
	*file
}

// display is the name that positions have.
func (k fileKey) display() string {
	if k.builtin {
		return "profiles/" + k.path
	}
	return k.path
}

func (k fileKey) at(node *yamldoc.Node) problem.Position {
	return problem.Position{File: k.display(), Line: node.Line, Column: node.Column}
}

// readEntry reads the service template and all that it imports. It returns nil when there is nothing to go on with.
func (c *compiler) readEntry(entry string) *tosca.ServiceFile {
	key := fileKey{path: entry}
	root := c.parse(key, problem.Position{File: entry})
	if root == nil {
		return nil
	}
	if version := root.Get(versionKey); version != nil && version.Text == tosca2Version {
		c.compileVersion2(entry, root)
		return nil
	}
	f := c.newFile(key, root)
	if f == nil {
		return nil
	}
	if nodes := root.Get("topology_template").Get("node_templates"); nodes != nil && len(nodes.Entries) > c.limits.Nodes {
		c.refuse(f.at(nodes.Entries[c.limits.Nodes].Key), "there are %d node templates, which is over the limit of %d", len(nodes.Entries), c.limits.Nodes)
	}
	c.template.Version = f.version
	service := c.read(f, "$Root", "", root).(*tosca.ServiceFile)
	c.declareAll(f, service)
	c.readImports(f, service.File, "", 0)
	return service
}

// load returns a file's bytes, within what is left of the limit.
func (c *compiler) load(key fileKey, namedAt problem.Position) ([]byte, bool) {
	if key.builtin {
		data, err := fs.ReadFile(builtinFiles(), key.path)
		return data, err == nil
	}
	// UTF-32 is the most that decoding can shrink.
	if info, err := fs.Stat(c.tree, key.path); err == nil && info.Size() > 4*(c.limits.Bytes-c.bytes) {
		c.refuse(namedAt, "%s takes the template's text over the limit of %d bytes", key.path, c.limits.Bytes)
	}
	data, err := fs.ReadFile(c.tree, key.path)
	if err != nil {
		c.fail(namedAt, "cannot read the file: %v", err)
	}
	return data, err == nil
}

// parse reads a file of the tree as YAML.
func (c *compiler) parse(key fileKey, namedAt problem.Position) *yamldoc.Node {
	data, ok := c.load(key, namedAt)
	if !ok {
		return nil
	}
	document, err := yamldoc.Parse(data, yamldoc.Limits{Bytes: c.limits.Bytes, Spent: c.bytes, Depth: c.limits.Depth})
	if faults, ok := errors.AsType[yamldoc.Faults](err); ok {
		for _, fault := range faults {
			if faults.Empty() {
				fault.Message += "; a TOSCA file starts with \"" + versionKey + ": " + latestVersion + "\""
			}
			c.fail(problem.Position{File: key.path, Line: fault.Line, Column: fault.Column}, "%s", fault.Message)
		}
		return nil
	}
	c.bytes += document.Size
	return document.Root
}

// newFile picks the grammar that a file asks for.
func (c *compiler) newFile(key fileKey, root *yamldoc.Node) *file {
	version := root.Get(versionKey)
	if version == nil {
		c.fail(key.at(root), "%s", missingVersion(root))
		return nil
	}
	stock := stockGrammars()[version.Text]
	switch {
	case version.Text == tosca2Version:
		c.fail(key.at(version), "a TOSCA 2.0 file cannot be imported by one in TOSCA 1")
		return nil
	case stock == nil:
		known := append(slices.Sorted(maps.Keys(stockGrammars())), tosca2Version)
		c.fail(key.at(version), "%s %q is not one of %s", versionKey, version, strings.Join(known, ", "))
		return nil
	}
	f := &file{fileKey: key, version: version.Text, grammar: c.grammar(stock), names: map[name]*declaration{}}
	c.files[key] = f
	return f
}

func missingVersion(root *yamldoc.Node) string {
	if root.Kind != yamldoc.Map {
		return "this is not a TOSCA file: it holds " + article(root.Kind.String()) + ", not a map with " + versionKey
	}
	if root.Get("apiVersion") != nil && root.Get("kind") != nil {
		return versionKey + ` is missing: this is a Kubernetes manifest, which "calaf import" turns into a template`
	}
	for _, entry := range root.Entries {
		if problem.DidYouMean(entry.Key.Text, []string{versionKey}) != "" {
			return versionKey + ` is missing; is "` + entry.Key.Text + `" a misspelling of it?`
		}
	}
	return versionKey + ` is missing; start the file with "` + versionKey + ": " + latestVersion + `"`
}

// readImports reads what a file imports, depth first and in the order written. A file with no namespace takes
// that of the first to import it.
func (c *compiler) readImports(f *file, entity *tosca.File, outerNamespace string, depth int) {
	f.namespace = outerNamespace
	if entity.Profile != nil {
		f.namespace = *entity.Profile
	}
	f.open = true
	for _, definition := range entity.Imports {
		key, ok := c.importedFile(f, entity, definition)
		if !ok {
			continue
		}
		at := c.position(definition)
		if depth >= c.limits.Depth {
			c.refuse(at, "imports are nested deeper than the limit of %d", c.limits.Depth)
		}
		target, seen := c.files[key]
		if !seen {
			target = c.readImport(key, at, f.namespace, depth+1)
			c.files[key] = target
		}
		switch {
		case target == nil:
			c.incomplete = true
		case target.open:
			c.fail(at, "importing %q makes a cycle: that file imports this one", *definition.URL)
		default:
			f.imports = append(f.imports, imported{text(definition.Namespace), target})
		}
	}
	f.open = false
	c.order = append(c.order, f)
}

func (c *compiler) readImport(key fileKey, namedAt problem.Position, outerNamespace string, depth int) *file {
	var root *yamldoc.Node
	var blocks []block
	if key.builtin {
		root, blocks = c.outline(key)
	} else {
		root = c.parse(key, namedAt)
	}
	if root == nil {
		return nil
	}
	f := c.newFile(key, root)
	if f == nil {
		return nil
	}
	if at := slices.IndexFunc(root.Entries, func(e yamldoc.Entry) bool { return e.Key.Text == "topology_template" }); at >= 0 {
		c.problems.Warn(f.at(root.Entries[at].Key), "the topology_template of an imported file has no effect; only its types are used")
		root = &yamldoc.Node{Kind: yamldoc.Map, Line: root.Line, Column: root.Column, Entries: slices.Delete(slices.Clone(root.Entries), at, at+1)}
	}
	entity := c.read(f, "$File", "", root).(*tosca.File)
	c.declareAll(f, entity)
	for i := range blocks {
		f.declareBlock(&blocks[i])
	}
	c.readImports(f, entity, outerNamespace, depth)
	return f
}

// text gives an optional string's value.
func text(optional *string) string {
	if optional == nil {
		return ""
	}
	return *optional
}

func article(noun string) string {
	switch {
	case noun == "null":
		return "nothing"
	case strings.ContainsAny(noun[:1], "aeiou"):
		return "an " + noun
	}
	return "a " + noun
}
