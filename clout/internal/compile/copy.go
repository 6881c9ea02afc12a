package compile

import (
	"slices"

	"github.com/tliron/go-ard"
	"github.com/tliron/puccini/tosca/parsing"

	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// withCopy carries out the keyname "copy" on YAML nodes, so that copied values keep their positions.
func (c *compiler) withCopy(reader parsing.Reader) parsing.Reader {
	return func(context *parsing.Context) parsing.EntityPtr {
		if at := context.Locator.(*place); at.node.Get("copy") != nil {
			at.node = c.copied(placeOf(parsing.NewContextContainer(context.Parent)), at.node, 0)
			context.Data = c.data(at.file, at.node)
			delete(context.Data.(ard.Map), "copy")
			ease(context, &yamldoc.Node{Kind: yamldoc.Map, Entries: slices.DeleteFunc(slices.Clone(at.node.Entries),
				func(entry yamldoc.Entry) bool { return entry.Key.Text == "copy" })})
		}
		return reader(context)
	}
}

// copied gives a template laid over the one that it copies.
func (c *compiler) copied(siblings place, template *yamldoc.Node, depth int) *yamldoc.Node {
	from := template.Get("copy")
	if from == nil {
		return template
	}
	at := siblings.file.at(from)
	if done, seen := c.copies[template]; seen {
		if done == nil {
			c.fail(at, "copying %q makes a cycle", from)
			return template
		}
		return done
	}
	if depth > c.limits.Nodes {
		c.refuse(at, "copies are nested deeper than the limit of %d", c.limits.Nodes)
	}
	c.copies[template] = nil
	result := template
	if original, ok := siblings.entry(from.String()); ok {
		result = c.overlay(siblings.file, c.copied(siblings, original.node, depth+1), template)
	} else {
		c.fail(at, "there is no template named %q to copy%s", from, c.suggest(from.String(), func() []string { return keys(siblings.node) }))
	}
	c.copies[template] = result
	return result
}

// overlay merges maps at every depth. Anything else, a function call included, is replaced whole.
func (c *compiler) overlay(f *file, under, over *yamldoc.Node) *yamldoc.Node {
	isCall := func(node *yamldoc.Node) bool {
		return len(node.Entries) == 1 && isStandardFunction(node.Entries[0].Key.Text)
	}
	if under.Kind != yamldoc.Map || over.Kind != yamldoc.Map || isCall(under) || isCall(over) {
		return over
	}
	c.spend(len(under.Entries)+len(over.Entries), f.at(over))
	merged := *over
	merged.Entries = slices.Clone(under.Entries)
	inherited := place{compiler: c, node: under}
	replaced := map[*yamldoc.Node]bool{}
	for _, entry := range over.Entries {
		if old, ok := inherited.entry(keyName(entry.Key)); ok {
			replaced[old.key] = true
			entry.Value = c.overlay(f, old.node, entry.Value)
		}
		merged.Entries = append(merged.Entries, entry)
	}
	kept := slices.DeleteFunc(merged.Entries[:len(under.Entries)], func(entry yamldoc.Entry) bool { return replaced[entry.Key] })
	merged.Entries = append(kept, merged.Entries[len(under.Entries):]...)
	return &merged
}

func keys(node *yamldoc.Node) []string {
	names := make([]string, len(node.Entries))
	for i, entry := range node.Entries {
		names[i] = entry.Key.String()
	}
	return names
}
