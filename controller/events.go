package controller

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

// The reasons of the events on a Service.
const (
	// EventCompiled says that the Service has a new Clout.
	EventCompiled = "Compiled"
	// EventCompilationError says that its source, template or inputs are faulty.
	EventCompilationError = "CompilationError"
	// EventInstantiated says that every object of a revision is applied.
	EventInstantiated = "Instantiated"
	// EventInstantiationError says that objects or substitutes cannot be applied or removed, or have failed.
	EventInstantiationError = "InstantiationError"
	// EventCloutUpdateError says that a mode has failed, or that the Clout cannot be written.
	EventCloutUpdateError = "CloutUpdateError"
)

// announce fires an event for each change between two statuses. Since status outlives the operator, a restart repeats none.
func (c *Controller) announce(service *v1alpha1.Service, before *v1alpha1.ServiceStatus) {
	now := &service.Status
	newClout := now.CloutHash != before.CloutHash
	if newClout {
		c.events.note(service, EventCompiled, "compiled "+now.ServiceTemplateURL+" to Clout "+now.CloutHash)
	}
	if now.InstantiationState == v1alpha1.Instantiated && len(now.History) > 0 && (newClout || before.InstantiationState != v1alpha1.Instantiated) {
		c.events.note(service, EventInstantiated, fmt.Sprintf("applied revision %d: %d objects", now.History[0].Revision, len(now.Inventory)))
	}
	for _, warning := range now.Warnings {
		if strings.HasPrefix(warning, cloutWarning) && !slices.Contains(before.Warnings, warning) {
			c.events.warn(service, EventCloutUpdateError, warning)
		}
	}

	ready, was := meta.FindStatusCondition(now.Conditions, v1alpha1.ConditionReady), meta.FindStatusCondition(before.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || ready.Reason == v1alpha1.ReasonProgressing {
		return
	}
	// The words of a failure that is being retried may vary, with a port number or an attempt's count.
	retried := !meta.IsStatusConditionTrue(now.Conditions, v1alpha1.ConditionStalled) && was != nil && was.ObservedGeneration == ready.ObservedGeneration
	if was != nil && was.Reason == ready.Reason && (was.Message == ready.Message || retried) {
		return
	}
	reason := EventInstantiationError
	switch ready.Reason {
	case v1alpha1.ReasonSourceError, v1alpha1.ReasonCompilationError, v1alpha1.ReasonInputError:
		reason = EventCompilationError
	case v1alpha1.ReasonModeFailed:
		reason = EventCloutUpdateError
	}
	c.events.warn(service, reason, ready.Message)
}
