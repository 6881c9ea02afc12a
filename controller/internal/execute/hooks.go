package execute

import (
	"slices"
	"time"

	"github.com/calaf-orchestrator/calaf/clout"
)

// The hooks of Turandot that are called as things happen. They run only in a template that defines them.
const (
	resetHook = "kubernetes.executions.reset"
	// Turandot's profile gave the reset hook this name, and its operator the other.
	resetStatesHook = "orchestration.states.reset"
	setStateHook    = "orchestration.states.set"

	hookTimeout = 5 * time.Minute
)

func isHook(name string) bool {
	return name == resetHook || name == resetStatesHook || name == setStateHook
}

// hook runs a hook once for these arguments, as a step of its own.
func (a *advance) hook(name, node string, arguments map[string]string) Status {
	if !slices.Contains(a.pass.Plan.Hooks, name) {
		return Status{}
	}
	arguments["service"], arguments["mode"] = a.pass.Environment.Service, a.pass.Record.Mode
	execution := clout.Execution{Name: name, Timeout: hookTimeout, Scriptlet: &clout.ScriptletCall{Name: name, Arguments: arguments}}
	s := step{Execution: execution, node: node, inputs: hashOf(a.pass.Record.Round, execution)}
	a.sweep(func(id runID, r *run) bool { return id.node == node && id.name == name && r.inputs != s.inputs })
	return a.step(s, new(""))
}

func (a *advance) resetHook() Status {
	if status := a.hook(resetHook, "", map[string]string{}); status.Phase != Achieved {
		return status
	}
	return a.hook(resetStatesHook, "", map[string]string{})
}

// stateHook tells the template how a node's executions ended.
func (a *advance) stateHook(node string, status Status) Status {
	arguments := map[string]string{"nodeTemplate": node}
	switch status.Phase {
	case Achieved:
		arguments["state"] = "Achieved"
	case Failed:
		arguments["state"], arguments["message"] = "Failed", status.Message
	default:
		return status
	}
	if told := a.hook(setStateHook, node, arguments); told.Phase > status.Phase {
		return told
	}
	return status
}
