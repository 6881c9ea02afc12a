package compile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
)

// kind is a pointer to one of Puccini's entity types. Each kind has names of its own.
type kind = reflect.Type

func kindOf[T any]() kind { return reflect.TypeFor[*T]() }

// sectionKind gives the kind of the types under a keyname of a file, or nil.
func sectionKind(keyname string) kind {
	switch keyname {
	case "artifact_types":
		return kindOf[tosca.ArtifactType]()
	case "capability_types":
		return kindOf[tosca.CapabilityType]()
	case "data_types":
		return kindOf[tosca.DataType]()
	case "group_types":
		return kindOf[tosca.GroupType]()
	case "interface_types":
		return kindOf[tosca.InterfaceType]()
	case "node_types":
		return kindOf[tosca.NodeType]()
	case "policy_types":
		return kindOf[tosca.PolicyType]()
	case "relationship_types":
		return kindOf[tosca.RelationshipType]()
	}
	return nil
}

type name struct {
	kind kind
	text string
}

// declaration is something that has a name: a type, a template, a workflow or a repository.
type declaration struct {
	name
	file *file
	// entity is nil until block has been read.
	entity any
	block  *block

	inherited bool
	canonical string
	id        model.TypeID
}

// declareAll gives a file the names of what was read from it.
func (c *compiler) declareAll(f *file, root any) {
	c.walk(reflect.ValueOf(root), func(entity reflect.Value, p *plan) bool {
		if p.name == nil {
			return true
		}
		d := &declaration{name: name{entity.Type(), entity.Elem().FieldByIndex(p.name).String()}, file: f, entity: entity.Interface()}
		if strings.Contains(d.text, ":") {
			c.fail(c.position(contextual(entity)), "the name %q cannot have a colon, which sets off an import's prefix", d.text)
		}
		if f.names[d.name] != nil {
			c.fail(c.position(contextual(entity)), "there is already %s named %q", article(noun(d.kind)), d.text)
		}
		f.names[d.name], c.declared[d.entity] = d, d
		return false
	})
	c.unsettled = append(c.unsettled, &declaration{file: f, entity: root})
}

type lookup struct {
	file *file
	name
}

// visible returns what a name may mean in a file, normative types aside.
func (c *compiler) visible(f *file, n name) []*declaration {
	found, seen := c.found[lookup{f, n}]
	if seen {
		return found
	}
	c.spend(1+len(f.imports), c.reading)
	if own := f.names[n]; own != nil {
		found = append(found, own)
	}
	for _, other := range f.imports {
		inner, ok := other.strip(n.text)
		if !ok {
			continue
		}
		for _, d := range c.visible(other.file, name{n.kind, inner}) {
			if len(found) < 2 && !slices.Contains(found, d) {
				found = append(found, d)
			}
		}
	}
	c.found[lookup{f, n}] = found
	return found
}

// strip gives the name that the imported file has for one of the importer's.
func (i imported) strip(text string) (string, bool) {
	if i.prefix == "" {
		return text, true
	}
	return strings.CutPrefix(text, i.prefix+":")
}

// find returns what a name means in a file, or nil. What the template declares wins over a normative type.
func (c *compiler) find(f *file, n name, at func() problem.Position) *declaration {
	var d *declaration
	if found := c.visible(f, n); len(found) == 0 {
		d = c.findNormative(f, n)
	} else if d = found[0]; len(found) > 1 {
		c.fail(at(), "the %s %q is ambiguous: %s and %s both declare it; give an import a namespace_prefix",
			noun(n.kind), n.text, found[0].file.display(), found[1].file.display())
	}
	if d != nil && d.entity == nil {
		c.readBlock(d)
	}
	return d
}

