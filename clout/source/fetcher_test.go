package source_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

func TestLeastRecentlyUsedSourcesAreForgotten(t *testing.T) {
	folder := files{"main.yaml": service, "a": strings.Repeat("a", 2<<20), "b": strings.Repeat("b", 2<<20)}.write(t, t.TempDir())
	fetcher := source.NewFetcher(source.Options{})
	request := func(user int) source.Request {
		return source.Request{URL: folder, MaxAge: time.Hour, Credentials: &source.Credentials{Username: fmt.Sprint(user)}}
	}
	for user := range 20 { // 80 MiB in all
		_, err := fetcher.Fetch(t.Context(), request(user))
		check(t, err)
		fetcher.Fresh(request(0))
	}
	for user, want := range map[int]bool{0: true, 1: false, 19: true} {
		if _, fresh := fetcher.Fresh(request(user)); fresh != want {
			t.Errorf("source %d is remembered: %t", user, fresh)
		}
	}
}
