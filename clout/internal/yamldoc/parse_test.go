package yamldoc_test

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout/internal/yamldoc"
)

func TestValues(t *testing.T) {
	huge, _ := new(big.Int).SetString("123456789012345678901234567890", 10)
	for source, want := range map[string]any{
		"9007199254740993": int64(9007199254740993), huge.String(): huge,
		"0755": int64(0o755), "0o17": int64(15), "-0x1F": int64(-31), "08": int64(8), "1_000": int64(1000),
		"1.10": 1.1, "1e3": 1000.0, "-.5": -0.5, "!!float 1": 1.0,
		"'3'": "3", "!!str 3": "3", "2024-01-02": "2024-01-02", "1.2.3": "1.2.3", "500m": "500m", "0x-1": "0x-1", "yes": "yes", ".": ".",
		`"\ud83d\uDE00 \\ud83d \u00e9"`: `😀 \ud83d é`, `\ud83d\ude00`: `\ud83d\ude00`,
		"True": true, "~": nil,
		"10\u00a0km":                         "10\u00a0km",
		"%YAML 1.2\n---\na\n---\n":           "a",
		"\xef\xbb\xbf- a\r\n- b\r\n":         []any{"a", "b"},
		"\xff\xfea\x00":                      "a",
		"caf\xe9":                            "café",
		"{<<: [{a: 1}, {a: 2, b: 2}], b: 3}": map[string]any{"a": int64(1), "b": int64(3)},
		"[&x {a: b}, *x]":                    []any{map[string]any{"a": "b"}, map[string]any{"a": "b"}},
	} {
		document, err := yamldoc.Parse([]byte(source), yamldoc.Limits{})
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if got := document.Root.Value(); !reflect.DeepEqual(got, want) {
			t.Errorf("%q = %#v, want %#v", source, got, want)
		}
	}
}

func TestPositionsAndText(t *testing.T) {
	document, err := yamldoc.Parse([]byte("a:\n  é: [ x, 1.10 ]\n"), yamldoc.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	got := document.Root.Get("a").Get("é").Items[1]
	if got.Line != 2 || got.Column != 11 || got.Text != "1.10" || got.Kind != yamldoc.Float {
		t.Errorf("got %+v", *got)
	}
}

func TestFaults(t *testing.T) {
	bomb, chain := "a0: &a0 [x]\n", "a0: &a0 [x]\n"
	for i := 1; i < 300; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
		chain += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for _, test := range []struct{ name, source, want string }{
		{"empty", "", "1:1: the file is empty"},
		{"comments only", "# nothing\n---\n", "1:1: the file is empty"},
		{"own anchor", "a: &a [ *a ]", "1:9: the alias *a is inside its own anchor"},
		{"merge of own anchor", "a: &a\n  <<: *a", "2:7: the alias *a is inside"},
		{"no anchor", "a: 1\nb: *c", "2:4: the alias *c has no anchor"},
		{"merge of a scalar", "a:\n  <<: oops", "2:7: the merge key"},
		{"merge of a list of scalars", "<<: [1]", "1:5: the merge key"},
		{"bomb", bomb, "limit of 32 MiB"},
		{"dense", strings.Repeat("[[[[[]]]]],", 400_000), "1:1: the text"},
		{"deep through aliases", chain, "200:14: lists and maps are nested deeper than the limit of 200"},
		{"deep", strings.Repeat("[", 201) + strings.Repeat("]", 201), "limit of 200"},
		{"deeper than the parser goes", strings.Repeat("[", 20000), "limit of 200"},
		{"second document", "a: 1\n---\nb: 2", "2:1: a second YAML document"},
		{"duplicate", "a: 1\nb: 2\n'a': 3", `3:1: duplicate key "a"; the first is on line 1`},
		{"tab", "a:\n\tb: 1", "2:1: this line is indented with a tab"},
		{"tab after a value", "a:\n  b: 1\n\tc: 1", "3:1: this line is indented with a tab"},
		{"no-break indentation", "a:\n\u00a0\u00a0b: 1", "2:1: a no-break space"},
		{"no-break after colon", "a: 1\nb:\u00a02\nc: 3", "2:3: a no-break space"},
		{"no-break in a lone pair", "a:\n  b:\u00a02", "2:5: a no-break space"},
		{"no-break before colon", "a\u00a0: 1", "1:2: a no-break space"},
		{"tag", "a: !Ref b", "1:4: the YAML tag !Ref"},
		{"wrong tag", "a: !!int b", "its tag !!int"},
		{"control", "a: 1\nb: \x01", "2:4: the file has a control character"},
		{"indentation", "a:\n  b:\n    c: 1\n    d: [1]\n   e: 2\n", "5:4: invalid YAML"},
		{"fence", "```yaml\na: 1\n```", "1:1: this line is a fence from Markdown"},
		{"open quote", "a: 1\nb: 'x\n", "a quote is not closed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := yamldoc.Parse([]byte(test.source), yamldoc.Limits{})
			var faults yamldoc.Faults
			if !errors.As(err, &faults) || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestFilesShareOneBudget(t *testing.T) {
	source := []byte("a: " + strings.Repeat("x", 600))
	first, err := yamldoc.Parse(source, yamldoc.Limits{Bytes: 1000})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := yamldoc.Parse(source, yamldoc.Limits{Bytes: 1000, Spent: first.Size}); err == nil {
		t.Error("the second file passed the limit unnoticed")
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &a [1, 0x2, 3.0]\nb: *a", "{<<: {a: 1}, ? [b]: !!float 2}", "a:\n\t- |\n  x", "\xff\xfea\x00", "a:\u00a0b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, err := yamldoc.Parse(data, yamldoc.Limits{Bytes: 1 << 16})
		if err == nil {
			document.Root.Value()
			return
		}
		var faults yamldoc.Faults
		if !errors.As(err, &faults) || faults[0].Line < 1 || faults[0].Column < 1 {
			t.Fatalf("a fault without a place: %v", err)
		}
	})
}
