package source

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// ErrRefused matches, with [errors.Is], an error that trying again cannot mend until the source or the options change:
// a source that policy forbids, that passes a limit, or whose content is malformed.
var ErrRefused = errors.New("source refused")

type refusal struct{ error }

func (r refusal) Is(target error) bool { return target == ErrRefused }
func (r refusal) Unwrap() error        { return r.error }

func refuse(format string, arguments ...any) error {
	return refusal{fmt.Errorf(format, arguments...)}
}

// Limits bound the work that one source can cause. A zero field has its default.
type Limits struct {
	// Files is the most files in a template. The default is 10,000.
	Files int
	// Bytes is the most that a template's files may hold, unpacked. The default is 4 GiB.
	Bytes int64
	// Timeout is the longest that a fetch may take. The default is 10 minutes.
	Timeout time.Duration
	// Silence is the longest that a server may send nothing. The default is 30 seconds.
	Silence time.Duration
}

// DefaultLimits gives the limits that apply unless others are set.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	return Limits{
		Files:   cmp.Or(l.Files, 10_000),
		Bytes:   cmp.Or(l.Bytes, 4<<30),
		Timeout: cmp.Or(l.Timeout, 10*time.Minute),
		Silence: cmp.Or(l.Silence, 30*time.Second),
	}
}

// entries is the most names, of any kind, worth looking at: folders and ignored files come on top of Files.
func (l Limits) entries() int { return 4*l.Files + 100 }

func (l Limits) tooManyFiles() error {
	return refuse("the template has more files than the limit of %d", l.Files)
}

func (l Limits) tooLarge() error {
	return refuse("the template, unpacked, is larger than the limit of %s", byteSize(l.Bytes))
}

func byteSize(n int64) string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if size := int64(1) << (30 - 10*i); n >= size && n%size == 0 {
			return fmt.Sprintf("%d %s", n/size, unit)
		}
	}
	return fmt.Sprintf("%d bytes", n)
}
