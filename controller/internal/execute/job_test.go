package execute

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/calaf-orchestrator/calaf/clout"
)

func TestALogIsPartedWhereverItsReadsEnd(t *testing.T) {
	const whole = "warning\n---" + answerMark + "vertexes: {}" + answerMark
	for size := 1; size <= len(whole); size++ {
		log := &splitLog{stdout: command{}.newStdout()}
		for chunk := range slices.Chunk([]byte(whole), size) {
			_, _ = log.Write(chunk)
		}
		if stderr, stdout := log.stderr.String(), string(log.stdout.answer().text); stderr != "warning\n---" || stdout != "vertexes: {}"+answerMark {
			t.Fatalf("reads of %d bytes gave %q and %q", size, stderr, stdout)
		}
	}
}

func TestAJobsMountsFitItsSecrets(t *testing.T) {
	cluster := Cluster{AllowPod: func(*corev1.PodSpec) error { return nil }}
	c := command{stdin: make([]byte, 3<<20), Execution: clout.Execution{
		Job: &clout.JobCall{}, Files: []clout.File{{Text: strings.Repeat("x", secretCapacity), Target: "/large"}, {Text: "y", Target: "/small"}},
	}}
	total := 0
	for _, secret := range must(buildJob(cluster, "job", "run", c)).secrets {
		size := 0
		for _, content := range secret.Data {
			size += len(content)
		}
		if total += size; size > corev1.MaxSecretSize {
			t.Errorf("%s holds %d bytes", secret.Name, size)
		}
	}
	if want := len(c.stdin) + secretCapacity + 1; total != want {
		t.Errorf("the Secrets hold %d bytes, not %d", total, want)
	}
	c.Files[0].Text += "x"
	if _, err := buildJob(cluster, "job", "run", c); err == nil || !strings.Contains(err.Error(), "/large is over the limit") {
		t.Errorf("got %v", err)
	}
}
