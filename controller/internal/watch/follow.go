// Package watch keeps the objects that Services applied in memory, and says when one changes.
package watch

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Resource is what the dynamic and the metadata client have in common.
type Resource[List runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (List, error)
	Watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error)
}

// listTimeout bounds one page of a list, so that a silent server shows as an error.
const listTimeout = 30 * time.Second

// Follow keeps store in step with a resource until ctx ends, or until failed, which gets each error, says to give up.
func Follow[List runtime.Object](ctx context.Context, resource Resource[List], selector string, store cache.ReflectorStore, failed func(error) (giveUp bool)) {
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 3*time.Second) {
		source := &listWatch[List]{resource: resource, selector: selector}
		err := cache.NewReflectorWithOptions(source, nil, store, cache.ReflectorOptions{Name: "calaf"}).ListAndWatchWithContext(ctx)
		if ctx.Err() != nil {
			return
		}
		if err = errors.Join(err, source.watchFailure); err != nil && failed(err) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// IsPermanent says that a resource cannot be followed until someone grants the right or defines the kind.
func IsPermanent(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err)
}

type listWatch[List runtime.Object] struct {
	resource     Resource[List]
	selector     string
	watchFailure error
}

func (l *listWatch[List]) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	options.LabelSelector = l.selector
	// A stale list could miss what the operator applied just before it crashed.
	options.ResourceVersion = ""
	return l.resource.List(ctx, options)
}

func (l *listWatch[List]) WatchWithContext(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.LabelSelector = l.selector
	watcher, err := l.resource.Watch(ctx, options)
	if err != nil && !apierrors.IsResourceExpired(err) {
		// The reflector would swallow this error and retry ever more slowly. Follow must see it.
		l.watchFailure = err
		return nil, context.Canceled
	}
	return watcher, err
}

func (l *listWatch[List]) List(options metav1.ListOptions) (runtime.Object, error) {
	return l.ListWithContext(context.Background(), options)
}

func (l *listWatch[List]) Watch(options metav1.ListOptions) (apiwatch.Interface, error) {
	return l.WatchWithContext(context.Background(), options)
}

// IsWatchListSemanticsUnSupported makes the reflector begin with a list, whose errors it returns.
func (l *listWatch[List]) IsWatchListSemanticsUnSupported() bool { return true }
