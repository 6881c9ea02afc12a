package clout

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	exactjson "sigs.k8s.io/json"

	"github.com/calaf-orchestrator/calaf/clout/internal/cache"
	"github.com/calaf-orchestrator/calaf/clout/internal/model"
	"github.com/calaf-orchestrator/calaf/clout/internal/scriptlet"
	"github.com/calaf-orchestrator/calaf/clout/internal/worker"
)

// A worker process stays here, and never reaches main.
func init() { worker.Serve(newWorker) } //nolint:gochecknoinits // It is the only hook that every program runs.

// What a worker keeps for later calls.
const (
	workerTemplates = 4
	workerInstances = 16
)

type workerCall func(context.Context, *served) (any, error)

// workerCalls has all that a worker can be asked, by name.
func workerCalls() map[string]workerCall {
	return map[string]workerCall{
		"compile":    serveCompile,
		"exec-clout": serveExecClout,
		"validate":   serveValidate,
		"sketch":     serveSketch,
		"bind":       onInstance(func(context.Context, *Instance, struct{}) (struct{}, error) { return struct{}{}, nil }),
		"render":     onInstance(func(ctx context.Context, i *Instance, env Environment) (*Plan, error) { return i.Render(ctx, env) }),
		"write-clout": onInstance(func(ctx context.Context, i *Instance, options CloutOptions) ([]byte, error) {
			var clout bytes.Buffer
			err := i.WriteClout(ctx, &clout, options)
			return clout.Bytes(), err
		}),
		"exec": onInstance(func(ctx context.Context, i *Instance, a execArguments) ([]byte, error) {
			return i.exec(ctx, a)
		}),
		"match": onInstance(func(ctx context.Context, i *Instance, a matchArguments) (Match, error) {
			candidate, err := model.Decode(bytes.NewReader(a.Candidate))
			if err != nil {
				return Match{}, err
			}
			return i.Match(ctx, a.Environment, a.Node, &Template{model: candidate})
		}),
	}
}

type execArguments struct {
	// Secret says that an argument is one.
	Secret      bool `json:",omitempty"`
	Environment Environment
	Clout       []byte
	Name        string
	Arguments   map[string]string
}

type matchArguments struct {
	Environment Environment
	Node        string
	Candidate   []byte
}

// forwardMatch sends along as much of the candidate as a match reads.
func (i *Instance) forwardMatch(ctx context.Context, env Environment, node string, candidate *Template) (Match, error) {
	m := candidate.model
	var encoded bytes.Buffer
	offer := model.Template{Version: m.Version, Types: m.Types, Schemas: m.Schemas, Inputs: m.Inputs, Substitution: m.Substitution}
	if err := offer.Encode(&encoded); err != nil {
		return Match{}, err
	}
	return forward[Match](ctx, i, "match", matchArguments{env, node, encoded.Bytes()})
}

// served is a call in a worker, with what the worker has kept.
type served struct {
	request
	job       *worker.Job
	templates *cache.Memory[*Template]
	instances *cache.Memory[*Instance]
	log       *slog.Logger
}

func newWorker() worker.Handler {
	calls, log := workerCalls(), &logBuffer{}
	templates, instances := cache.NewMemory[*Template](workerTemplates), cache.NewMemory[*Instance](workerInstances)
	return func(job *worker.Job) []byte {
		s := &served{job: job, templates: templates, instances: instances, log: slog.New(log)}
		var result any
		err := json.Unmarshal(job.Body, &s.request)
		if err == nil {
			last := ""
			ctx := scriptlet.Watch(context.Background(), func(name string) {
				if name != last {
					last = name
					job.Doing(theScriptlet(name))
				}
			})
			result, err = calls[job.Name](ctx, s)
		}
		return writeReply(result, err, log.take())
	}
}

func writeReply(result any, err error, log []logLine) []byte {
	r := reply{Log: log}
	data, raw := result.([]byte)
	if err == nil && !raw {
		r.Result, err = json.Marshal(result)
	}
	if err != nil {
		r.Error, data = err.Error(), nil
		r.Problems, _ = errors.AsType[Problems](err)
		for i, mark := range errorMarks() {
			if errors.Is(err, mark) {
				r.Marks = append(r.Marks, i)
			}
		}
	}
	head, _ := json.Marshal(r) //nolint:errchkjson // It has only text, numbers and JSON that was just made.
	return append(append(head, '\n'), data...)
}

// workerFiles is a template's tree as a worker sees it.
type workerFiles struct {
	digest, entry string
	files         fs.FS
}

func (f workerFiles) Digest() string             { return f.digest }
func (f workerFiles) Entry() string              { return f.entry }
func (f workerFiles) FS() fs.FS                  { return f.files }
func (f workerFiles) Display(name string) string { return name }

