package model

// Workflow is an imperative workflow. It is carried into the Clout, and nothing runs it.
type Workflow struct {
	Name        string
	Description string
	Inputs      []Property
	Steps       []*Step
	At          Position
}

// Step is a step of a workflow. It targets a Node or a Group.
type Step struct {
	Name                 string
	Node, Group          string
	Activities           []Activity
	OnSuccess, OnFailure []string
}

// Activity is one of: a delegated or an inlined workflow, a state to set, or an operation to call.
type Activity struct {
	Delegate, Inline     string
	SetState             string
	Interface, Operation string
	Inputs               []Property
}
