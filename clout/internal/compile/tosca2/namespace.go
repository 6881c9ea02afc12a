package tosca2

import (
	"strings"
	"unicode"

	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// lookup is a question for a type by name.
type lookup struct {
	kind kind
	name string
}

// find gives what a name means in a file: the file's own definition, or else the first that its imports have.
func find[T any](f *file, name string, declared func(*file) table[T]) *T {
	type visit struct {
		file *file
		name string
	}
	seen := map[visit]bool{}
	var search func(f *file, name string) *T
	search = func(f *file, name string) *T {
		if found := declared(f).get(name); found != nil || seen[visit{f, name}] {
			return found
		}
		seen[visit{f, name}] = true
		for _, i := range f.imports {
			inner, inside := name, true
			if i.namespace != "" {
				inner, inside = strings.CutPrefix(name, i.namespace+":")
			}
			if !inside {
				continue
			}
			if found := search(i.file, inner); found != nil {
				return found
			}
		}
		return nil
	}
	return search(f, name)
}

// visible lists the names that a file can use, each under one of its namespaces.
func visible[T any](f *file, declared func(*file) table[T]) []string {
	var names []string
	seen := map[*file]bool{}
	for queue := []imported{{file: f}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if seen[at.file] {
			continue
		}
		seen[at.file] = true
		for _, name := range declared(at.file).names {
			names = append(names, at.namespace+name)
		}
		for _, i := range at.file.imports {
			if i.namespace != "" {
				i.namespace += ":"
			}
			queue = append(queue, imported{file: i.file, namespace: at.namespace + i.namespace})
		}
	}
	return names
}

// hint suggests a name that is spelled alike, or the same name in a namespace.
func hint(name string, candidates []string) string {
	for _, candidate := range candidates {
		if strings.HasSuffix(candidate, ":"+name) {
			return `; did you mean "` + candidate + `"?`
		}
	}
	return problem.DidYouMean(name, candidates)
}

func typesOf(k kind) func(*file) table[definedType] {
	return func(f *file) table[definedType] { return f.types[k] }
}

func functionsOf(f *file) table[function] { return f.functions }

func repositoriesOf(f *file) table[repository] { return f.repositories }

func (c *compiler) declareType(t *definedType) {
	f := t.key.file
	f.types[t.kind].put(t.name, t)
	t.canonical = t.name
	switch {
	case f.normative:
		short := shorthand(t.name)
		f.types[t.kind].put(short, t)
		t.canonical = "tosca::" + short
	case f.profile != "":
		t.canonical = f.profile + "::" + t.name
	}
	// Types are told apart by their canonical names from here on, so two must never share one.
	if c.canonical[lookup{t.kind, t.canonical}] {
		t.canonical = f.path + "::" + t.name
	}
	c.canonical[lookup{t.kind, t.canonical}] = true
}

// shorthand gives "Endpoint.Public" for "tosca.capabilities.Endpoint.Public".
func shorthand(name string) string {
	if at := strings.IndexFunc(name, unicode.IsUpper); at >= 0 {
		return name[at:]
	}
	return name[strings.LastIndexByte(name, '.')+1:]
}

// findType gives the type that a name means in a file, or nil.
func (c *compiler) findType(f *file, k kind, name string) *definedType {
	if t, asked := f.found[lookup{k, name}]; asked {
		return t
	}
	var t *definedType
	if k == dataKind {
		t = c.primitive(name)
	}
	if t == nil {
		t = find(f, name, typesOf(k))
	}
	if t == nil && k == dataKind {
		t = c.formerPrimitive(name, f.legacy)
	}
	if t == nil && f.legacy && !f.normative {
		t = find(c.load(normativeProfile(), f.root, ""), strings.TrimPrefix(name, "tosca:"), typesOf(k))
	}
	f.found[lookup{k, name}] = t
	return t
}

// typeNamed gives the type that an item names, with its ancestors known. It reports a name that means none.
func (c *compiler) typeNamed(i item, k kind) *definedType {
	name := c.name(i, "the name of "+article(k.String()))
	if name == "" {
		return nil
	}
	t := c.findType(i.file, k, name)
	if t == nil {
		c.unknownType(i, k)
		return nil
	}
	if t.former && !i.file.legacy {
		c.warn(i, "%s is not built into TOSCA 2.0, and is read as in 1.3; define a type that derives from scalar", name)
	}
	c.link(t)
	return t
}

func (c *compiler) unknownType(i item, k kind) {
	if i.file.incomplete {
		return
	}
	var candidates []string
	if !c.flooded() {
		candidates = visible(i.file, typesOf(k))
	}
	if k == dataKind {
		candidates = append(candidates, primitiveNames()...)
	}
	advice := hint(i.Text, candidates)
	for other := range kinds {
		if advice == "" && c.findType(i.file, other, i.Text) != nil {
			advice = "; that is " + article(other.String())
		}
	}
	if advice == "" && strings.HasPrefix(i.Text, "tosca.") {
		advice = "; TOSCA 2.0 has no normative types, so import the profile " + simpleProfile
	}
	c.fail(i, "no %s named %q%s", k, shorten(i.Text), advice)
}

// checkNamespaces reports the names that mean two things in a file.
func (c *compiler) checkNamespaces(f *file) {
	if f.legacy || len(f.imports) == 0 {
		return
	}
	importsOnly := &file{imports: f.imports}
	for k := range kinds {
		for name, t := range f.types[k].all() {
			if hidden := find(importsOnly, name, typesOf(k)); hidden != nil && hidden != t {
				c.warn(t.key, "the %s %q hides the one at %s; import that file with a namespace to use both", k, name, hidden.key.at())
			}
		}
		checkImports(c, f, k.String(), typesOf(k))
	}
	for name, own := range f.functions.all() {
		if other := find(importsOnly, name, functionsOf); other != nil && other != own {
			c.fail(own.key, "the function %q is already defined at %s; import that file with a namespace", name, other.key.at())
		}
	}
	for name, own := range f.repositories.all() {
		if other := find(importsOnly, name, repositoriesOf); other != nil && other != own && !other.key.file.builtin {
			c.fail(own.key, "the repository %q is already defined at %s; import that file with a namespace", name, other.key.at())
		}
	}
	checkImports(c, f, "function", functionsOf)
	checkImports(c, f, "repository", repositoriesOf)
}

// checkImports reports a name that two imports bring into one namespace with different meanings.
func checkImports[T any](c *compiler, f *file, what string, declared func(*file) table[T]) {
	sharing := map[string]int{}
	for _, i := range f.imports {
		sharing[i.namespace]++
	}
	type owner struct {
		definition *T
		by         imported
	}
	owners := map[[2]string]owner{}
	for _, i := range f.imports {
		if sharing[i.namespace] < 2 {
			continue
		}
		for _, name := range visible(i.file, declared) {
			definition := find(i.file, name, declared)
			first, taken := owners[[2]string{i.namespace, name}]
			if !taken {
				owners[[2]string{i.namespace, name}] = owner{definition, i}
			} else if first.definition != definition && (i.namespace != "" || declared(f).get(name) == nil) {
				c.fail(i.at, "this import and the one on line %d both define the %s %q; give one a namespace of its own",
					first.by.at.Line, what, name)
				break
			}
		}
	}
}

// repositoryNamed gives the repository that an item names, or nil.
func (c *compiler) repositoryNamed(i item) *repository {
	if !c.expect(i, yamldoc.String, "repository") {
		return nil
	}
	found := find(i.file, i.Text, repositoriesOf)
	if found != nil {
		return found
	}
	if advice := hint(i.Text, visible(i.file, repositoriesOf)); advice != "" || !i.file.incomplete {
		c.fail(i, "no repository named %q%s", i.Text, advice)
	}
	return nil
}
