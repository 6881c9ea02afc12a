package profilegen

// kubeVirt gives the generated part of the built-in KubeVirt profile, which builds on the Kubernetes one.
func kubeVirt(kubernetes *Profile) (*Profile, error) {
	provided := map[string]string{}
	for key, name := range kubernetes.bySchema {
		provided[key] = "k8s:" + name
	}
	return fromSnapshot("kubevirt", Rules{
		Namespace: "cloud.puccini.kubevirt",
		Prefix:    "k8s:",
		Provided:  provided,
		Fields: map[string]string{
			// Templates written for Turandot wrap these maps.
			"ResourceRequirements.requests": "k8s:Any",
			"ResourceRequirements.limits":   "k8s:Any",
		},
		Optional: []string{"VirtualMachineInstanceReplicaSetSpec.selector"},
		// The pod that runs a machine takes the labels of its instance.
		Metadata: map[string]map[string]string{
			"VirtualMachine":                   workload("spec.template.metadata", ""),
			"VirtualMachineInstance":           workload("metadata", ""),
			"VirtualMachineInstanceReplicaSet": workload("spec.template.metadata", "spec.selector.matchLabels"),
		},
	})
}
