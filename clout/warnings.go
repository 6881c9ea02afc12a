package clout

import "github.com/calaf-orchestrator/calaf/clout/internal/model"

// noEffect warns of what a Provisioning policy may say, but that changes nothing in a cluster.
func noEffect(t *model.Template) Problems {
	var warnings Problems
	for _, policy := range t.Policies {
		if !t.Is(policy.Type, provisioningType) {
			continue
		}
		if p := model.Find(policy.Properties, "virtualizable"); p != nil && p.Value != nil && !p.Value.Bool {
			warnings.Warn(p.At.Or(policy.At), "virtualizable has no effect; choose a substitute with profile.name")
		}
		if p := model.Find(policy.Properties, "profile"); p != nil && p.Value != nil && p.Value.Entry("variables") != nil {
			warnings.Warn(p.At.Or(policy.At), "profile.variables has no effect; give a substitute its inputs with substitutionInputs")
		}
	}
	return warnings
}
