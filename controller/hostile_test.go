package controller_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/calaf-orchestrator/calaf/controller"
	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

// Several of these templates kill a process that embeds stock Puccini. The operator runs in this one.
func TestEveryFaultAtOnceCostsOnlyItsOwnService(t *testing.T) {
	root, err := filepath.Abs("..")
	must(t, err)
	w := newWorld(t, func(o *controller.Options) {
		o.TemplateRoot, o.Limits.ScriptletTime = root, 5*time.Second
	})
	w.submit("good", inline(topology(settings("a", theValue))))

	faults := filepath.Join(root, "internal", "cli", "testdata", "faults")
	table, err := os.ReadFile(filepath.Join(faults, "expected.tsv"))
	must(t, err)
	refusals := map[string]string{}
	var accepted []string
	submit := func(path string) string {
		name := strings.ReplaceAll(filepath.Base(path), ".", "-")
		w.submit(name, direct("file://"+filepath.ToSlash(path)))
		return name
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		columns := strings.Split(row, "\t")
		if name := submit(filepath.Join(faults, columns[0])); columns[1] == "ok" {
			accepted = append(accepted, name)
		} else {
			refusals[name] = columns[2]
		}
	}
	archives, err := filepath.Glob(filepath.Join(root, "clout", "source", "testdata", "archives", "*.csar"))
	must(t, err)
	for _, archive := range archives {
		defer w.awaitOutput(submit(archive), "o", "packed")
	}

	w.awaitReady("good")
	for name, want := range refusals {
		w.await(name, "to stall with "+want, func(s *v1alpha1.Service) bool {
			ready := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady)
			if !meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionStalled) || strings.Contains(ready.Message, "goroutine") {
				return false
			}
			_, afterFileName, _ := strings.Cut(ready.Message, ".yaml")
			return strings.Contains(strings.ToLower(afterFileName), want)
		})
	}
	for _, name := range accepted {
		w.awaitInstantiated(name)
	}
	w.edit("good", inline(topology(settings("b", "changed"))))
	w.awaitReady("good")
}
