package source

import (
	"context"
	"net/url"
	"strings"
)

type page struct{}

// fetch reads a source by its scheme.
func (f *Fetcher) fetch(ctx context.Context, request Request, _ answer) (answer, error) {
	b := f.newBuilder(ctx)
	name := request.URL
	if rest, ok := strings.CutPrefix(name, "file:"); ok {
		name = strings.TrimPrefix(rest, "//")
	} else if strings.Contains(name, "://") {
		return answer{}, refuse("this kind of URL is not supported")
	}
	tree, err := b.finish(f.fetchLocal(b, name, "."))
	return answer{tree: tree}, err
}

func redacted(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		return parsed.Redacted()
	}
	return address
}
