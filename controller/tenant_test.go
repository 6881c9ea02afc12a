package controller_test

import (
	"fmt"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/calaf-orchestrator/calaf/controller"
	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

const (
	accountKind        kind = "v1 ServiceAccount"
	roleKind           kind = "rbac.authorization.k8s.io/v1 Role"
	bindingKind        kind = "rbac.authorization.k8s.io/v1 RoleBinding"
	clusterRoleKind    kind = "rbac.authorization.k8s.io/v1 ClusterRole"
	clusterBindingKind kind = "rbac.authorization.k8s.io/v1 ClusterRoleBinding"
)

func account(name string) change {
	return func(s *v1alpha1.Service) { s.Spec.ServiceAccountName = name }
}

func (w *world) binding(roleKind, role, account string) string {
	return fmt.Sprintf("{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}, subjects: [{kind: ServiceAccount, namespace: %s, name: %s}]}",
		roleKind, role, w.namespace, account)
}

// asAccount makes an account, named like the cluster role that it has everywhere, and has a Service use it.
func (w *world) asAccount(role string) change {
	w.create(accountKind, role, "{}")
	w.create(clusterBindingKind, "/"+w.namespace+"-"+role, w.binding("ClusterRole", role, role))
	return account(role)
}

// allow gives an account verbs on ConfigMaps.
func (w *world) allow(account, name, verbs string) {
	w.create(roleKind, name, "rules: [{apiGroups: [''], resources: [configmaps], verbs: ["+verbs+"]}]")
	w.create(bindingKind, name, w.binding("Role", name, account))
}

func TestDefaultScopeIsTheEditRole(t *testing.T) {
	t.Parallel()
	w := newIdleWorld(t, planeOf(t, "central"))
	w.asAccount("cluster-admin")
	w.options.Config = rest.CopyConfig(w.options.Config)
	w.options.Config.Impersonate.UserName = "system:serviceaccount:" + w.namespace + ":cluster-admin"
	w.start()

	pod := "spec: { containers: [ { name: main, image: x } ], %s: cluster-admin }"
	for name, node := range map[string]string{
		"elsewhere":      thing("x", configMapKind, "metadata: { namespace: "+w.newNamespace()+" }"),
		"cluster-scoped": thing("x", "v1 Namespace", "spec: {}"),
		"role":           thing("x", roleKind, "fields: { rules: [] }"),
		"quota":          thing("x", "v1 ResourceQuota", "spec: {}"),
		"limits":         thing("x", "v1 LimitRange", "spec: {}"),
		"lease":          thing("x", "coordination.k8s.io/v1 Lease", "spec: {}"),
		"token":          thing("x", secretKind, "fields: { type: kubernetes.io/service-account-token }"),
		"pod":            thing("x", "v1 Pod", fmt.Sprintf(pod, "serviceAccountName")),
		"nested-pod":     thing("x", jobKind, "spec: { template: { "+fmt.Sprintf(pod, "serviceAccount")+" } }"),
	} {
		w.submit(name, inline(topology(settings("harmless", "x"), node)))
		w.awaitReason(name, v1alpha1.ReasonForbidden, "serviceAccountName")
	}
	w.submit("as-operator", account("cluster-admin"), inline(topology(settings("harmless", "x"))))
	w.awaitReason("as-operator", v1alpha1.ReasonForbidden, "operator's own account")
	w.checkAbsent(configMapKind, "harmless")
	w.atRest()
}

func TestAccountHasOnlyItsOwnRights(t *testing.T) {
	for name, configure := range map[string]struct {
		named, byDefault string
	}{"named": {named: "deployer"}, "by default": {byDefault: "deployer"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(o *controller.Options) { o.DefaultServiceAccount = configure.byDefault })
			w.submit("s", account(configure.named), inline(topology(settings("a", theValue))))
			w.awaitReason("s", v1alpha1.ReasonForbidden, "deployer", "does not exist")

			w.create(accountKind, "deployer", "{}")
			w.allow("deployer", "write", "get, create, patch, delete")
			w.awaitReady("s")
			w.atRest()
		})
	}
}

