package model

// Workflow is an imperative workflow. It is carried into the Clout, and nothing runs it.
type Workflow struct {
	Name        string
	Description string
	Inputs      []Property
	Steps       []*Step
	// Precondition, Outputs and Implementation are TOSCA 2.0's.
	Precondition   *Value
	Outputs        []Property
	Implementation string
	At             Position
}

// Step is a step of a workflow. It targets a Node or a Group.
type Step struct {
	Name                 string
	Node, Group          string
	Activities           []Activity
	OnSuccess, OnFailure []string
	// Requirement makes that relationship of Node the target, and Filter has conditions, in TOSCA 2.0.
	Requirement string
	Filter      []*Value
}

// Activity is one of: a delegated or an inlined workflow, a state to set, or an operation to call.
type Activity struct {
	Delegate, Inline     string
	SetState             string
	Interface, Operation string
	Inputs               []Property
}
