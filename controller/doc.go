// Package controller is the Calaf operator: it takes Service resources to running objects and a true status.
//
// Reconciling is a list of [Phase] functions over one [Scope]; see [Controller.Phases]. A program can run the operator
// with [NewController] and [Controller.Run], and add or rearrange phases with [Options.Phases].
package controller
