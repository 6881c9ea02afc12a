package problem_test

import (
	"fmt"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout/internal/problem"
)

func TestErrSortsAndDropsRepeats(t *testing.T) {
	var ps problem.Problems
	ps.Warn(problem.Position{File: "b.yaml", Line: 1}, "old")
	if err := ps.Err(); err != nil {
		t.Fatalf("a warning alone is an error: %v", err)
	}
	for _, line := range []int{10, 2, 10} {
		ps.Add(problem.Position{File: "a.yaml", Line: line, Column: 3}, "bad")
	}
	want := "a.yaml:2:3: bad\na.yaml:10:3: bad\nb.yaml:1: warning: old"
	if got := problem.From(fmt.Errorf("wrapped: %w", ps.Err()), problem.Position{}).Error(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithSource(t *testing.T) {
	ps := problem.Problems{{File: "a", Line: 1}, {File: "a", Line: 2}, {File: "a", Line: 9}}
	ps = ps.WithSource(func(string) []byte { return []byte("\ufeffone\r\ntwo") })
	for i, want := range []string{"one", "two", ""} {
		if ps[i].Source != want {
			t.Errorf("line %d: got %q, want %q", ps[i].Line, ps[i].Source, want)
		}
	}
}

func TestDidYouMean(t *testing.T) {
	candidates := []string{"replicas", "name", "color", "clusterIP", "a"}
	for name, want := range map[string]string{
		"nmae": "name", "colour": "color", "clusterip": "clusterIP", "replcias": "replicas", "image": "", "b": "",
	} {
		if want != "" {
			want = fmt.Sprintf("; did you mean %q?", want)
		}
		if got := problem.DidYouMean(name, candidates); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
