package controller

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// eventQueue sends events one at a time, behind the real work. client-go's recorder would drop them after a burst of
// a thousand, or of 25 for one Service, and these are already sent only on change.
type eventQueue struct {
	client client.Client
	log    *slog.Logger
	queue  chan *corev1.Event
}

func newEventQueue(c client.Client, log *slog.Logger) *eventQueue {
	return &eventQueue{client: c, log: log, queue: make(chan *corev1.Event, 20000)}
}

func (q *eventQueue) note(service *v1alpha1.Service, reason, message string) {
	q.add(service, corev1.EventTypeNormal, slog.LevelInfo, reason, message)
}

func (q *eventQueue) warn(service *v1alpha1.Service, reason, message string) {
	q.add(service, corev1.EventTypeWarning, slog.LevelWarn, reason, message)
}

func (q *eventQueue) add(service *v1alpha1.Service, kind string, level slog.Level, reason, message string) {
	q.log.Log(context.Background(), level, reason, "service", service.Namespace+"/"+service.Name, "message", message)
	now := metav1.Now()
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: util.GenerateEventName(service.Name, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "Service", Namespace: service.Namespace, Name: service.Name, UID: service.UID,
		},
		Type: kind, Reason: reason, Message: shorten(message, 1000), Count: 1, FirstTimestamp: now, LastTimestamp: now,
		Source: corev1.EventSource{Component: "Turandot"},
	}
	select {
	case q.queue <- event:
	default: // The log and the status still have it.
	}
}

// run sends events until ctx ends, and then those that are left, for a moment.
func (q *eventQueue) run(ctx context.Context) {
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, stop) })()
	for sending.Err() == nil && (ctx.Err() == nil || len(q.queue) > 0) {
		select {
		case event := <-q.queue:
			if err := q.client.Create(sending, event); err != nil {
				q.log.Debug("cannot record an event", "reason", event.Reason, "error", err)
			}
		case <-ctx.Done():
		}
	}
}
