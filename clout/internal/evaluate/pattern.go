package evaluate

import (
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// mostPatterns bounds the cache, since a pattern may be made from an input.
	mostPatterns = 1000
	// longestMatch bounds a pattern that needs backtracking.
	longestMatch = 2 * time.Second
)

// patterns caches the regular expressions of a template.
type patterns struct {
	compiled sync.Map
	count    atomic.Int64
}

type matcher func(text string) (bool, error)

// match says whether a pattern is found in a text.
func (p *patterns) match(pattern, text string) (bool, error) {
	if known, ok := p.compiled.Load(pattern); ok {
		return known.(matcher)(text)
	}
	m, err := compilePattern(pattern)
	if err != nil {
		return false, err
	}
	if p.count.Add(1) <= mostPatterns {
		p.compiled.Store(pattern, m)
	}
	return m(text)
}

// CheckPattern says why a text is no regular expression, if it is none.
func CheckPattern(pattern string) error {
	_, err := compilePattern(pattern)
	return err
}

// compilePattern prefers Go's engine, whose time is linear. Lookarounds and backreferences need the other.
func compilePattern(pattern string) (matcher, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return func(text string) (bool, error) { return linear.MatchString(text), nil }, nil
	}
	backtracking, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, fmt.Errorf("the pattern is no regular expression: %w", err)
	}
	backtracking.MatchTimeout = longestMatch
	return func(text string) (bool, error) {
		found, err := backtracking.MatchString(text)
		if err != nil {
			return false, fmt.Errorf("the pattern passed its time limit of %s", longestMatch)
		}
		return found, nil
	}, nil
}
