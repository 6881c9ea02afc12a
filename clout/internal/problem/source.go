package problem

import (
	"slices"
	"strings"
)

// longestSource keeps a file that is all on one line from filling a status or a terminal.
const longestSource = 400

// WithSource gives a copy in which each problem has the text of its line. Read gives a file as UTF-8, or nil.
func (ps Problems) WithSource(read func(file string) []byte) Problems {
	shown := slices.Clone(ps)
	files := map[string][]string{}
	for i, p := range shown {
		if p.Line < 1 || p.Source != "" {
			continue
		}
		lines, ok := files[p.File]
		if !ok {
			lines = strings.Split(strings.TrimPrefix(string(read(p.File)), "\ufeff"), "\n")
			files[p.File] = lines
		}
		if p.Line > len(lines) {
			continue
		}
		line := strings.TrimRight(lines[p.Line-1], "\r")
		if len(line) > longestSource {
			line = strings.ToValidUTF8(line[:longestSource], "") + "..."
		}
		shown[i].Source = line
	}
	return shown
}

// WithNames gives a copy in which each file has the name that display gives it.
func (ps Problems) WithNames(display func(file string) string) Problems {
	named := slices.Clone(ps)
	for i, p := range named {
		if p.File != "" {
			named[i].File = display(p.File)
		}
	}
	return named
}
