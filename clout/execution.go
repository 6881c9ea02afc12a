package clout

import "encoding/json"

// Execution is one step that a node takes toward a mode.
type Execution struct {
	// Name is the name of its interface.
	Name string `json:"name"`
	Mode string `json:"mode"`
	// WaitsFor names the pending values that its inputs read.
	WaitsFor []Attribute `json:"waitsFor,omitempty"`
}

// Artifact is one that must be published or generated before get_artifact can give it.
type Artifact struct {
	Name string `json:"name"`
}

// State is what executions wrote into the Clout.
type State struct {
	// Attributes are JSON values by node and then by attribute. A capability's are named "capability/attribute".
	Attributes map[string]map[string]json.RawMessage `json:"attributes,omitempty"`
	// Outputs are JSON values by output name.
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
}
