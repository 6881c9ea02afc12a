package assets

import _ "embed"

// ServiceCRD is the CustomResourceDefinition of the Service resource, as YAML.
//
//go:embed crds/turandot.puccini.cloud_services.yaml
var ServiceCRD string

// RegistryCRD is the CustomResourceDefinition of Reposure's Registry resource, as YAML.
//
//go:embed crds/reposure.puccini.cloud_registries.yaml
var RegistryCRD string
