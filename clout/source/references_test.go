package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestAliasesDoNotMultiplyReferences(t *testing.T) {
	text := "a0: &a0 { artifacts: { a: a.sh } }\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d: &a%[1]d { artifacts: { <<: [*a%d, *a%[2]d] }, x: *a%[2]d, y: *a%[1]d }\n", i+1, i)
	}
	if found := toscaReferences([]byte(text)); len(found) == 0 || len(found) > strings.Count(text, "\n") {
		t.Errorf("found %d references", len(found))
	}
}

func FuzzReferences(f *testing.F) {
	f.Add("imports: [a, {url: b, repository: r}]\nrepositories: {r: c}\nx: &x {artifacts: {<<: *x}, implementation: {dependencies: [d]}}")
	f.Add("metadata:\n  puccini.scriptlet:a: require('b')\n")
	f.Fuzz(func(t *testing.T, text string) {
		if found := toscaReferences([]byte(text)); len(found) > len(text) {
			t.Errorf("%d references in %d bytes", len(found), len(text))
		}
	})
}
