package clout_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/calaf-orchestrator/calaf/clout"
)

func killOwnWorkers() {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			arguments, _ := os.ReadFile("/proc/" + child + "/cmdline")
			if pid, err := strconv.Atoi(child); err == nil && strings.HasPrefix(string(arguments), "calaf-worker") {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}

// Problems would stall a Service until its template changes.
func TestWorkerThatIsKilledIsNoProblemOfTheTemplate(t *testing.T) {
	engine := newEngine(t, clout.Options{Limits: clout.Limits{ScriptletTime: time.Hour}})
	template := mustCompile(t, engine, inlineTree(t, withFunction("for (;;) {}")))
	// A kill that comes before the worker has taken the call is another error, so the wait grows until it does not.
	for wait := 200 * time.Millisecond; wait < time.Minute; wait *= 2 {
		timer := time.AfterFunc(wait, killOwnWorkers)
		_, err := template.Bind(t.Context(), nil)
		timer.Stop()
		if _, blamed := errors.AsType[clout.Problems](err); blamed || err == nil {
			t.Fatalf("got %v, want an error without problems", err)
		}
		if strings.Contains(err.Error(), "lost its worker process") {
			return
		}
	}
	t.Fatal("no worker was killed in its call")
}
