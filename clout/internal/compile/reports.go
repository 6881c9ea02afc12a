package compile

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/tliron/go-ard"
	"github.com/tliron/kutil/problems"
	"github.com/tliron/kutil/reflection"
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// reports catches Puccini's problems one at a time and pairs each with its place. Its own list would keep only a line
// and a column, and takes quadratic time to fill.
type reports struct {
	sink     *problems.Problems
	expected report
	caught   []report
}

type report struct {
	place
	// subject is the last name on the path, which may be one that the file lacks.
	subject string
	message string
}

// expect notes the place of the problem that comes next.
func (r *reports) expect(at place, path ard.Path) {
	r.mark()
	r.expected = report{place: at}
	for _, step := range path {
		if name, ok := step.Value.(string); ok {
			r.expected.subject = name
		}
	}
	if at.key != nil && len(path) > 0 && path[len(path)-1].Type == ard.SequencedListPathType {
		r.expected.subject = at.key.String()
	}
}

// mark returns how many problems have been caught.
func (r *reports) mark() int {
	for _, reported := range r.sink.Problems {
		r.expected.message = reported.Message
		r.caught = append(r.caught, r.expected)
	}
	r.sink.Problems = nil
	return len(r.caught)
}

// reword turns the problems caught since a mark into ours. Entity and context are those of the reader, if one was at work.
func (c *compiler) reword(mark int, entity any, context *parsing.Context) {
	c.reports.mark()
	for _, r := range c.reports.caught[mark:] {
		c.doubt(context)
		found, wanted, wrongType := strings.Cut(r.message, " instead of ")
		switch {
		case r.message == "unsupported keyname":
			c.fail(r.position(), "%s has no keyname %q%s", article(noun(reflect.TypeOf(entity))), r.subject, c.keynameHint(r, entity, context))
		case wrongType && strings.HasPrefix(found, `"`):
			subject := fmt.Sprintf("%q", r.subject)
			if r.key == nil {
				subject = "an item of " + subject
			}
			c.fail(r.position(), "%s must be %s, but is %s%s", subject, alternatives(wanted), article(r.node.Kind.String()), shapeHint(r, wanted))
		case strings.Contains(r.message, "sequenced list"):
			c.fail(r.position(), `each item of %q must be a map with one key, as in "- name: ..."; check the indentation under the dash`, r.subject)
		case r.message == "list does not have 2 elements":
			c.fail(r.position(), "%q must be mapped to a list such as [ node, name ]", r.subject)
		case strings.HasPrefix(r.message, "malformed range"):
			c.fail(r.position(), "%q must be two counts, the lower first, such as [ 0, 2 ] or [ 1, UNBOUNDED ]", r.subject)
		case strings.HasPrefix(r.message, "malformed workflow activity"):
			c.fail(r.position(), "an activity is a map with one key: call_operation, set_state, inline or delegate")
		case strings.HasPrefix(r.message, "cannot refine") && r.subject == "required":
			c.fail(r.position(), "a derived type cannot make a required property optional")
		default:
			c.fail(r.position(), "%s: %s", r.subject, strings.Replace(r.message, "duplicate map key:", "there are two named", 1))
		}
	}
	c.reports.caught = c.reports.caught[:mark]
}

// alternatives rewords Puccini's `"map" or "string"`.
func alternatives(wanted string) string {
	var nouns []string
	for word := range strings.FieldsFuncSeq(wanted, func(r rune) bool { return r == '"' || r == ',' || r == ' ' }) {
		if word != "or" {
			nouns = append(nouns, article(word))
		}
	}
	return strings.Join(nouns, " or ")
}

func shapeHint(r report, wanted string) string {
	switch {
	case len(r.node.Entries) > 0 && strings.Contains(wanted, "list"):
		return `; start each entry with "- "`
	case len(r.node.Items) > 0 && len(r.node.Items[0].Entries) > 0 && strings.Contains(wanted, "map"):
		return `; leave out the "- " before each entry`
	case r.node.Quoted || !r.node.Scalar() || r.node.Kind == yamldoc.Null:
		return ""
	case strings.Contains(wanted, "string"):
		return "; put it in quotes"
	case strings.Contains(wanted, "boolean"):
		return "; write true or false"
	}
	return ""
}

func (c *compiler) keynameHint(r report, entity any, context *parsing.Context) string {
	hint := c.suggest(r.subject, func() (keynames []string) {
		tags := reflection.GetFieldTagsForType(reflect.TypeOf(entity).Elem(), "read")
		for field, tag := range context.ReadTagOverrides {
			tags[field] = tag
		}
		for _, tag := range tags {
			keyname, _, _ := strings.Cut(tag, ",")
			keynames = append(keynames, keyname)
		}
		return keynames
	})
	if hint != "" {
		return hint
	}
	switch entity.(type) {
	case *tosca.InterfaceType, *tosca.InterfaceDefinition, *tosca.InterfaceAssignment:
		return `; in TOSCA 1.3, operations go under "operations"`
	case *tosca.NodeTemplate, *tosca.CapabilityAssignment, *tosca.Group, *tosca.Policy:
		return `; a property goes under "properties"`
	case *tosca.ServiceFile:
		switch r.subject {
		case "node_templates", "inputs", "outputs", "groups", "policies", "substitution_mappings":
			return `; indent it under "topology_template"`
		case "service_template":
			return `; before TOSCA 2.0 it is called "topology_template"`
		}
	}
	return ""
}

// noun is what Puccini calls a kind of entity, such as "node template".
func noun(k kind) string {
	switch k {
	case kindOf[tosca.ServiceFile](), kindOf[tosca.File]():
		return "TOSCA file"
	case kindOf[tosca.ServiceTemplate]():
		return "topology template"
	case kindOf[tosca.SubstitutionMappings]():
		return "substitution mapping"
	}
	return k.Elem().Field(0).Tag.Get("name")
}