func TestAccountReachesOtherNamespacesAndTheCluster(t *testing.T) {
	w := newWorld(t)
	made := w.namespace + "-made"
	w.submit("s", w.asAccount("cluster-admin"), inline(topology(
		thing("a", configMapKind, "metadata: { namespace: "+made+" }, fields: { data: { v: x } }"),
		thing("role", clusterRoleKind, "metadata: { name: "+made+" }, fields: { rules: [] }"),
		thing("space", "v1 Namespace", "metadata: { name: "+made+" }"),
	)))
	w.awaitReady("s")
	w.patch(configMapKind, made+"/a", "data: {v: edited}")
	w.awaitField(configMapKind, made+"/a", "data.v", "x")
	w.atRest()

	w.remove("s")
	w.checkAbsent(configMapKind, made+"/a")
	w.checkAbsent(clusterRoleKind, "/"+made)
	w.checkField("v1 Namespace", "/"+made, "status.phase", "Terminating")
}

func TestRefusedDeleteIsTriedAgain(t *testing.T) {
	w := newWorld(t)
	w.create(accountKind, "deployer", "{}")
	w.allow("deployer", "write", "get, create, patch")
	w.submit("s", account("deployer"), inline(topology(settings("a", "x"), settings("b", "x"))))
	w.awaitReady("s")

	w.edit("s", inline(topology(settings("a", "x"))))
	w.awaitReason("s", v1alpha1.ReasonForbidden, "deleting", "/b")
	w.delete(serviceKind, "s")
	w.awaitReason("s", v1alpha1.ReasonForbidden, "deleting", "/a")

	w.allow("deployer", "remove", "delete")
	w.awaitGone(serviceKind, "s")
	w.checkAbsent(configMapKind, "a")
	w.checkAbsent(configMapKind, "b")
}

func TestDeletionFinishesWithoutItsAccount(t *testing.T) {
	w := newWorld(t)
	w.create(accountKind, "deployer", "{}")
	w.allow("deployer", "write", "get, create, patch, delete")
	w.submit("s", account("deployer"), inline(topology(settings("a", "x"))))
	w.awaitReady("s")

	w.delete(bindingKind, "write")
	w.delete(accountKind, "deployer")
	w.patch(configMapKind, "a", "data: {v: edited}")
	w.eventually("the rights to lapse", func() error {
		w.patch(configMapKind, "a", "data: {v: edited}")
		if conditions := fmt.Sprint(w.service("s").Status.Conditions); !containsAll(conditions, "Forbidden") {
			return fmt.Errorf("the conditions are %s", conditions)
		}
		return nil
	})
	w.remove("s")
	w.awaitEvents("s", controller.EventInstantiationError, 1, "left ConfigMap", "deployer")
	w.checkField(configMapKind, "a", "metadata.deletionTimestamp", "")
}

func TestDigestOfAnotherNamespaceGivesNothing(t *testing.T) {
	t.Parallel()
	w := newIdleWorld(t, planeOf(t, "cluster-wide"), func(o *controller.Options) { o.Namespace = "" })
	other := newIdleWorld(t, w.plane)
	w.start()
	w.submit("s", inline(topology(settings("a", "private"))))
	byDigest := func(s *v1alpha1.Service) {
		s.Spec.ServiceTemplate.Stored = &v1alpha1.StoredTemplate{Digest: w.awaitReady("s").Status.TemplateDigest}
	}
	other.submit("s", byDigest)
	other.awaitReason("s", v1alpha1.ReasonSourceError)
	other.checkAbsent(configMapKind, "a")

	other.edit("s", inline(topology(settings("a", "own"))))
	other.awaitReady("s")
	w.atRest()
}
