package clout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/calaf-orchestrator/calaf/clout/internal/cache"
	"github.com/calaf-orchestrator/calaf/clout/internal/compile"
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/scriptlet"
	"github.com/calaf-orchestrator/calaf/clout/internal/worker"
	"github.com/calaf-orchestrator/calaf/clout/source"
)

// compile fills in a compilation, from the disk cache if it can.
func (e *Engine) compile(c *compilation, tree *source.Tree) {
	compiled := e.load(tree.Digest())
	if compiled != nil {
		e.hits.Add(1)
	} else {
		e.compiles.Add(1)
		files := &checkedFiles{Tree: tree}
		compiled, c.err = e.compileFiles(files)
		if failure := files.failure.Load(); failure != nil {
			c.err = fmt.Errorf("reading the template: %w", *failure)
		}
	}
	if _, died := errors.AsType[*worker.Death](c.err); died || errors.Is(c.err, context.DeadlineExceeded) {
		c.expires = time.Now().Add(retryDeathAfter)
	}
	if c.err == nil {
		c.template, c.err = newTemplate(compiled, tree, e.options.Limits.template(e, e.options.Log))
	}
}

func (e *Engine) compileFiles(files *checkedFiles) (*model.Template, error) {
	var encoded bytes.Buffer
	if !e.options.Isolate {
		compiled, err := compileWithin(e.life, files, e.options.Limits)
		if err == nil && e.options.CacheDir != "" && compiled.Encode(&encoded) == nil {
			e.store(files, encoded.Bytes())
		}
		return compiled, err
	}
	var data []byte
	if err := e.call(e.life, files, "compile", request{}, nil, &data); err != nil {
		return nil, err
	}
	e.store(files, data)
	return model.Decode(bytes.NewReader(data))
}

// compileWithin compiles in this process.
func compileWithin(ctx context.Context, files templateFiles, limits Limits) (*model.Template, error) {
	limited, cancel := context.WithTimeout(ctx, limits.CompileTime)
	defer cancel()
	compiled, err := compile.Compile(limited, files.FS(), files.Entry(), limits.compile())
	if partial, ok := errors.AsType[*compile.Partial](err); ok {
		err = partial.With(evaluatePartial(limited, partial.Template, files, limits))
	}
	if problems, ok := errors.AsType[Problems](err); ok {
		err = firstProblems(problems)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		message := fmt.Sprintf("compiling the template ran past the time limit of %s", limits.CompileTime)
		return nil, &tracedError{message, []error{Problems{{File: files.Entry(), Message: message}}, limited.Err()}}
	}
	return compiled, err
}

// firstProblems keeps a template that is wrong throughout from flooding a terminal or the cache.
func firstProblems(problems Problems) Problems {
	const most = 100
	if len(problems) <= most+1 {
		return problems
	}
	rest := problems[most]
	rest.Message, rest.Warning = fmt.Sprintf("there are %d more problems from here on", len(problems)-most), false
	return append(slices.Clone(problems[:most]), rest)
}

// evaluatePartial gives the faults in the values of a template that has faults in its structure, so that its author
// learns of all in one run. None of its own code runs.
func evaluatePartial(ctx context.Context, partial *model.Template, files templateFiles, limits Limits) (found Problems) {
	// The evaluator may count on what a sound model has. The faults that are known already are answer enough then.
	defer func() { _ = recover() }()
	t, err := newTemplate(partial, workerFiles{files.Digest(), files.Entry(), files.FS()}, limits.template(nil, nil))
	if err != nil || t.Isolated() {
		return nil
	}
	_, err = t.bind(scriptlet.Watch(ctx, refuseOutsideWorker), nil, true)
	found, _ = errors.AsType[Problems](err)
	return found
}

// checkedFiles notices when a tree's storage fails, which says nothing about the template and must not be remembered.
type checkedFiles struct {
	*source.Tree
	failure atomic.Pointer[error]
}

func (f *checkedFiles) FS() fs.FS { return f }

func (f *checkedFiles) Open(name string) (fs.File, error) {
	file, err := f.Tree.FS().Open(name)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.IsDir() {
		return file, nil //nolint:nilerr // The caller meets the same error if it asks.
	}
	return checkedFile{file, f}, nil
}

type checkedFile struct {
	fs.File
	files *checkedFiles
}

func (f checkedFile) Read(buffer []byte) (int, error) {
	count, err := f.File.Read(buffer)
	if _, failed := errors.AsType[*fs.PathError](err); failed {
		f.files.failure.Store(&err)
	}
	return count, err
}

func (e *Engine) disk() cache.Disk {
	return cache.Disk{Folder: e.options.CacheDir, Capacity: diskCacheBytes}
}

// diskKey has all that a compile depends on: the template, the limits, and this build with its profiles.
func (e *Engine) diskKey(digest string) string {
	build, _ := debug.ReadBuildInfo()
	key := fmt.Sprint(digest, e.options.Limits.compile(), build)
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			key += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return key
}

func (e *Engine) load(digest string) *model.Template {
	if e.options.CacheDir == "" {
		return nil
	}
	data, ok := e.disk().Get(e.diskKey(digest))
	if !ok {
		return nil
	}
	compiled, err := model.Decode(bytes.NewReader(data))
	if err != nil {
		e.options.Log.Warn("cannot use a cached template, so compiling it again", "digest", digest, "error", err)
	}
	return compiled
}

func (e *Engine) store(files *checkedFiles, encoded []byte) {
	if e.options.CacheDir == "" || files.failure.Load() != nil {
		return
	}
	if err := e.disk().Put(e.diskKey(files.Digest()), encoded); err != nil {
		e.options.Log.Warn("cannot cache a compiled template", "digest", files.Digest(), "error", err)
	}
}
