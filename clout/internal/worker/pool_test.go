package worker_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/calaf-orchestrator/calaf/clout/internal/worker"
)

func init() { worker.Serve(func() worker.Handler { return handle }) }

func handle(job *worker.Job) []byte {
	stage := worker.Stage{What: "the " + job.Name, Time: 5 * time.Minute, Memory: 64 << 20}
	if job.Name == "brief sleep" {
		stage.Time = 50 * time.Millisecond
	}
	job.Enter(stage)
	switch job.Name {
	case "pid":
		return []byte(strconv.Itoa(os.Getpid()))
	case "environment":
		return []byte(strings.Join(os.Environ(), " "))
	case "sleep", "brief sleep":
		_, _ = fs.Stat(job.Files, "started")
		time.Sleep(time.Hour)
	case "hoard":
		job.Doing("the hoarder")
		for held := [][]byte{}; ; {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
			runtime.KeepAlive(held)
		}
	case "gulp":
		held := make([]byte, 1<<30)
		time.Sleep(time.Hour)
		return held
	case "recursion":
		return []byte{recurse(0)}
	case "refused mapping":
		fmt.Fprintln(os.Stderr, "SIGSEGV: segmentation violation")
		os.Exit(2)
	case "refused thread":
		fmt.Fprintln(os.Stderr, "runtime/cgo: pthread_create failed: Resource temporarily unavailable")
		os.Exit(2)
	case "panic":
		panic("out of luck")
	case "files":
		if err := fstest.TestFS(job.Files, "a/small"); err != nil {
			return []byte(err.Error())
		}
	case "hash":
		data, err := fs.ReadFile(job.Files, string(job.Body))
		return fmt.Appendf(nil, "%x %v", sha256.Sum256(data), errors.Is(err, fs.ErrNotExist))
	}
	return nil
}

func recurse(depth byte) byte { return recurse(depth+1) + depth } //nolint:staticcheck // It is meant to overflow.

func newPool(t *testing.T, options worker.Options) *worker.Pool {
	t.Helper()
	pool := worker.NewPool(options)
	t.Cleanup(pool.Close)
	return pool
}

func do(t *testing.T, pool *worker.Pool, call worker.Call) string {
	t.Helper()
	body, err := pool.Do(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestWorkerHasNoEnvironment(t *testing.T) {
	t.Setenv("CALAF_TEST_SECRET", "hunter2")
	got := do(t, newPool(t, worker.Options{}), worker.Call{Name: "environment"})
	if strings.Contains(got, "hunter2") || got != "" && runtime.GOOS != "windows" {
		t.Errorf("the environment is %q", got)
	}
}

func TestDeathFailsOneCall(t *testing.T) {
	pool := newPool(t, worker.Options{})
	for name, want := range map[string]string{
		"brief sleep":     "the brief sleep ran past the time limit of 50ms",
		"hoard":           "the hoarder needed more than the memory limit of 64 MiB",
		"gulp":            "the gulp needed more than the memory limit of 64 MiB",
		"recursion":       "the recursion needed more than the memory limit of 64 MiB",
		"refused mapping": "the refused mapping needed more than the memory limit of 64 MiB",
		"refused thread":  "the refused thread needed more than the memory limit of 64 MiB",
		"panic":           "the panic crashed its worker process (out of luck)",
	} {
		before := do(t, pool, worker.Call{Name: "pid"})
		_, err := pool.Do(t.Context(), worker.Call{Name: name})
		if _, died := errors.AsType[*worker.Death](err); !died || err.Error() != want {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
		if after := do(t, pool, worker.Call{Name: "pid"}); after == before {
			t.Errorf("%s: the worker was not replaced", name)
		}
	}
}

func TestWorkerIsReusedAndReplacedWhenKilledIdle(t *testing.T) {
	pool := newPool(t, worker.Options{IdleFor: time.Hour})
	first := do(t, pool, worker.Call{Name: "pid"})
	if second := do(t, pool, worker.Call{Name: "pid"}); second != first {
		t.Fatalf("the workers are %s and %s", first, second)
	}
	pid, _ := strconv.Atoi(first)
	process, err := os.FindProcess(pid)
	if err != nil || process.Kill() != nil {
		t.Fatalf("cannot kill the worker: %v", err)
	}
	if third := do(t, pool, worker.Call{Name: "pid"}); third == first {
		t.Error("a dead worker answered")
	}
}

func TestRareCallLeavesNoWorkerOfItsOwn(t *testing.T) {
	pool, rare := newPool(t, worker.Options{}), worker.Call{Name: "pid", Rare: true}
	first, second := do(t, pool, rare), do(t, pool, worker.Call{Name: "pid"})
	if first == second {
		t.Error("the worker of a rare call stayed")
	}
	if third, fourth := do(t, pool, rare), do(t, pool, rare); third != second || fourth != second {
		t.Errorf("rare calls went to %s and %s, and not to the idle worker %s", third, fourth, second)
	}
}

func TestIdleWorkerEnds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks for the process in /proc")
	}
	pid := do(t, newPool(t, worker.Options{IdleFor: time.Millisecond}), worker.Call{Name: "pid"})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat("/proc/" + pid); err != nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the worker is still there")
		}
	}
}

// signalFS tells when a worker has got as far as asking for a file.
type signalFS chan struct{}

func (s signalFS) Open(string) (fs.File, error) {
	s <- struct{}{}
	return nil, fs.ErrNotExist
}

func TestSlowCallsHoldUpNoOthers(t *testing.T) {
	pool := newPool(t, worker.Options{Size: 1, SlowAfter: 10 * time.Millisecond})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const calls = 30
	started, ended := make(signalFS, calls), make(chan error, calls)
	for i := range calls {
		go func() {
			_, err := pool.Do(ctx, worker.Call{Key: strconv.Itoa(i % 2), Name: "sleep", Files: started})
			ended <- err
		}()
	}
	<-started
	<-started
	do(t, pool, worker.Call{Key: "other", Name: "pid"})
	if len(started) != 0 {
		t.Errorf("%d more calls ran than there are keys", len(started))
	}
	cancel()
	for range calls {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCloseEndsCalls(t *testing.T) {
	pool := newPool(t, worker.Options{})
	started := make(signalFS)
	go func() {
		<-started
		pool.Close()
	}()
	for range 2 {
		if _, err := pool.Do(t.Context(), worker.Call{Name: "sleep", Files: started}); !errors.Is(err, worker.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestWorkerReadsTheFilesOfItsCall(t *testing.T) {
	pool := newPool(t, worker.Options{})
	if got := do(t, pool, worker.Call{Name: "files", Files: fstest.MapFS{"a/small": {Data: []byte("x")}, "empty": {}}}); got != "" {
		t.Error(got)
	}
	large := bytes.Repeat([]byte("0123456"), 500_000)
	call := worker.Call{Name: "hash", Body: []byte("large"), Files: fstest.MapFS{"large": {Data: large}}}
	if got, want := do(t, pool, call), fmt.Sprintf("%x false", sha256.Sum256(large)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	call.Files = fstest.MapFS{}
	if got := do(t, pool, call); !strings.HasSuffix(got, " true") {
		t.Errorf("the file of an earlier call is still there: %s", got)
	}
}
