package controller_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

func TestInputsFromRollOutInOrderOfPrecedence(t *testing.T) {
	w := newWorld(t)
	w.submit("s", inline(topology(settings("a", theValue))), func(s *v1alpha1.Service) {
		s.Spec.InputsFrom = []v1alpha1.InputsSource{{ConfigMapRef: &v1alpha1.LocalReference{Name: "given"}}}
	})
	w.awaitReason("s", v1alpha1.ReasonInputError, "given")
	w.create(configMapKind, "given", `data: {value: "'quoted'"}`)
	w.awaitField(configMapKind, "a", "data.v", "'quoted'")
	w.patch(configMapKind, "given", "data: {value: changed}")
	w.awaitField(configMapKind, "a", "data.v", "changed")

	w.create(secretKind, "later", "stringData: {value: from-secret}")
	w.edit("s", secretInputs("later"))
	w.awaitField(configMapKind, "a", "data.v", "from-secret")
	w.patch(secretKind, "later", "stringData: {value: rotated}")
	w.awaitField(configMapKind, "a", "data.v", "rotated")

	w.edit("s", input("value", "plain"))
	w.awaitField(configMapKind, "a", "data.v", "plain")
	w.atRest()
}

func TestSecretValueAppearsNowhere(t *testing.T) {
	w := newWorld(t)
	const secret = "tr0ub4dor and 3 more"
	w.create(secretKind, "given", "stringData: {value: "+secret+"}")
	good := topology(thing("a", secretKind, "fields: { stringData: { v: "+theValue+" } }")) +
		"  outputs:\n    o: { type: string, value: { concat: [ 'x', " + theValue + " ] } }\n"
	var seen strings.Builder

	w.submit("s", inline(good), secretInputs("given"))
	fmt.Fprintln(&seen, w.awaitOutput("s", "o", "<redacted>").Status)
	w.checkField(secretKind, "a", "data.v", base64.StdEncoding.EncodeToString([]byte(secret)))

	for _, faulty := range []string{
		// The API server quotes a bad label, and a value of the wrong type.
		topology(thing("b", configMapKind, "metadata: { labels: { l: "+theValue+" } }")),
		topology(thing("b", deploymentKind, "spec: { replicas: "+theValue+" }")),
		topology(thing("b", configMapKind, "metadata: { name: "+theValue+" }")),
		strings.Replace(good, "type: string, default: one", "type: integer", 1),
		strings.Replace(good, "default: one", "constraints: [ { max_length: 3 } ]", 1),
	} {
		w.edit("s", inline(faulty))
		fmt.Fprintln(&seen, w.await("s", "to stall", func(s *v1alpha1.Service) bool { return containsAll(fmt.Sprint(s.Status.Conditions), "Stalled") }).Status)
	}
	w.atRest()

	var events corev1.EventList
	must(t, w.client.List(w.ctx, &events, client.InNamespace(w.namespace)))
	fmt.Fprintln(&seen, events, w.operator.log.String())
	must(t, filepath.WalkDir(w.options.CacheDirectory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		seen.Write(content)
		return err
	}))
	for _, form := range []string{secret[:9], base64.StdEncoding.EncodeToString([]byte(secret[:9]))} {
		if at := strings.Index(seen.String(), form); at >= 0 {
			t.Errorf("the secret shows in: %s", seen.String()[max(0, at-200):at+len(form)])
		}
	}
}

func TestInputIsFollowedThoughItsWatchFailedAtFirst(t *testing.T) {
	w := newWorld(t)
	w.create(configMapKind, "given", "data: {value: first}")
	// Storing the template would wake the Service for a second pass.
	template := topology(thing("a", secretKind, "metadata: { labels: { v: "+theValue+" } }"))
	w.register("stored", template)
	failed := false
	w.operator.intercept(func(request *http.Request) error {
		if strings.HasSuffix(request.URL.Path, "/configmaps") && !failed {
			failed = true
			return errCut
		}
		return nil
	})
	w.submit("s", inline(template), func(s *v1alpha1.Service) {
		s.Spec.InputsFrom = []v1alpha1.InputsSource{{ConfigMapRef: &v1alpha1.LocalReference{Name: "given"}}}
	})
	w.awaitReady("s")
	w.atRest()
	w.patch(configMapKind, "given", "data: {value: second}")
	w.awaitField(secretKind, "a", "metadata.labels.v", "second")
}