// enter starts a stage. The work is to stop by itself at the limit, with a better message, and is killed if it does not.
func (s *served) enter(what string, limit time.Duration, memory int64) {
	s.job.Enter(worker.Stage{What: what, Time: limit, Grace: limit/2 + 2*time.Second, Memory: memory})
}

func (s *served) enterScriptlets() {
	s.enter("evaluating the template, with its scriptlets and charts,", s.Limits.ScriptletTime, s.Limits.ScriptletMemory)
}

func (s *served) compile(ctx context.Context) (*model.Template, workerFiles, error) {
	s.enter("compiling the template", s.Limits.CompileTime, s.Limits.CompileMemory)
	files := workerFiles{s.Digest, s.Entry, s.job.Files}
	compiled, err := compileWithin(ctx, files, s.Limits)
	return compiled, files, err
}

// template compiles for itself, which gives the same model as the parent has and is about as quick as being sent that.
func (s *served) template(ctx context.Context) (*Template, error) {
	if t, ok := s.templates.Get(s.Digest); ok {
		return t, nil
	}
	compiled, files, err := s.compile(ctx)
	if err != nil {
		return nil, err
	}
	t, err := newTemplate(compiled, files, s.Limits.template(nil, s.log))
	if err == nil {
		s.templates.Put(s.Digest, t, 1)
	}
	return t, err
}

func (s *served) instance(ctx context.Context) (*Instance, error) {
	inputs, err := json.Marshal(s.Inputs)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%s %x", s.Digest, sha256.Sum256(inputs))
	if i, ok := s.instances.Get(key); ok {
		return i, nil
	}
	t, err := s.template(ctx)
	if err != nil {
		return nil, err
	}
	s.enterScriptlets()
	i, err := t.Bind(ctx, s.Inputs)
	if err == nil {
		s.instances.Put(key, i, 1)
	}
	return i, err
}

// onInstance makes a call of a function that takes the bound instance and what was given to [forward].
func onInstance[Arguments, Result any](call func(context.Context, *Instance, Arguments) (Result, error)) workerCall {
	return func(ctx context.Context, s *served) (any, error) {
		var arguments Arguments
		if err := exactjson.UnmarshalCaseSensitivePreserveInts(s.Arguments, &arguments); err != nil {
			return nil, err
		}
		i, err := s.instance(ctx)
		if err != nil {
			return nil, err
		}
		s.enterScriptlets()
		return call(ctx, i, arguments)
	}
}

func serveCompile(ctx context.Context, s *served) (any, error) {
	compiled, _, err := s.compile(ctx)
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	err = compiled.Encode(&encoded)
	return encoded.Bytes(), err
}

func serveValidate(ctx context.Context, s *served) (any, error) {
	t, err := s.template(ctx)
	if err != nil {
		return nil, err
	}
	s.enterScriptlets()
	return struct{}{}, t.Validate(ctx)
}

func serveExecClout(ctx context.Context, s *served) (any, error) {
	var a execArguments
	if err := json.Unmarshal(s.Arguments, &a); err != nil {
		return nil, err
	}
	s.enter(theScriptlet(a.Name), s.Limits.ScriptletTime, s.Limits.ScriptletMemory+cloutFactor*int64(len(a.Clout)))
	return execClout(ctx, a.Clout, a.Name, a.Arguments, s.Limits.template(nil, s.log))
}

// cloutFactor is how many times its text a Clout takes while it is parsed, which is not a scriptlet's doing.
const cloutFactor = 30

// logBuffer keeps what scriptlets log, for the reply.
type logBuffer struct {
	mutex sync.Mutex
	lines []logLine
	bytes int
}

func (b *logBuffer) Enabled(context.Context, slog.Level) bool { return true }
func (b *logBuffer) WithAttrs([]slog.Attr) slog.Handler       { return b }
func (b *logBuffer) WithGroup(string) slog.Handler            { return b }

func (b *logBuffer) Handle(_ context.Context, record slog.Record) error {
	const most, perLine = 1 << 20, 100
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.bytes > most {
		return nil
	}
	line := logLine{Level: record.Level, Message: record.Message}
	b.bytes += perLine + len(record.Message)
	for attribute := range record.Attrs {
		line.Attributes = append(line.Attributes, attribute.Key, attribute.Value.String())
		b.bytes += len(attribute.Value.String())
	}
	if b.bytes > most {
		line = logLine{Level: slog.LevelWarn, Message: "the rest of the scriptlet's log is over the limit of 1 MiB, and is dropped"}
	}
	b.lines = append(b.lines, line)
	return nil
}

func (b *logBuffer) take() []logLine {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	lines := b.lines
	b.lines, b.bytes = nil, 0
	return lines
}
