// Package worker runs calls in child processes, so that a call which spins, swells or crashes costs only itself.
//
// A worker is the running binary, started again with an empty environment and a mark in its arguments. The package that
// has the calls looks for the mark in an init function, by calling [Serve]. So it works in any program that imports
// that package, test binaries included, and a worker never reaches main.
package worker

import (
	"io/fs"
	"time"
)

// mark is the only argument of a worker.
const mark = "--calaf-worker-process"

// exitMemory is the code with which a worker ends itself when it is too large. Go's runtime uses 2.
const exitMemory = 71

// Stage is a part of a call, with its own limits.
type Stage struct {
	// What is the subject of a sentence about a failure, such as "compiling the template".
	What string
	// Time bounds the stage, and Memory what it adds to the worker's.
	Time   time.Duration
	Memory int64
	// Grace is how long after Time the worker is killed, for work that watches the time itself.
	Grace time.Duration
}

// toWorker is a call, or the answer to a question about a file.
type toWorker struct {
	Name   string
	Body   []byte
	Answer *fileAnswer
}

// fromWorker has one of its fields set, but for Retire, which goes with Done.
type fromWorker struct {
	Stage *Stage
	// Doing replaces the stage's What.
	Doing    string
	Question *fileQuestion
	Done     bool
	Body     []byte
	// Retire says that the worker has grown, and had better be replaced.
	Retire bool
}

type fileOperation uint8

const (
	statFile fileOperation = iota
	listFolder
	readFile
)

type fileQuestion struct {
	Operation fileOperation
	Name      string
	Offset    int64
}

type fileAnswer struct {
	Infos   []fileInfo
	Data    []byte
	Missing bool
	Error   string
}

// fileInfo is an [fs.FileInfo] that can be sent.
type fileInfo struct {
	Base   string
	Length int64
	Bits   fs.FileMode
}

func (i fileInfo) Name() string       { return i.Base }
func (i fileInfo) Size() int64        { return i.Length }
func (i fileInfo) Mode() fs.FileMode  { return i.Bits }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.Bits.IsDir() }
func (i fileInfo) Sys() any           { return nil }
