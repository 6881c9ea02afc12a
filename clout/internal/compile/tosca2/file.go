package tosca2

import (
	"bytes"
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// file is a TOSCA file with what it declares.
type file struct {
	location
	root item
	// legacy says that the file is in TOSCA 1.x, whose definitions are read by that version's grammar.
	legacy bool
	// profile is the namespace of the canonical names of its types.
	profile string
	imports []imported
	// incomplete says that an import failed, so a name that is not found may be no fault of its own.
	incomplete bool

	types        [kinds]table[definedType]
	functions    table[function]
	repositories table[repository]
	found        map[lookup]*definedType
}

// imported is a file under the namespace that an import gives it.
type imported struct {
	file      *file
	namespace string
	at        item
}

type repository struct {
	url string
	key item
}

// load reads a file and its imports, once. It gives nil when the file cannot be read, and reports why.
func (c *compiler) load(where location, from item, profile string) *file {
	if f, seen := c.files[where]; seen {
		return f
	}
	f := &file{location: where, profile: profile, found: map[lookup]*definedType{}}
	c.files[where] = nil
	var generated []byte
	switch {
	case where.builtin:
		text := c.read(where, from)
		if bytes.HasPrefix(text, []byte("# Code generated")) {
			text, generated = text[:bytes.LastIndexByte(text[:max(0, bytes.Index(text, []byte("_types:")))], '\n')+1], text
		}
		f.root = c.parseBuiltIn(f, text)
	case where.path == c.Entry:
		f.root = item{c.Root, f}
	default:
		f.root = item{c.Host.Parse(where.forHost(), from.at()), f}
	}
	if !f.root.present() || !c.readVersion(f) {
		return nil
	}
	c.files[where] = f
	c.readHeader(f)
	c.readImports(f)
	c.declare(f)
	c.index(f, generated)
	c.loaded = append(c.loaded, f)
	return f
}

func (c *compiler) parseBuiltIn(f *file, text []byte) item {
	document, err := yamldoc.Parse(text, yamldoc.Limits{})
	if err != nil {
		c.fail(item{file: f}, "this is not a TOSCA file: %v", err)
		return item{file: f}
	}
	return item{document.Root, f}
}

func (c *compiler) readVersion(f *file) bool {
	const keyname = "tosca_definitions_version"
	if !c.expect(f.root, yamldoc.Map, "a TOSCA file") {
		return false
	}
	version := c.mandatory(f.root, f.root, keyname, "a TOSCA file")
	versions := []string{Version, "tosca_simple_yaml_1_3", "tosca_simple_yaml_1_2", "tosca_simple_yaml_1_1", "tosca_simple_yaml_1_0"}
	switch {
	case !c.expect(version, yamldoc.String, keyname):
		return false
	case !slices.Contains(versions, version.Text):
		c.fail(version, "unknown %s %q%s", keyname, shorten(version.Text), problem.DidYouMean(version.Text, versions))
		return false
	}
	f.legacy = version.Text != Version
	if !f.legacy && f.root.Entries[0].Key.Text != keyname {
		c.fail(f.root.key(keyname), "%s must be the first keyname of the file", keyname)
	}
	return true
}

func (c *compiler) readHeader(f *file) {
	keynames := []string{
		"tosca_definitions_version", "dsl_definitions", "repositories", "functions", "profile", "imports", "service_template",
	}
	for k := range kinds {
		keynames = append(keynames, k.section())
	}
	c.keynames(f.root, "a TOSCA file", keynames...)
	c.readScriptlets(f)
	c.readRepositories(f)
	if f.legacy {
		if namespace := c.text(f.root.get("namespace"), "namespace"); namespace != "" {
			f.profile = namespace
		}
		return
	}
	if profile := c.name(f.root.get("profile"), "profile"); profile != "" {
		f.profile = profile
		if service := f.root.key("service_template"); service.present() {
			c.fail(service, "a file that defines a profile must not have a service_template; move it to a file that imports the profile")
		}
	}
	// Metadata may be any YAML, but this entry is the name that the template goes by.
	if name := f.root.get("metadata").get("template_name"); name.present() && name.Scalar() {
		c.text(name, "template_name")
	}
	for key, value := range c.named(f.root.get("dsl_definitions"), "dsl_definitions") {
		if !anchored(value.Node) {
			c.fail(key, "the DSL definition %q has no anchor, so nothing can use it; write \"%s: &%s\"", key.Text, key.Text, key.Text)
		}
	}
}

func anchored(node *yamldoc.Node) bool {
	return node.Anchored || slices.ContainsFunc(node.Items, anchored) ||
		slices.ContainsFunc(node.Entries, func(entry yamldoc.Entry) bool { return anchored(entry.Value) })
}

func (c *compiler) readRepositories(f *file) {
	for key, body := range c.named(f.root.get("repositories"), "repositories") {
		address := body
		if !body.is(yamldoc.String) {
			address = item{file: f}
			if c.keynames(body, "a repository", "url") {
				address = c.mandatory(key, body, "url", "a repository")
			}
		}
		f.repositories.put(key.Text, &repository{url: c.name(address, "a repository's url"), key: key})
	}
}

const (
	scriptletPrefix       = "puccini.scriptlet:"
	scriptletImportPrefix = "puccini.scriptlet.import:"
)

// readScriptlets takes the scriptlets that a file's metadata declares. Those of an importing file win.
func (c *compiler) readScriptlets(f *file) {
	section := f.root.get("metadata")
	if f.normative || !section.is(yamldoc.Map) {
		return
	}
	for _, entry := range section.Entries {
		value := item{entry.Value, f}
		name, inline := strings.CutPrefix(entry.Key.Text, scriptletPrefix)
		source := ""
		if inline {
			source = c.text(value, "a scriptlet")
		} else if name, _ = strings.CutPrefix(name, scriptletImportPrefix); name == entry.Key.Text {
			continue
		} else if c.name(value, "a scriptlet's file") != "" {
			source = c.readScript(value)
		}
		if earlier, taken := c.template.Scriptlets[name]; !taken || earlier.Builtin && !f.builtin {
			c.template.Scriptlets[name] = model.Scriptlet{Source: source, Builtin: f.builtin, At: value.at()}
		}
	}
}

// declare notes the names of a file's types and functions. Their bodies are read when they are needed.
func (c *compiler) declare(f *file) {
	for k := range kinds {
		for key, body := range c.named(f.root.get(k.section()), k.section()) {
			c.declareType(&definedType{kind: k, name: key.Text, key: key, body: body})
		}
	}
	for key, body := range c.named(f.root.get("functions"), "functions") {
		c.declareFunction(key, body)
	}
}

// index declares the types of a generated profile without parsing them: a template uses few of its hundreds.
// In such a file a section starts at column 1 and a type at column 3.
func (c *compiler) index(f *file, text []byte) {
	var (
		last           *definedType
		section        = kinds
		number, offset int
	)
	for line := range bytes.Lines(text) {
		number++
		name := string(bytes.TrimRight(line, ":\r\n"))
		switch {
		case name == "" || strings.HasPrefix(name, "   "):
		case name[0] != ' ':
			last = nil
			for section = 0; section < kinds && section.section() != name; {
				section++
			}
		case section < kinds:
			name, _, _ = strings.Cut(name[2:], ":")
			key := item{&yamldoc.Node{Kind: yamldoc.String, Text: name, Line: number, Column: 3}, f}
			last = &definedType{kind: section, name: name, key: key, unparsed: text[offset:offset]}
			c.declareType(last)
		}
		if last != nil {
			last.unparsed = last.unparsed[:len(last.unparsed)+len(line)]
		}
		offset += len(line)
	}
}

// parseBody parses a type that index has declared.
func (c *compiler) parseBody(t *definedType) {
	t.body = item{file: t.key.file}
	if block := c.parseBuiltIn(t.key.file, t.unparsed); block.is(yamldoc.Map) {
		t.body.Node = block.Entries[0].Value
		moveDown(t.body.Node, t.key.Line-1)
	}
	t.unparsed = nil
}

func moveDown(node *yamldoc.Node, lines int) {
	node.Line += lines
	for _, entry := range node.Entries {
		moveDown(entry.Key, lines)
		moveDown(entry.Value, lines)
	}
	for _, entry := range node.Items {
		moveDown(entry, lines)
	}
}
