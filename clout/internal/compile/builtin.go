package compile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tliron/puccini/assets/tosca/profiles"
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// block is the text of one type of a built-in file, not yet parsed. Those files keep to a layout: a section starts
// in the first column, a type in the third, and there are no aliases.
type block struct {
	name
	text string
	line int
}

// split cuts a built-in file into its types and the rest.
func split(source string) (rest string, blocks []block) {
	var head strings.Builder
	var section kind
	offset, start, number, headLines := 0, -1, 0, 0
	finish := func() {
		if start >= 0 {
			blocks[len(blocks)-1].text, start = source[start:offset], -1
		}
	}
	for line := range strings.Lines(source) {
		number++
		if !strings.ContainsAny(line[:1], " #-\n") {
			finish()
			key, _, _ := strings.Cut(line, ":")
			section = sectionKind(key)
		}
		switch {
		case section == nil:
			head.WriteString(strings.Repeat("\n", number-1-headLines) + line)
			headLines = number
		case len(line) > 3 && line[:2] == "  " && !strings.ContainsAny(line[2:3], " #"):
			finish()
			key, _, _ := strings.Cut(line[2:], ":")
			blocks, start = append(blocks, block{name: name{section, strings.Trim(key, `'"`)}, line: number}), offset
		}
		offset += len(line)
	}
	finish()
	return head.String(), blocks
}

// outline parses all of a built-in file but its types.
func (c *compiler) outline(key fileKey) (*yamldoc.Node, []block) {
	data, _ := c.load(key, c.reading)
	rest, blocks := split(string(data))
	return c.parseBuiltin(key, rest, 1), blocks
}

// parseBuiltin parses a part of a built-in file that starts on the given line.
func (c *compiler) parseBuiltin(key fileKey, source string, line int) *yamldoc.Node {
	document, err := yamldoc.Parse([]byte(source), yamldoc.Limits{})
	if err != nil {
		c.refuse(problem.Position{File: key.display(), Line: line}, "this is not a TOSCA file: %v", err)
	}
	var shift func(*yamldoc.Node)
	shift = func(node *yamldoc.Node) {
		node.Line += line - 1
		for _, item := range node.Items {
			shift(item)
		}
		for _, entry := range node.Entries {
			shift(entry.Key)
			shift(entry.Value)
		}
	}
	shift(document.Root)
	return document.Root
}

func (f *file) declareBlock(b *block) *declaration {
	d := &declaration{name: b.name, file: f, block: b}
	f.names[b.name] = d
	return d
}

// readBlock reads a built-in type, now that something has named it.
func (c *compiler) readBlock(d *declaration) {
	source, simple := d.block.text, []simpleProperty(nil)
	if d.kind == kindOf[tosca.DataType]() {
		source, simple = takeSimpleProperties(d.block)
	}
	if len(simple) > 0 && strings.TrimSpace(source) == d.text+":\n    properties:" {
		d.entity = tosca.NewDataType(c.context(d.file, d.text, &yamldoc.Node{Kind: yamldoc.Map, Line: d.block.line, Column: 3}))
	} else {
		d.entity = c.read(d.file, d.kind.Elem().Name(), d.text, c.parseBuiltin(d.file.fileKey, source, d.block.line).Entries[0].Value)
	}
	for _, property := range simple {
		d.entity.(*tosca.DataType).PropertyDefinitions[property.name] = property.definition(c, d.file)
	}
	c.declared[d.entity] = d
	c.unsettled = append(c.unsettled, d)
}

// simpleProperty is a line such as "args: { type: list, entry_schema: string, required: false }". A pod template
// reaches a thousand of them, and taking them past the YAML parser and the reflective reader makes a compile
// several times as fast.
type simpleProperty struct {
	name, dataType, entry string
	required              bool
	// choices are the words of a valid_values constraint.
	choices []string
	line    int
}

// takeSimpleProperties returns a data type's text with those lines left empty, and what they said.
func takeSimpleProperties(b *block) (string, []simpleProperty) {
	var rest strings.Builder
	var taken []simpleProperty
	number, inProperties := b.line, false
	for line := range strings.Lines(b.text) {
		if len(line) > 5 && line[4] != ' ' {
			inProperties = line == "    properties:\n"
		}
		if property, ok := parseSimpleProperty(line); ok && inProperties {
			property.line, line = number, "\n"
			taken = append(taken, property)
		}
		rest.WriteString(line)
		number++
	}
	return rest.String(), taken
}

