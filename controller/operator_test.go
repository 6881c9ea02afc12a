package controller_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/calaf-orchestrator/calaf/controller"
)

// operator is a controller that a test runs, with a tap on its way to the API server.
type operator struct {
	t        *testing.T
	cancel   context.CancelFunc
	done     chan error
	log      syncBuffer
	mayPanic bool

	mu sync.Mutex
	// requests has all but watches and the lease, as "METHOD path".
	requests []string
	drained  int
	filter   func(*http.Request) error
	dead     bool
}

var errCut = errors.New("cut by the test")

func startOperator(t *testing.T, options controller.Options) *operator {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	o := &operator{t: t, cancel: cancel, done: make(chan error, 1)}
	options.Config = rest.CopyConfig(options.Config)
	options.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{o, next} })
	options.Log = slog.New(slog.NewTextHandler(&o.log, &slog.HandlerOptions{Level: slog.Level(-7)}))
	c, err := controller.NewController(options)
	must(t, err)
	go func() { o.done <- c.Run(ctx) }()
	t.Cleanup(func() {
		o.stop()
		if log := o.log.String(); t.Failed() {
			t.Log("the operator's log ends:\n" + log[max(0, len(log)-3000):])
		} else if strings.Contains(log, "panicked") && !o.mayPanic {
			t.Error(log)
		}
	})
	return o
}

func (o *operator) stop() {
	o.cancel()
	if err, running := <-o.done; running {
		close(o.done)
		if err != nil && !o.isDead() {
			o.t.Errorf("the operator ended with: %v", err)
		}
	}
}

// kill is kill -9 as the cluster sees it: no request follows, not even to give up the lease.
func (o *operator) kill() {
	o.mu.Lock()
	o.dead = true
	o.mu.Unlock()
	o.stop()
}

func (o *operator) isDead() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.dead
}

// intercept lets a function fail requests. It runs under the operator's lock, so it may set dead.
func (o *operator) intercept(filter func(*http.Request) error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.filter = filter
}

// drain returns the requests since it was last called.
func (o *operator) drain() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	requests := o.requests[o.drained:]
	o.drained = len(o.requests)
	return requests
}

// all returns the requests since the operator started.
func (o *operator) all() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.requests)
}

type tap struct {
	operator *operator
	next     http.RoundTripper
}

func (t tap) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.operator.admit(request); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(request)
}

func (o *operator) admit(request *http.Request) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dead {
		return errCut
	}
	if request.URL.Query().Get("watch") == "true" || strings.Contains(request.URL.Path, "/leases") {
		return nil
	}
	o.requests = append(o.requests, request.Method+" "+request.URL.Path)
	if o.filter != nil {
		return o.filter(request)
	}
	return nil
}

// matching returns the requests that have all of the given parts.
func matching(requests []string, parts ...string) []string {
	var found []string
	for _, request := range requests {
		if containsAll(request, parts...) {
			found = append(found, request)
		}
	}
	return found
}

// writes returns the requests that change something. Asking who one is does not.
func writes(requests []string) []string {
	var found []string
	for _, request := range requests {
		if !strings.HasPrefix(request, "GET ") && !strings.HasSuffix(request, "/selfsubjectreviews") {
			found = append(found, request)
		}
	}
	return found
}

func containsAll(text string, parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
