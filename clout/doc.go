// Package clout turns a TOSCA template into Kubernetes objects, with no cluster.
//
// An [Engine] compiles a [source.Tree] to a [Template], once per digest. Binding inputs gives an [Instance].
// Rendering that against an [Environment] of live values gives a [Plan]. Every step is pure: the same
// template, inputs and environment give the same bytes on any machine.
package clout
