// Package compile turns the files of a service template into a [model.Template].
//
// For TOSCA 1.0 to 1.3 it drives Puccini's grammar readers and rules of inheritance, one step at a time and on one
// goroutine: read, link, inherit, lower. It does not use Puccini's own driver, which reads every type of every import,
// walks the import graph as a tree, and opens any URL. Here a built-in type is read only when something names it,
// and nothing is opened but the template's tree and the built-in profiles.
package compile

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"reflect"

	"github.com/tliron/kutil/problems"
	"github.com/tliron/kutil/terminal"
	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// DefaultNodes is the limit on node templates where [Limits] has a zero.
const DefaultNodes = 20000

const (
	// maxProblems is how many problems get a hint, each of which costs a pass over all names.
	maxProblems = 200
	// bytesPerValue turns the limit on text into one on the values that copies, defaults and occurrences multiply.
	bytesPerValue = 4
)

// Limits bound a compile. A zero stands for the default.
type Limits struct {
	// Bytes bounds the TOSCA text and scriptlets of all files together, with aliases expanded.
	Bytes int64
	// Depth bounds the nesting of YAML, of imports and of derived types.
	Depth int
	// Nodes bounds the node templates.
	Nodes int
}

// Compile reads the template at entry. Its error is that of the context, or has [problem.Problems] whose files are
// paths in the tree. It may be a [*Partial].
func Compile(ctx context.Context, tree fs.FS, entry string, limits Limits) (template *model.Template, err error) {
	c := newCompiler(ctx, tree, entry, limits)
	defer func() {
		// Puccini's readers panic on some input, and a passed limit has to unwind through them.
		switch cause := recover().(type) {
		case nil:
		case stop:
			template, err = nil, cmp.Or(ctx.Err(), c.problems.Err())
		default:
			c.problems.Add(c.reading.Or(problem.Position{File: entry}), "this cannot be compiled: %v", cause)
			template, err = nil, c.problems.Err()
		}
	}()

	root := c.readEntry(entry)
	if root != nil && !c.incomplete {
		c.settle()
		c.lower(root)
	}
	if err := c.problems.Err(); err != nil {
		if root != nil && !c.incomplete && !c.unsound {
			err = &Partial{Problems: c.problems.Sorted(), Template: c.template, doubtful: c.doubtful}
		}
		return nil, err
	}
	c.warnOfIdleParts()
	c.template.Warnings = c.problems.Sorted()
	return c.template, nil
}

// stop is the panic that ends a compile early. The reason is in the problems or the context.
type stop struct{}

// compiler holds one compile. Nothing outlives it, so nothing can pass from one template to another.
type compiler struct {
	ctx    context.Context
	tree   fs.FS
	home   string // the entry's folder
	limits Limits

	problems problem.Problems
	reading  problem.Position
	// incomplete says that a file could not be read, so that any name might have been declared there.
	incomplete bool
	// unsound says that a fault reaches further than the names in doubtful, so that evaluating would mislead.
	unsound  bool
	doubtful map[string]bool
	bytes    int64
	values   int64

	// Reading.
	files     map[fileKey]*file
	order     []*file // each after its imports
	normative []*file
	grammars  map[*parsing.Grammar]*parsing.Grammar
	reports   reports
	indexes   map[*yamldoc.Node]map[string]int
	copies    map[*yamldoc.Node]*yamldoc.Node
	warned    map[string]bool

	// Linking and inheriting.
	plans     map[reflect.Type]*plan
	found     map[lookup][]*declaration
	declared  map[any]*declaration
	unsettled []*declaration
	hierarchy *parsing.Hierarchy

	// Lowering.
	template *model.Template
	lowered
}

func newCompiler(ctx context.Context, tree fs.FS, entry string, limits Limits) *compiler {
	limits.Bytes = cmp.Or(limits.Bytes, yamldoc.DefaultBytes)
	limits.Depth = cmp.Or(limits.Depth, yamldoc.DefaultDepth)
	limits.Nodes = cmp.Or(limits.Nodes, DefaultNodes)
	return &compiler{
		ctx: ctx, tree: tree, home: path.Dir(entry), limits: limits,
		doubtful:  map[string]bool{},
		files:     map[fileKey]*file{},
		grammars:  map[*parsing.Grammar]*parsing.Grammar{},
		reports:   reports{sink: problems.NewProblems(terminal.NewStylist(false))},
		indexes:   map[*yamldoc.Node]map[string]int{},
		copies:    map[*yamldoc.Node]*yamldoc.Node{},
		warned:    map[string]bool{},
		plans:     map[reflect.Type]*plan{},
		found:     map[lookup][]*declaration{},
		declared:  map[any]*declaration{},
		hierarchy: parsing.NewHierarchy(),
		template:  &model.Template{Scriptlets: map[string]model.Scriptlet{}},
		lowered: lowered{
			names:        map[name]*declaration{},
			schemas:      map[any]model.SchemaID{},
			fields:       map[*tosca.DataType][]model.Field{},
			shapes:       map[shapeKey]*shape{},
			capabilities: map[*tosca.CapabilityDefinition]*model.Capability{},
			interfaces:   map[*tosca.InterfaceDefinition]*tosca.InterfaceDefinition{},
			unassigned:   map[*tosca.InterfaceDefinition]*model.Interface{},
			usedDefaults: map[*tosca.Value]bool{},
			checksums:    map[[2]string]string{},
			mapped:       map[[2]string]bool{},
		},
	}
}

// fail records a problem.
func (c *compiler) fail(at problem.Position, format string, arguments ...any) {
	added := problem.At(at, format, arguments...)
	// A fault in a type is met again in every node of that type.
	if key := added.Error(); !c.warned[key] {
		c.warned[key] = true
		c.problems = append(c.problems, added)
	}
}

// suggest is [problem.DidYouMean], until there are more problems than anyone reads.
func (c *compiler) suggest(name string, candidates func() []string) string {
	if len(c.problems) > maxProblems {
		return ""
	}
	return problem.DidYouMean(name, candidates())
}

// refuse records a problem after which there is no going on.
func (c *compiler) refuse(at problem.Position, format string, arguments ...any) {
	c.problems.Add(at, format, arguments...)
	panic(stop{})
}

// warnOnce records a warning, unless one with this key is there.
func (c *compiler) warnOnce(key string, at problem.Position, format string, arguments ...any) {
	if !c.warned[key] {
		c.warned[key] = true
		c.problems.Warn(at, format, arguments...)
	}
}

// spend charges for values about to be made, and notices when the caller has left.
func (c *compiler) spend(count int, at problem.Position) {
	before := c.values
	c.values += int64(count)
	if most := max(c.limits.Bytes/bytesPerValue, 1<<16); c.values > most {
		c.refuse(at, "with its copies, defaults and occurrences written out, the template is over the limit of %d values", most)
	}
	if before>>12 != c.values>>12 && c.ctx.Err() != nil {
		panic(stop{})
	}
}
