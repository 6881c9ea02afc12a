package scriptlet

import (
	"context"
	"errors"
	"fmt"

	"github.com/dop251/goja"
)

// ErrNotFound says that a library has no scriptlet of some name.
var ErrNotFound = errors.New("there is no such scriptlet; declare it in a file's metadata, as puccini.scriptlet.import:NAME")

// Error is any failure of a scriptlet.
type Error struct {
	// Name is the innermost of the template's own scriptlets that was running, or else the one that was asked for.
	Name string
	// Line is a line of that scriptlet, or zero.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("scriptlet %q, line %d: %v", e.Name, e.Line, e.Err)
	}
	return fmt.Sprintf("scriptlet %q: %v", e.Name, e.Err)
}

// Unwrap gives the cause.
func (e *Error) Unwrap() error { return e.Err }

func syntaxError(name string, err error) error {
	failure := &Error{Name: name}
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && syntax.File != nil {
		failure.Line, err = syntax.File.Position(syntax.Offset).Line, errors.New(syntax.Message)
	}
	failure.Err = fmt.Errorf("syntax error: %w", err)
	return failure
}

// stopped explains why a context ended a run.
func stopped(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, context.DeadlineExceeded) {
		return fmt.Errorf("it ran past its time limit: %w", cause)
	}
	return cause
}

// explain turns what goja reports into an Error that names the scriptlet at fault.
func (r *runtime) explain(name string, err error) *Error {
	failure := &Error{Name: name, Err: err}
	var stack []goja.StackFrame
	//nolint:errorlint // Only the outermost error says how the run ended, and unwrapping an exception runs JavaScript.
	switch err := err.(type) {
	case *Error:
		return err
	case *goja.InterruptedError:
		failure.Err, stack = stopped(r.ctx), err.Stack()
	case *goja.StackOverflowError:
		failure.Err, stack = fmt.Errorf("its calls nest deeper than the limit of %d", maxCallDepth), err.Stack()
	case *goja.Exception:
		failure.Err, stack = r.thrown(err.Value()), err.Stack()
		if inner, ok := errors.AsType[*Error](failure.Err); ok && !errors.Is(inner, ErrNotFound) {
			return inner
		}
	}
	for _, frame := range stack {
		if m := r.find(frame.SrcName()); m != nil && !m.builtIn {
			failure.Name, failure.Line = frame.SrcName(), frame.Position().Line
			break
		}
	}
	return failure
}

// thrown describes a thrown value. That can run the scriptlet's code again, which may throw or be interrupted.
func (r *runtime) thrown(value goja.Value) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it threw a value that cannot be shown")
		}
	}()
	object, ok := value.(*goja.Object)
	if !ok {
		return errors.New(value.String())
	}
	if wrapped := object.Get("value"); wrapped != nil {
		if cause, ok := wrapped.Export().(*failure); ok {
			return cause.error
		}
	}
	if object.ClassName() != "Error" {
		if text, err := encode(r.export(object), "json", ""); err == nil {
			return errors.New(text)
		}
	} else if object.Get("name").String() == "Error" {
		return errors.New(object.Get("message").String())
	}
	return errors.New(object.String())
}

// failure hides a Go error from reflection while it travels through JavaScript as an exception.
type failure struct{ error }

// throw raises a Go error in the running scriptlet.
func (r *runtime) throw(err error) {
	panic(r.vm.NewGoError(&failure{err}))
}
