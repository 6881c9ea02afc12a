package cloutdoc

import (
	"bufio"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/calaf-orchestrator/calaf/clout/internal/evaluate"
)

// sink receives a document piece by piece, so that a large one is never whole in memory.
type sink interface {
	open(list bool)
	key(name string)
	text(value string)
	// scalar takes nil, a bool, an int64 or a float64.
	scalar(value any)
	close()
}

// put sends plain JSON data to a sink, with keys in order.
func put(s sink, data any) {
	switch data := data.(type) {
	case string:
		s.text(data)
	case []any:
		s.open(true)
		for _, item := range data {
			put(s, item)
		}
		s.close()
	case map[string]any:
		s.open(false)
		for _, name := range slices.Sorted(maps.Keys(data)) {
			s.key(name)
			put(s, data[name])
		}
		s.close()
	default:
		s.scalar(data)
	}
}

// level is a list or a map that is being written.
type level struct {
	list   bool
	filled bool
	indent int
}

const spaces = "                                                                "

// lines is what the sinks that write text have in common. The buffer keeps the first error until it is flushed.
type lines struct {
	out    *bufio.Writer
	levels []level
}

func (l *lines) write(text string) { _, _ = l.out.WriteString(text) }

func (l *lines) newLine(indent int) {
	l.write("\n")
	for ; indent > 0; indent -= len(spaces) {
		l.write(spaces[:min(indent, len(spaces))])
	}
}

func (l *lines) top() *level { return &l.levels[len(l.levels)-1] }

func (l *lines) pop() level {
	closed := *l.top()
	l.levels = l.levels[:len(l.levels)-1]
	return closed
}

