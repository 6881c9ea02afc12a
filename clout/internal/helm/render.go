package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// Release says how to render a chart.
type Release struct {
	Name      string
	Namespace string
	// Version is a constraint that the chart's version must meet.
	Version string
	// ValuesFile is YAML, as for "helm --values".
	ValuesFile []byte
	// Values win over ValuesFile. Each key is a path, as for "helm --set".
	Values map[string]any
	// Hooks adds the hooks that Helm would run on an install or upgrade.
	Hooks bool

	KubeVersion string
	APIVersions []string
	// Drawn is the [Result.Drawn] of an earlier render.
	Drawn map[string]json.RawMessage
}

// Result is a rendered chart.
type Result struct {
	// Documents are in the order in which Helm would install them.
	Documents []Document
	// Drawn has the results of the functions that differ from call to call.
	Drawn map[string]json.RawMessage
}

// Document is YAML text that a file of the chart gave.
type Document struct {
	File string
	Text string
	// Definition says that it comes from the crds folder. Helm never deletes those.
	Definition bool
}

// Render gives the objects of a release.
func (c *Chart) Render(ctx context.Context, r Release) (*Result, error) {
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fmt.Errorf("release name %q: %w", r.Name, err)
	}
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	if r.Version != "" && !chartutil.IsCompatibleRange(r.Version, loaded.Metadata.Version) {
		return nil, fmt.Errorf("the chart's version is %s, not %s", loaded.Metadata.Version, r.Version)
	}
	capabilities, err := r.capabilities(loaded)
	if err != nil {
		return nil, err
	}
	values, err := r.values()
	if err != nil {
		return nil, err
	}
	draws := newDraws(r.Drawn, loaded.Metadata, values)
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	top, err := util.ToRenderValuesWithSchemaValidation(loaded, values, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	merged, _ := top["Values"].(common.Values)
	if err := checkValues(loaded, merged); err != nil {
		return nil, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: draws.functions()}.RenderWithContext(ctx, loaded, top)
	if err != nil {
		return nil, err
	}
	documents, err := r.documents(loaded, files)
	return &Result{Documents: documents, Drawn: draws.used}, err
}

func (r Release) capabilities(loaded *chart.Chart) (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	if r.KubeVersion != "" {
		version, err := common.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, err
		}
		capabilities.KubeVersion = *version
	}
	if len(r.APIVersions) > 0 {
		capabilities.APIVersions = r.APIVersions
	}
	wanted, version := loaded.Metadata.KubeVersion, capabilities.KubeVersion.String()
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and this is %s", wanted, version)
	}
	return capabilities, nil
}

func (r Release) documents(loaded *chart.Chart, files map[string]string) ([]Document, error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, definition := range loaded.CRDObjects() {
		documents = append(documents, Document{File: definition.Name, Text: string(definition.File.Data), Definition: true})
	}
	for _, manifest := range manifests {
		documents = append(documents, Document{File: manifest.Name, Text: manifest.Content})
	}
	for _, hook := range hooks {
		if r.Hooks && slices.ContainsFunc(hook.Events, installs) {
			documents = append(documents, Document{File: hook.Path, Text: hook.Manifest})
		}
	}
	return documents, nil
}

// installs is false for test, delete and rollback hooks, which would do harm as objects that are always there.
func installs(event release.HookEvent) bool {
	return event == release.HookPreInstall || event == release.HookPostInstall ||
		event == release.HookPreUpgrade || event == release.HookPostUpgrade
}