// findNormative looks among the types of the entry's version first, so that all files agree on what a Root is.
func (c *compiler) findNormative(f *file, n name) *declaration {
	if d := c.normativeTypes(c.template.Version).names[n]; d != nil {
		return d
	}
	if d := c.normativeTypes(f.version).names[n]; d != nil {
		return d
	}
	for _, other := range f.imports {
		if inner, ok := other.strip(n.text); ok && other.prefix != "" {
			return c.findNormative(other.file, name{n.kind, inner})
		}
	}
	return nil
}

// resolve finds a name while lowering, when what it brings in must be settled at once.
func resolve[T any](c *compiler, at place, text string) *T {
	d := c.find(at.file, name{kindOf[T](), text}, at.position)
	if d == nil {
		return nil
	}
	c.settle()
	return d.entity.(*T)
}

// unknown reports a name that is none of some kinds.
func (c *compiler) unknown(f *file, at problem.Position, text string, kinds ...kind) {
	nouns := make([]string, len(kinds))
	for i, k := range kinds {
		nouns[i] = noun(k)
	}
	hint := ""
	if len(c.problems) <= maxProblems {
		hint = c.nameHint(f, text, kinds)
	}
	c.fail(at, "there is no %s named %q%s", strings.Join(nouns, " or "), text, hint)
}

func (c *compiler) nameHint(f *file, text string, kinds []kind) string {
	var candidates []string
	otherKind := ""
	c.eachName(f, func(n name) {
		if slices.Contains(kinds, n.kind) {
			candidates = append(candidates, n.text)
		} else if n.text == text {
			otherKind = max(otherKind, noun(n.kind))
		}
	})
	slices.Sort(candidates)
	bare := text[strings.LastIndex(text, ":")+1:]
	for _, candidate := range candidates {
		if strings.HasSuffix(candidate, ":"+bare) && !strings.HasPrefix(candidate, "tosca:") {
			return fmt.Sprintf("; did you mean %q?", candidate)
		}
	}
	if otherKind != "" {
		return "; that is " + article(otherKind)
	}
	if hint := problem.DidYouMean(text, candidates); hint != "" {
		return hint
	}
	prefix, _, prefixed := strings.Cut(text, ":")
	if prefixed && !slices.ContainsFunc(candidates, func(candidate string) bool { return strings.HasPrefix(candidate, prefix+":") }) &&
		!slices.ContainsFunc(f.imports, func(i imported) bool { return i.prefix == prefix }) {
		return fmt.Sprintf("; no import of this file has the namespace_prefix %q", prefix)
	}
	return ""
}

// eachName yields the names that a file sees, each file's under the shortest chain of imports that leads to it.
func (c *compiler) eachName(f *file, yield func(name)) {
	seen := map[*file]bool{f: true}
	for queue := []imported{{"", f}, {"", c.normativeTypes(f.version)}}; len(queue) > 0; queue = queue[1:] {
		for n := range queue[0].names {
			yield(name{n.kind, queue[0].prefix + n.text})
		}
		for _, other := range queue[0].imports {
			if !seen[other.file] {
				seen[other.file] = true
				queue = append(queue, imported{queue[0].prefix + strings.TrimPrefix(other.prefix+":", ":"), other.file})
			}
		}
	}
}

// canonicalName gives a type's name in the Clout. Types that would share one are told apart by their files.
func (c *compiler) canonicalName(entity any) string {
	d := c.declared[entity]
	if d == nil {
		return ""
	}
	if d.canonical != "" {
		return d.canonical
	}
	if given, ok := typeOf(entity).Metadata["tosca.canonical-name"]; ok {
		d.canonical = given
		return given
	}
	d.canonical = strings.TrimPrefix(d.file.namespace+"::"+d.text, "::")
	if c.names[name{d.kind, d.canonical}] != nil {
		d.canonical = d.file.display() + "::" + d.text
	}
	c.names[name{d.kind, d.canonical}] = d
	return d.canonical
}

// typeOf gives the part that all kinds of type have.
func typeOf(entity any) *tosca.Type {
	t, _ := reflect.ValueOf(entity).Elem().Field(0).Interface().(*tosca.Type)
	return t
}
