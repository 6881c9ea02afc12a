package worker

import (
	"os"
	"syscall"
)

// executable still names this very binary after an upgrade has replaced its file.
func executable() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil {
		return self, nil
	}
	return os.Executable()
}

// limitData bounds the process's writable memory, within what it has inherited. Zero lifts the bound.
func limitData(bytes int64) {
	var limit syscall.Rlimit
	if raceDetector || syscall.Getrlimit(syscall.RLIMIT_DATA, &limit) != nil {
		return
	}
	if limit.Cur = limit.Max; bytes > 0 {
		limit.Cur = min(limit.Max, uint64(bytes))
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &limit) // The watcher holds the limit all the same.
}

// volunteerForOOMKiller asks the kernel to take a worker before its parent.
func volunteerForOOMKiller() {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // It is only a preference.
}