func parseSimpleProperty(line string) (p simpleProperty, ok bool) {
	line, indented := strings.CutPrefix(line, "      ")
	line, closed := strings.CutSuffix(line, " }\n")
	line, optional := strings.CutSuffix(line, ", required: false")
	p.name, line, ok = strings.Cut(line, ": { type: ")
	if before, choices, limited := strings.Cut(line, ", constraints: [ { valid_values: [ "); limited {
		choices, whole := strings.CutSuffix(choices, " ] } ]")
		line, p.choices = before, strings.Split(choices, ", ")
		ok = ok && whole && !slices.ContainsFunc(p.choices, func(choice string) bool { return !isPlainString(choice) })
	}
	p.dataType, p.entry, _ = strings.Cut(line, ", entry_schema: ")
	p.required = !optional
	return p, ok && indented && closed && isWord(p.name) && isWord(p.dataType) && isWord(p.entry)
}

// isPlainString says that YAML reads a word as the string that it spells.
func isPlainString(s string) bool {
	return s != "" && isWord(s) && unicode.IsLetter(rune(s[0])) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(s))
}

func isWord(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (p simpleProperty) definition(c *compiler, f *file) *tosca.PropertyDefinition {
	node := func(kind yamldoc.Kind, text string) *yamldoc.Node {
		return &yamldoc.Node{Kind: kind, Text: text, Line: p.line, Column: 7}
	}
	context := c.context(f, p.name, node(yamldoc.Null, ""))
	definition := tosca.NewPropertyDefinition(context)
	definition.DataTypeName = &p.dataType
	if !p.required {
		definition.Required = &p.required
	}
	if p.entry != "" {
		definition.EntrySchema = tosca.NewSchema(context)
		definition.EntrySchema.DataTypeName = &p.entry
	}
	if p.choices != nil {
		clause, list := node(yamldoc.Map, ""), node(yamldoc.List, "")
		for _, choice := range p.choices {
			list.Items = append(list.Items, node(yamldoc.String, choice))
		}
		clause.Entries = []yamldoc.Entry{{Key: node(yamldoc.String, "valid_values"), Value: list}}
		definition.ConstraintClauses = tosca.ConstraintClauses{tosca.NewConstraintClause(c.context(f, p.name, clause))}
	}
	return definition
}

// normativeTypes gives the types that a version of TOSCA has without any import, under all of their names.
func (c *compiler) normativeTypes(version string) *file {
	for _, f := range c.normative {
		if f.version == version {
			return f
		}
	}
	number := strings.ReplaceAll(version[len(version)-3:], "_", ".")
	var paths []string
	if version == nfvVersion {
		number = "1.2"
		for _, part := range []string{"data", "artifacts", "capabilities", "relationships", "nodes"} {
			paths = append(paths, "simple-for-nfv/1.0/"+part)
		}
	}
	for _, part := range []string{"data", "artifacts", "capabilities", "interfaces", "relationships", "nodes", "groups", "policies"} {
		paths = append(paths, "simple/"+number+"/"+part)
	}
	all := &file{version: version, names: map[name]*declaration{}}
	grammar := c.grammar(stockGrammars()[version])
	for _, path := range append(paths, "implicit/"+number+"/data") {
		f := &file{fileKey: fileKey{path + ".yaml", true}, version: version, grammar: grammar, names: all.names}
		_, blocks := split(profiles.GetString(f.path))
		for i := range blocks {
			d := f.declareBlock(&blocks[i])
			if short := shorthand(d.text); short != "" {
				d.canonical = "tosca::" + short
				all.names[name{d.kind, short}], all.names[name{d.kind, "tosca:" + short}] = d, d
			}
		}
	}
	c.normative = append(c.normative, all)
	return all
}

// shorthand gives "Network" for "tosca.nodes.network.Network": all from the first capital, or else the last part.
func shorthand(full string) string {
	if !strings.HasPrefix(full, "tosca.") {
		return ""
	}
	parts := strings.Split(full, ".")
	for i, part := range parts {
		if unicode.IsUpper(rune(part[0])) {
			return strings.Join(parts[i:], ".")
		}
	}
	return parts[len(parts)-1]
}
