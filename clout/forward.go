package clout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"

	exactjson "sigs.k8s.io/json"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
	"github.com/calaf-orchestrator/calaf/clout/internal/worker"
)

// A template that brings code of its own is evaluated wholly in a worker process, so that no callback has to cross
// between processes. A method that evaluates starts with:
//
//	if i.template.remote() {
//		return forward[Result](ctx, i, "name", arguments)
//	}
//
// and has a line in workerCalls, which calls the same method in the worker. Arguments and results travel as JSON.

// templateFiles is a [source.Tree], or a worker's view of one.
type templateFiles interface {
	Digest() string
	Entry() string
	FS() fs.FS
	Display(name string) string
}

// request is what every call tells a worker.
type request struct {
	Digest, Entry string
	Limits        Limits
	Inputs        Inputs
	Arguments     json.RawMessage
}

// reply is what a worker answers. A result of bytes follows it, after a newline.
type reply struct {
	Result   json.RawMessage `json:",omitempty"`
	Error    string          `json:",omitempty"`
	Problems Problems        `json:",omitempty"`
	// Marks are the places in errorMarks of those that the error has.
	Marks []int     `json:",omitempty"`
	Log   []logLine `json:",omitempty"`
}

type logLine struct {
	Level      slog.Level
	Message    string
	Attributes []string
}

// errorMarks are the errors that errors.Is still finds in one from a worker.
func errorMarks() []error { return []error{ErrInput, context.DeadlineExceeded} }

// tracedError is a message with what errors.Is and errors.As are to find behind it.
type tracedError struct {
	message string
	causes  []error
}

func (e *tracedError) Error() string   { return e.message }
func (e *tracedError) Unwrap() []error { return e.causes }

// remote says that this template's methods are to be forwarded.
func (t *Template) remote() bool { return t.engine != nil && t.Isolated() }

// remoteScriptlets is remote for a method that may touch any scriptlet.
func (t *Template) remoteScriptlets() bool { return t.remote() || t.engine != nil && t.library.Own() }

// reachesOwnCode says whether evaluation can run one of the template's own scriptlets: as a function, a constraint,
// a converter, a hook, a plugin or a replacement for a built-in one. It saves a process for the many templates
// whose only scriptlets are those of executions.
func (t *Template) reachesOwnCode() bool {
	own := func(name string) bool { return t.library.Has(name) && !t.library.BuiltIn(name) }
	for name := range t.model.Scriptlets {
		if family, _, _ := strings.Cut(name, "."); own(name) && slices.Contains([]string{"tosca", "kubernetes", "orchestration"}, family) {
			return true
		}
	}
	for _, function := range t.model.Functions {
		if slices.ContainsFunc(function.Signatures, func(s model.Signature) bool { return own(s.Scriptlet) }) {
			return true
		}
	}
	return slices.ContainsFunc(t.model.Schemas, func(s *model.Schema) bool { return own(s.Converter) })
}

// refuseOutsideWorker fails a scriptlet's run, should reachesOwnCode have overlooked a way to it.
func refuseOutsideWorker(name string) {
	panic(theScriptlet(name) + " may run only in a worker process")
}

// forward runs a call on an instance in a worker.
func forward[Result any](ctx context.Context, i *Instance, name string, arguments any) (result Result, err error) {
	t := i.template
	err = t.engine.call(ctx, t.tree, name, request{Inputs: i.inputs}, arguments, &result)
	// Problems come with their lines, but a worker does not know what the user calls the files.
	traced, ok := errors.AsType[*tracedError](err)
	if !ok {
		return result, err
	}
	if problems, ok := errors.AsType[Problems](traced.causes[0]); ok {
		named := present(t.tree, t.placeDeath(err, problems))
		if traced.causes[0] = named; traced.message == problems.Error() {
			traced.message = named.Error()
		}
	}
	return result, traced
}

// placeDeath points at the scriptlet in which a worker died, if one did.
func (t *Template) placeDeath(err error, problems Problems) Problems {
	if death, ok := errors.AsType[*worker.Death](err); ok {
		for name, declared := range t.model.Scriptlets {
			if death.What == theScriptlet(name) {
				return Problems{problem.At(declared.At, "%s", death)}
			}
		}
	}
	return problems
}

func theScriptlet(name string) string { return fmt.Sprintf("the scriptlet %q", name) }

// call runs a call in a worker. Files is nil for one that is about no template.
func (e *Engine) call(ctx context.Context, files templateFiles, name string, r request, arguments, result any) error {
	call := worker.Call{Name: name, Rare: name == "compile"}
	if r.Limits = e.options.Limits; files != nil {
		r.Digest, r.Entry, call.Key, call.Files = files.Digest(), files.Entry(), files.Digest(), files.FS()
	}
	var err error
	if r.Arguments, err = json.Marshal(arguments); err == nil {
		call.Body, err = json.Marshal(r)
	}
	if err != nil {
		return fmt.Errorf("calling a worker process: %w", err)
	}
	body, err := e.pool.Do(ctx, call)
	if death, ok := errors.AsType[*worker.Death](err); ok && death.Cause != worker.Killed {
		problems := Problems{{File: r.Entry, Message: death.Error()}}
		return &tracedError{problems.Error(), []error{problems, death}}
	}
	if err != nil {
		return err
	}
	return e.readReply(ctx, body, result)
}

func (e *Engine) readReply(ctx context.Context, body []byte, result any) error {
	end := slices.Index(body, '\n')
	var r reply
	if err := json.Unmarshal(body[:max(end, 0)], &r); err != nil {
		return fmt.Errorf("reading the answer of a worker process: %w", err)
	}
	for _, line := range r.Log {
		var attributes []slog.Attr
		for pair := range slices.Chunk(line.Attributes, 2) {
			attributes = append(attributes, slog.String(pair[0], pair[1]))
		}
		e.options.Log.LogAttrs(ctx, line.Level, line.Message, attributes...)
	}
	if r.Error != "" {
		return r.failure()
	}
	if data, ok := result.(*[]byte); ok {
		*data = body[end+1:]
		return nil
	}
	return exactjson.UnmarshalCaseSensitivePreserveInts(r.Result, result)
}

func (r *reply) failure() error {
	traced := &tracedError{message: r.Error}
	if r.Problems != nil {
		traced.causes = append(traced.causes, r.Problems)
	}
	for _, mark := range r.Marks {
		traced.causes = append(traced.causes, errorMarks()[mark])
	}
	if traced.causes == nil {
		return errors.New(r.Error)
	}
	return traced
}
