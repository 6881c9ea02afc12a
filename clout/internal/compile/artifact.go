package compile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	tosca "github.com/tliron/puccini/tosca/grammars/tosca_v2_0"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

// artifacts gives those of a node and those that its type declares.
func (c *compiler) artifacts(template *tosca.NodeTemplate) (all []*model.Artifact) {
	declared := template.NodeType.ArtifactDefinitions
	names := slices.Concat(sortedKeys(declared), sortedKeys(template.Artifacts))
	slices.Sort(names)
	c.spend(16*len(names), c.position(template))
	for _, name := range slices.Compact(names) {
		own, inherited := declared[name], declared[name]
		if assigned := template.Artifacts[name]; assigned != nil {
			own = assigned.ArtifactDefinition
		} else if text(own.File) == "" {
			continue // The type leaves room for an artifact, and this node has none.
		}
		all = append(all, c.artifact(own, cmp.Or(inherited, own)))
	}
	return all
}

func (c *compiler) artifact(own, inherited *tosca.ArtifactDefinition) *model.Artifact {
	t := cmp.Or(own.ArtifactType, inherited.ArtifactType)
	if !derives(t, inherited.ArtifactType) {
		c.fail(c.valuePosition(own, "type"), "the artifact type %q does not derive from %q, which the node's type declares", t.Name, inherited.ArtifactType.Name)
	}
	if cmp.Or(own.ArtifactTypeName, inherited.ArtifactTypeName) == nil {
		if !placeOf(own).node.Scalar() {
			c.fail(c.position(own), `the artifact %q needs the keyname "type"`, own.Name)
		}
		t = resolve[tosca.ArtifactType](c, placeOf(own), "tosca.artifacts.File")
	}
	e, o := c.entity("artifact", own.Name, own, t)
	e.Description = text(cmp.Or(own.Description, inherited.Description))
	if t != nil {
		e.Properties = c.assign(c.propertyShape(t, t.PropertyDefinitions), over(inherited.Properties, own.Properties), o)
	}
	artifact := &model.Artifact{
		Entity:            e,
		File:              text(cmp.Or(own.File, inherited.File)),
		DeployPath:        text(cmp.Or(own.DeployPath, inherited.DeployPath)),
		Version:           text(cmp.Or(own.ArtifactVersion, inherited.ArtifactVersion)),
		Checksum:          text(cmp.Or(own.Checksum, inherited.Checksum)),
		ChecksumAlgorithm: text(cmp.Or(own.ChecksumAlgorithm, inherited.ChecksumAlgorithm)),
	}
	switch repository := cmp.Or(own.Repository, inherited.Repository); {
	case artifact.File == "":
		if !isGenerated(artifact) {
			c.fail(e.At, `the artifact %q needs the keyname "file"`, own.Name)
		}
	case repository != nil:
		c.inRepository(artifact, repository)
	case cmp.Or(own.RepositoryName, inherited.RepositoryName) == nil:
		c.inTree(artifact, withFile(own, inherited), t)
	}
	return artifact
}

// withFile finds the definition that has the keyname "file", since the path starts from its own file's folder.
func withFile(own, inherited *tosca.ArtifactDefinition) *tosca.ArtifactDefinition {
	if own.File != nil {
		return own
	}
	return inherited
}

// isGenerated says that the file may be absent, because the operator makes the artifact.
func isGenerated(artifact *model.Artifact) bool {
	generate := model.Find(artifact.Properties, "generate")
	return generate != nil && generate.Value != nil && (generate.Value.Bool || generate.Value.Kind == model.Call)
}

func (c *compiler) inRepository(artifact *model.Artifact, repository *tosca.Repository) {
	artifact.Repository, artifact.URL = repository.Name, artifact.File
	if !isURL(artifact.File) {
		artifact.URL = strings.TrimSuffix(text(repository.URL), "/") + "/" + strings.TrimPrefix(artifact.File, "/")
	}
	at := placeOf(repository)
	if key, err := c.locate(at.file, artifact.URL); err == nil && !key.builtin {
		artifact.Path, artifact.URL = key.path, ""
	}
	if repository.Credential != nil {
		artifact.Credential = c.value(repository.Credential, c.typeSchema(resolve[tosca.DataType](c, at, "tosca.datatypes.Credential")))
	}
}

func (c *compiler) inTree(artifact *model.Artifact, definition *tosca.ArtifactDefinition, t *tosca.ArtifactType) {
	at := c.valuePosition(definition, "file")
	if scheme, _, _ := strings.Cut(artifact.File, "://"); slices.Contains([]string{"http", "https", "docker", "oci"}, scheme) {
		artifact.URL = artifact.File
		return
	}
	key, err := c.locate(placeOf(definition).file, artifact.File)
	if err != nil {
		if !isGenerated(artifact) {
			c.fail(at, "the artifact %q: %v", artifact.Name, err)
		}
		return
	}
	artifact.Path = key.path
	var extensions []string
	for ; t != nil; t = t.Parent {
		if t.FileExtension != nil {
			extensions = append(extensions, *t.FileExtension...)
		}
	}
	fits := func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(key.path), "."+strings.ToLower(strings.TrimPrefix(extension, ".")))
	}
	if len(extensions) > 0 && !c.isFolder(key.path) && !slices.ContainsFunc(extensions, fits) {
		c.fail(at, "the type of the artifact %q takes files that end in %s, not %q", artifact.Name, strings.Join(extensions, ", "), path.Base(key.path))
	}
	c.verify(artifact, c.valuePosition(definition, "checksum"))
}
