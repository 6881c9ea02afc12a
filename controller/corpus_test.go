package controller_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/calaf-orchestrator/calaf/controller"
)

func TestTurandotsHelloWorldFollowsItsLoadBalancer(t *testing.T) {
	corpus := os.Getenv("CALAF_CORPUS")
	if corpus == "" {
		t.Skip("CALAF_CORPUS does not name the folder of other people's templates")
	}
	w := newWorld(t, func(o *controller.Options) { o.TemplateRoot = corpus })
	w.submit("hello", direct("file://"+filepath.Join(corpus, "turandot", "hello-world", "hello-world.yaml")), input("namespace", w.namespace))
	w.awaitInstantiated("hello")
	w.get(deploymentKind, "hello-world-deployment")
	w.awaitOutput("hello", "url", "http://0.0.0.0:80")
	w.patchStatus(balancerKind, "hello-world-web", "{loadBalancer: {ingress: [{ip: 192.0.2.9}]}}")
	w.awaitOutput("hello", "url", "http://192.0.2.9:80")
	w.atRest()
}
