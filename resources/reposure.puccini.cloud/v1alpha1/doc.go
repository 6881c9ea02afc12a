// Package v1alpha1 defines Reposure's Registry resource, which says how to reach an OCI registry.
//
// +kubebuilder:object:generate=true
// +groupName=reposure.puccini.cloud
// +groupGoName=Reposure
package v1alpha1
