package clout_test

import (
	"os"
	"strings"
	"testing"
)

func TestTheTemplateInTheManual(t *testing.T) {
	page, err := os.ReadFile("../docs/templates.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(page), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	plan := renderText(t, text, nil)
	if got := jsonText(t, objectOf(t, plan, "db", "service").Content); !strings.Contains(got, `"name":"db-service"`) {
		t.Errorf("got %s", got)
	}
	if got := objectOf(t, plan, "app", "config").WaitsFor; len(got) != 1 || got[0].String() != "db.service.clusterIP" {
		t.Errorf("got %v", got)
	}
}
