package tosca2

import (
	"cmp"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

// artifacts reads a section of artifact definitions. One that is inherited is replaced whole.
func (c *compiler) artifacts(i item, inherited table[model.Artifact], s scope) table[model.Artifact] {
	if !i.present() {
		return inherited
	}
	all := inherited.clone()
	for key, body := range c.named(i, "the artifact definitions") {
		a := c.artifact(key, body, s)
		// A key that is generated has no file.
		if a.File != "" && a.Path == "" && a.URL == "" && model.Find(a.Properties, "generate") == nil {
			c.warn(body.get("file").or(body), "the template has no file %s for the artifact %q", a.File, key.Text)
		}
		all.put(key.Text, a)
	}
	return all
}

func (c *compiler) artifact(key, body item, s scope) *model.Artifact {
	const what = "an artifact definition"
	a := &model.Artifact{Entity: model.Entity{Name: key.Text, At: key.at()}}
	if body.is(yamldoc.String) && body.file.legacy {
		c.locateArtifact(a, body)
		return a
	}
	if !c.keynames(body, what, "type", "file", "repository", "artifact_version", "version", "checksum", "checksum_algorithm", "properties") {
		return a
	}
	t := c.fill(c.typeNamed(c.mandatory(key, body, "type", what), artifactKind))
	properties := assignment{role: propertyRole, owner: t, key: key, open: t == nil}
	if t != nil {
		// The properties of an artifact are for its processor, which a type that defines none leaves to judge them.
		properties.defined, properties.complete, properties.open = t.properties, true, len(t.properties.names) == 0
		if properties.open && body.get("properties").present() {
			c.warn(body.key("properties"), "the artifact type %q defines no properties, so these are not checked", t.name)
		}
	}
	a.Type, a.Description, a.Metadata = c.typeID(t), description(body), metadata(body)
	a.Properties = c.assign(body.get("properties"), properties, s)
	a.Version = c.text(body.get("artifact_version").or(body.get("version")), "artifact_version")
	a.Checksum, a.ChecksumAlgorithm = c.text(body.get("checksum"), "checksum"), c.text(body.get("checksum_algorithm"), "checksum_algorithm")
	if body.get("checksum").present() && !body.file.legacy {
		c.mandatory(body.key("checksum"), body, "checksum_algorithm", "an artifact with a checksum")
	}
	a.DeployPath = cmp.Or(c.text(body.get("deploy_path"), "deploy_path"), a.Metadata["deploy_path"])
	c.mandatory(key, body, "file", what)
	c.locateArtifact(a, body)
	return a
}

func (c *compiler) locateArtifact(a *model.Artifact, body item) {
	name := body
	if body.Kind == yamldoc.Map {
		name = body.get("file")
	}
	if a.File = c.name(name, "an artifact's file"); a.File == "" {
		return
	}
	written := a.File
	if repository := c.repositoryNamed(body.get("repository")); repository != nil {
		a.Repository = repository.key.Text
		written = strings.TrimSuffix(repository.url, "/") + "/" + strings.TrimPrefix(written, "/")
	}
	if where, err := c.locate(name.file, written); err == nil && !where.builtin {
		a.Path = where.path
		c.Host.Verify(a, body.get("checksum").at())
	} else if strings.Contains(written, "://") || a.Repository != "" {
		a.URL = written
	}
}
