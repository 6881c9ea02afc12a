//go:build !linux

package worker

import "os"

func executable() (string, error) { return os.Executable() }

// limitData does nothing here, where only the watcher bounds memory.
func limitData(int64) {}

func volunteerForOOMKiller() {}
