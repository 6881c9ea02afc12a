package compile

import (
	"io/fs"
	"path"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/compile/tosca2"
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// compileVersion2 hands a TOSCA 2.0 template to its own front end.
func (c *compiler) compileVersion2(entry string, root *yamldoc.Node) {
	template, problems := tosca2.Compile(tosca2.Source{Host: host{c}, Tree: c.tree, Entry: entry, Root: root, MostNodes: c.limits.Nodes})
	c.template, c.problems = template, append(c.problems, problems...)
}

// host gives that front end the same files and limits that TOSCA 1.x has.
type host struct{ *compiler }

func keyOf(l tosca2.Location) fileKey { return fileKey{l.Path, l.Builtin} }

func (k fileKey) location() tosca2.Location { return tosca2.Location{Path: k.path, Builtin: k.builtin} }

func (h host) Read(l tosca2.Location, namedAt model.Position) ([]byte, bool) {
	return h.load(keyOf(l), namedAt)
}

func (h host) Parse(l tosca2.Location, namedAt model.Position) *yamldoc.Node {
	return h.parse(keyOf(l), namedAt)
}

func (h host) Locate(from tosca2.Location, written string) (tosca2.Location, error) {
	if rooted, ok := h.fromRoot(written); ok {
		return rooted, nil
	}
	key, err := h.locate(&file{fileKey: keyOf(from)}, written)
	return key.location(), err
}

func (h host) Import(from tosca2.Location, written string, at model.Position) (tosca2.Location, error) {
	if rooted, ok := h.fromRoot(written); ok {
		return rooted, nil
	}
	key, err := h.importedPath(&file{fileKey: keyOf(from)}, written, at)
	return key.location(), err
}

// fromRoot finds a path with a leading slash, which starts at the root of the archive wherever the entry is.
func (h host) fromRoot(written string) (tosca2.Location, bool) {
	name, rooted := strings.CutPrefix(path.Clean(written), "/")
	if !rooted || h.home == "." {
		return tosca2.Location{}, false
	}
	_, err := fs.Stat(h.tree, name)
	return tosca2.Location{Path: name}, err == nil
}

func (h host) Verify(artifact *model.Artifact, at model.Position) { h.verify(artifact, at) }

func (h host) Spend(values int, at model.Position) { h.spend(values, at) }
