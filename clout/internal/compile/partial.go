package compile

import (
	"slices"
	"strings"

	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
)

// Partial is the error of a template whose faults leave most of it intact. Evaluating that can show more of them.
type Partial struct {
	Problems problem.Problems
	// Template lacks what is at fault.
	Template *model.Template
	// doubtful has the names of what is at fault.
	doubtful map[string]bool
}

func (p *Partial) Error() string { return p.Problems.Error() }

// Unwrap gives the problems.
func (p *Partial) Unwrap() error { return p.Problems }

// With adds the evaluator's problems, but for those that may only follow from the known ones.
func (p *Partial) With(more problem.Problems) problem.Problems {
	faulty := map[problem.Position]bool{}
	for _, known := range p.Problems {
		faulty[problem.Position{File: known.File, Line: known.Line}] = !known.Warning
	}
	return append(slices.DeleteFunc(slices.Clone(more), func(other problem.Problem) bool {
		return faulty[problem.Position{File: other.File, Line: other.Line}] || p.mentionsDoubtful(other.Message)
	}), p.Problems...).Sorted()
}

// mentionsDoubtful looks at what a message has in quotes, and at the node, capability and property that it starts with.
func (p *Partial) mentionsDoubtful(message string) bool {
	message, _, _ = strings.Cut(message, "; did you mean")
	for i, part := range strings.Split(message, `"`) {
		if i%2 == 1 && p.doubtful[part] {
			return true
		}
	}
	path, _, _ := strings.Cut(message, " ")
	return slices.ContainsFunc(strings.SplitN(strings.TrimSuffix(path, ":"), ".", 4), func(part string) bool { return p.doubtful[part] })
}

// doubt notes a fault in the grammar of an entity. Inside a node, an input or their like, it touches only that.
func (c *compiler) doubt(context *parsing.Context) {
	if context == nil || len(context.Path) < 3 || context.Path[0].Value != "topology_template" {
		c.unsound = true
	} else {
		c.doubtful[context.GetAncestor(max(0, generations(context)-3)).Name] = true
	}
}

func generations(context *parsing.Context) (count int) {
	for ; context.Parent != nil; context = context.Parent {
		count++
	}
	return count
}