// quoted writes a string in the double quotes that JSON and YAML share.
func (l *lines) quoted(text string) {
	l.write(`"`)
	start := 0
	for i, character := range text {
		if character != '"' && character != '\\' && printable(character) {
			continue
		}
		l.write(text[start:i])
		_, width := utf8.DecodeRuneInString(text[i:])
		start = i + width
		switch character {
		case '"', '\\':
			l.write(`\` + string(character))
		case '\n':
			l.write(`\n`)
		default:
			l.write(fmt.Sprintf(`\u%04x`, character))
		}
	}
	l.write(text[start:])
	l.write(`"`)
}

func printable(character rune) bool {
	if character < utf8.RuneSelf {
		return character >= ' ' && character != 0x7f
	}
	return character > 0xffff || unicode.IsPrint(character) && character != utf8.RuneError
}

func scalarText(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return evaluate.FloatText(value)
	}
	return fmt.Sprint(value)
}

type jsonSink struct{ lines }

func (j *jsonSink) entry() {
	if j.top().filled {
		j.write(",")
	}
	j.top().filled = true
	j.newLine(2 * len(j.levels))
}

func (j *jsonSink) beforeValue() {
	if len(j.levels) > 0 && j.top().list {
		j.entry()
	}
}

func (j *jsonSink) open(list bool) {
	j.beforeValue()
	j.write(brackets(list)[:1])
	j.levels = append(j.levels, level{list: list})
}

func brackets(list bool) string {
	if list {
		return "[]"
	}
	return "{}"
}

func (j *jsonSink) key(name string) {
	j.entry()
	j.quoted(name)
	j.write(": ")
}

func (j *jsonSink) text(value string) {
	j.beforeValue()
	j.quoted(value)
}

func (j *jsonSink) scalar(value any) {
	if f, ok := value.(float64); ok && (math.IsInf(f, 0) || math.IsNaN(f)) {
		j.text(evaluate.FloatText(f))
		return
	}
	j.beforeValue()
	j.write(scalarText(value))
}

func (j *jsonSink) close() {
	closed := j.pop()
	if closed.filled {
		j.newLine(2 * len(j.levels))
	}
	j.write(brackets(closed.list)[1:])
}

type yamlSink struct {
	lines
	// afterKey says that the line so far ends in a key's colon or a value, and not in a dash or nothing.
	afterKey bool
}

// longestKey is under the 1024 characters, escapes included, that YAML allows a key with no "?" before it.
const longestKey = 160

func (y *yamlSink) entry() {
	if y.afterKey {
		y.newLine(y.top().indent)
	}
	y.top().filled, y.afterKey = true, true
}

func (y *yamlSink) beforeValue() {
	if len(y.levels) > 0 && y.top().list {
		y.entry()
		y.write("- ")
		y.afterKey = false
	}
}

func (y *yamlSink) beforeScalar() {
	if y.afterKey {
		y.write(" ")
	}
	y.afterKey = true
}

func (y *yamlSink) open(list bool) {
	y.beforeValue()
	opened := level{list: list}
	if len(y.levels) > 0 {
		if opened.indent = y.top().indent; !list || y.top().list {
			opened.indent += 2
		}
	}
	y.levels = append(y.levels, opened)
}

func (y *yamlSink) key(name string) {
	y.entry()
	if len(name) > longestKey {
		y.write("? ")
		y.quoted(name)
		y.newLine(y.top().indent)
	} else {
		y.inline(name)
	}
	y.write(":")
}

func (y *yamlSink) inline(text string) {
	if plain(text) {
		y.write(text)
	} else {
		y.quoted(text)
	}
}

func (y *yamlSink) text(value string) {
	y.beforeValue()
	y.beforeScalar()
	if !block(value) {
		y.inline(value)
		return
	}
	value, ended := strings.CutSuffix(value, "\n")
	y.write("|")
	if !ended {
		y.write("-")
	}
	for line := range strings.SplitSeq(value, "\n") {
		if line == "" {
			y.write("\n")
			continue
		}
		y.newLine(y.top().indent + 2)
		y.write(line)
	}
}

func (y *yamlSink) scalar(value any) {
	y.beforeValue()
	y.beforeScalar()
	y.write(scalarText(value))
}

func (y *yamlSink) close() {
	if closed := y.pop(); !closed.filled {
		y.beforeScalar()
		y.write(brackets(closed.list))
	}
}

// plain says that every version of YAML reads a text without quotes as that very string.
func plain(text string) bool {
	if text == "" || text[len(text)-1] == ' ' {
		return false
	}
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', c == '$', c == '/':
		case i == 0:
			return false
		case '0' <= c && c <= '9', c == '.', c == '-', c == '_', c == ' ', c == ',':
		case c != ':' || i == len(text)-1 || text[i+1] == ' ':
			return false
		}
	}
	return len(text) > 5 || !slices.ContainsFunc([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"},
		func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}

// block says that a text has several lines, and reads back exactly from a literal block.
func block(text string) bool {
	if !strings.Contains(text, "\n") || text[0] == ' ' || text[0] == '\n' || strings.HasSuffix(text, "\n\n") || strings.Contains(text, " \n") {
		return false
	}
	for _, character := range text {
		if character != '\n' && !printable(character) {
			return false
		}
	}
	return !strings.HasSuffix(text, " ")
}

// treeSink builds the document as plain JSON data.
type treeSink struct {
	branches []branch
	root     any
}

type branch struct {
	entries map[string]any
	items   []any
	key     string
}

func (t *treeSink) open(list bool) {
	if list {
		t.branches = append(t.branches, branch{items: []any{}})
	} else {
		t.branches = append(t.branches, branch{entries: map[string]any{}})
	}
}

func (t *treeSink) key(name string)   { t.branches[len(t.branches)-1].key = name }
func (t *treeSink) text(value string) { t.scalar(value) }

func (t *treeSink) scalar(value any) {
	if len(t.branches) == 0 {
		t.root = value
	} else if top := &t.branches[len(t.branches)-1]; top.entries != nil {
		top.entries[top.key] = value
	} else {
		top.items = append(top.items, value)
	}
}

func (t *treeSink) close() {
	closed := t.branches[len(t.branches)-1]
	t.branches = t.branches[:len(t.branches)-1]
	if closed.entries != nil {
		t.scalar(closed.entries)
	} else {
		t.scalar(closed.items)
	}
}
