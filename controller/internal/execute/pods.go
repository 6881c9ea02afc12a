package execute

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// podQuery is one selector, asked with one account's rights.
type podQuery struct{ namespace, selector, account string }

// podWatch follows the pods of a query, so that a pass makes no request for them.
type podWatch struct {
	informer cache.SharedIndexInformer
	stop     context.CancelFunc
	refusal  atomic.Pointer[error]
}

func (c *connection) watchPods(ctx context.Context, query podQuery, wake func()) *podWatch {
	source := cache.NewFilteredListWatchFromClient(c.core.RESTClient(), "pods", query.namespace, func(options *metav1.ListOptions) {
		options.LabelSelector = query.selector
	})
	w := &podWatch{informer: cache.NewSharedIndexInformer(source, &corev1.Pod{}, 0, nil)}
	ctx, w.stop = context.WithCancel(ctx)
	// These fail only on an informer that has started.
	_ = w.informer.SetTransform(trimPod)
	_ = w.informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) && w.refusal.Swap(&err) == nil {
			wake()
		}
	})
	_, _ = w.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { wake() },
		DeleteFunc: func(any) { wake() },
		UpdateFunc: func(before, after any) {
			if a, b := before.(*corev1.Pod), after.(*corev1.Pod); isReady(a) != isReady(b) || a.UID != b.UID {
				wake()
			}
		},
	})
	go w.informer.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced) {
			wake()
		}
	}()
	return w
}

// pods gives them in the order of their names. It is false until they are known.
func (w *podWatch) pods() ([]*corev1.Pod, bool, error) {
	if !w.informer.HasSynced() {
		if refusal := w.refusal.Load(); refusal != nil {
			return nil, false, *refusal
		}
		return nil, false, nil
	}
	var pods []*corev1.Pod
	for _, pod := range w.informer.GetStore().List() {
		pods = append(pods, pod.(*corev1.Pod))
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods, true, nil
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// trimPod keeps what choosing and entering a pod need.
func trimPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID,
			ResourceVersion: pod.ResourceVersion, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{
			ServiceAccountName: pod.Spec.ServiceAccountName,
			Containers:         []corev1.Container{{Name: containerOf(pod, "")}},
		},
		Status: corev1.PodStatus{Conditions: pod.Status.Conditions},
	}, nil
}
