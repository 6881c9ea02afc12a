package cloutdoc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	oldyaml "sigs.k8s.io/yaml"

	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

func awkwardText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"a", "no", "Null", "~", "1", "1.10", "0x1f", "1e3", "2024-01-01", "12:30", " ", "\n", "\t", "\r", ":", "#", "-", "---", "'", `"`, `\`, ",",
		"{", "[", "&", "*", "!", "|", ">", "%", "$", "<<", "é", "\u00a0", "\u2028", "\u0085", "\ufeff", "\x00", "😀", strings.Repeat("k", 1100),
	})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
}

func anyData(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), awkwardText().AsAny(), awkwardText().AsAny(),
	}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(anyData(depth-1), 0, 3).AsAny(), rapid.MapOfN(awkwardText(), anyData(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	documents := rapid.MapOfN(awkwardText(), anyData(3), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		want := documents.Draw(t, "document")
		var asYAML, asJSON bytes.Buffer
		y, j, tree := lines{out: bufio.NewWriter(&asYAML)}, lines{out: bufio.NewWriter(&asJSON)}, &treeSink{}
		for _, s := range []sink{&yamlSink{lines: y}, &jsonSink{j}, tree} {
			put(s, want)
		}
		y.write("\n")
		if y.out.Flush() != nil || j.out.Flush() != nil || !json.Valid(asJSON.Bytes()) {
			t.Fatalf("not JSON: %s", &asJSON)
		}
		if diff := cmp.Diff(any(want), tree.root); diff != "" {
			t.Fatal(diff)
		}
		for _, text := range [][]byte{asYAML.Bytes(), asJSON.Bytes()} {
			// A YAML parser takes no long key without a "?", so such JSON is only checked to be valid.
			if text[0] == '{' && bytes.Contains(text, []byte("kkk")) {
				continue
			}
			document, err := yamldoc.Parse(text, yamldoc.Limits{})
			if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			if diff := cmp.Diff(any(want), plainData(document.Root)); diff != "" {
				t.Fatalf("%s\n%s", diff, text)
			}
		}
		var older, plain any
		if err := oldyaml.Unmarshal(asYAML.Bytes(), &older); err != nil || json.Unmarshal(asJSON.Bytes(), &plain) != nil || !cmp.Equal(older, plain) {
			t.Fatalf("YAML 1.1 reads it otherwise: %v\n%s", err, &asYAML)
		}
	})
}
