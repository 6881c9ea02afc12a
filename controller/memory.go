package controller

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/calaf-orchestrator/calaf/clout"
	"github.com/calaf-orchestrator/calaf/internal/inputs"
	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

// memory is what the operator remembers of a Service between passes. It only saves work: all of it can be recomputed.
type memory struct {
	// These are guarded by the Controller's lock.
	pass *pass
	// dirty says that something has changed since the last pass began. touched says only that the Service
	// has a new version, which may be our own.
	dirty, touched bool
	// priority is that of the next pass, and running that of the current one.
	priority, running int
	// seen is when the current spec was first seen.
	seen time.Time

	// written is the version of the Service that our last write made.
	written atomic.Uint64
	// file is the Service's Clout file, as last written.
	file atomic.Pointer[cloutFile]

	recollection
}

// recollection is the part of memory that only the Service's pass touches.
type recollection struct {
	// service is the newest version known, which after a write is newer than the informer's.
	service *v1alpha1.Service
	// due is when a timer wants the next pass, and failures counts the failed passes in a row.
	due      time.Time
	failures int

	origin origin
	// wanted is the work done for the spec, and lastGood that for the last good revision while the spec is faulty.
	wanted, lastGood track
	// inventory is newer than status when a status write has failed.
	inventory []v1alpha1.InventoryEntry
	// addresses has the objects that the last plan wanted, with their nodes.
	addresses map[address]string
	// refusals keeps an object that the API server has refused from being sent again as it is.
	refusals map[address]refusal
	// repairs slows down a fight with another controller over a field.
	repairs *rate.Limiter
	// actor has the clients that impersonate the Service's account.
	actor *actor
	// tooLarge has the digests of templates that do not fit the store.
	tooLarge map[string]bool
	// left names what deletion had to leave behind.
	left []string
}

// track holds each step's result together with what it was computed from.
type track struct {
	template *clout.Template

	inputs    clout.Inputs
	instance  *clout.Instance
	bindError error
	redactor  inputs.Redactor

	facts       *clusterFacts
	environment string
	plan        *clout.Plan
	planError   error

	prepared map[preparedKey]preparedObject
	matches  map[matchKey]clout.Match
}

// remember must be called with the lock held.
func (c *Controller) remember(key types.NamespacedName) *memory {
	m := c.memories[key]
	if m == nil {
		m = &memory{}
		c.memories[key] = m
	}
	return m
}

// forget lets go of all that was held for a Service that is gone, or has moved to another shard.
func (c *Controller) forget(key types.NamespacedName, m *memory) {
	if m.service != nil {
		c.metrics.move(&m.service.Status, nil)
		c.collector.schedule(key.Namespace)
	}
	c.watches.Retain(key, nil)
	c.sites.Retain(key, nil, nil)
	c.references.Forget(key)
	c.scheduler.Forget(key)
	c.files.remove(m.file.Swap(nil))
	m.recollection = recollection{}
}
