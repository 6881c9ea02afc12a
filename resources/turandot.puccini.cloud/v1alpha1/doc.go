// Package v1alpha1 defines the Service resource: a TOSCA template, its inputs, and the state of what it runs.
//
// +kubebuilder:object:generate=true
// +groupName=turandot.puccini.cloud
// +groupGoName=Turandot
package v1alpha1
