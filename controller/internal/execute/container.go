package execute

import (
	"context"
	"errors"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
)

// containerOf chooses as kubectl does.
func containerOf(pod *corev1.Pod, named string) string {
	if named != "" {
		return named
	}
	if preferred := pod.Annotations[defaultContainer]; preferred != "" {
		return preferred
	}
	return pod.Spec.Containers[0].Name
}

const defaultContainer = "kubectl.kubernetes.io/default-container"

// inContainer runs programs through the exec subresource.
func (c *connection) inContainer(pod *corev1.Pod, container string) spawner {
	return func(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) error {
		options := &corev1.PodExecOptions{Container: containerOf(pod, container), Command: argv, Stdin: stdin != nil, Stdout: true, Stderr: true}
		location := c.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
			SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
		spdy, err := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, location)
		if err != nil {
			return err
		}
		websocket, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, location.String())
		if err != nil {
			return err
		}
		executor, err := remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
			return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
		})
		if err != nil {
			return err
		}
		err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: stderr})
		if exit, ok := errors.AsType[exec.CodeExitError](err); ok {
			return exitError(exit.Code)
		}
		return err
	}
}
