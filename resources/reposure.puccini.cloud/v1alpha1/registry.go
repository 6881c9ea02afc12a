package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Registry says how to reach an OCI registry.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=registries,shortName=reg,categories=all
// +kubebuilder:metadata:annotations="turandot.puccini.cloud/schema-version=1"
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.direct.host`
// +kubebuilder:printcolumn:name="Service",type=string,JSONPath=`.spec.indirect.service`
type Registry struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RegistrySpec `json:"spec"`
	// +optional
	Status RegistryStatus `json:"status,omitzero"`
}

// RegistryList is a list of Registries.
//
// +kubebuilder:object:root=true
type RegistryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Registry `json:"items"`
}

// RegistryTypeOCI is the only type of Registry.
const RegistryTypeOCI = "oci"

// RegistrySpec says where a registry is and how to trust it.
//
// +kubebuilder:validation:XValidation:rule="has(self.direct) != has(self.indirect)",message="set exactly one of direct and indirect"
type RegistrySpec struct {
	// +kubebuilder:validation:Enum=oci
	Type string `json:"type"`
	// Direct reaches the registry by its host name.
	Direct *DirectRegistry `json:"direct,omitempty"`
	// Indirect reaches the registry through a Kubernetes Service.
	Indirect *IndirectRegistry `json:"indirect,omitempty"`
	// AuthenticationSecret names a Secret with the CA certificate to trust. It forces HTTPS.
	AuthenticationSecret string `json:"authenticationSecret,omitempty"`
	// AuthenticationSecretDataKey is the certificate's key in that Secret.
	AuthenticationSecretDataKey string `json:"authenticationSecretDataKey,omitempty"`
	// AuthorizationSecret names a Secret with credentials.
	AuthorizationSecret string `json:"authorizationSecret,omitempty"`
}

// DirectRegistry is a registry at a host.
type DirectRegistry struct {
	// Host is "host" or "host:port".
	// +kubebuilder:validation:MinLength=1
	Host string `json:"host"`
}

// IndirectRegistry is a registry behind a Kubernetes Service, reached at its cluster IP.
type IndirectRegistry struct {
	// Namespace is the Service's. The default is the Registry's.
	Namespace string `json:"namespace,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Service string `json:"service"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}

// RegistryStatus is written by Reposure's operator, where one runs.
type RegistryStatus struct {
	// SurrogatePod is Reposure's proxy pod. Calaf does not use it.
	SurrogatePod string `json:"surrogatePod,omitempty"`
}
