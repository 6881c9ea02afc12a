package scriptlet

import "context"

type watcherKey struct{}

// Watch gives a context in which watcher hears the name of each of a template's own scriptlets before it is parsed.
// If the process then dies, that is the only trace of which one it was.
func Watch(ctx context.Context, watcher func(name string)) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

func announce(ctx context.Context, name string) {
	if watcher, ok := ctx.Value(watcherKey{}).(func(string)); ok {
		watcher(name)
	}
}
