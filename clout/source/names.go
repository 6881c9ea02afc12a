package source

import (
	"io/fs"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

const longestName = 1024

// entryName cleans the name of an archive's entry. The archive's own root is ".".
func entryName(raw string) (string, error) {
	name := raw
	if !utf8.ValidString(name) { // what Windows Explorer writes
		name, _ = charmap.CodePage437.NewDecoder().String(name)
	}
	// macOS stores accents apart from their letters, while editors type them as one.
	name = path.Clean(norm.NFC.String(strings.ReplaceAll(name, `\`, "/")))
	if name == "/" || name == "." {
		return ".", nil
	}
	if leaves(name) {
		return "", refuse("the entry %q leads outside the archive", raw)
	}
	return name, nil
}

// checkName refuses a name that would not come back from an archive as it went in.
func checkName(name string) error {
	if len(name) > longestName {
		return refuse("the file name %.60q... is longer than the limit of %d bytes", name, longestName)
	}
	if !fs.ValidPath(name) || leaves(name) || strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return refuse("the file name %q is not portable; rename the file", name)
	}
	return nil
}

// leaves says whether a clean path leads out of the folder that it starts in.
func leaves(name string) bool {
	drive := len(name) > 2 && name[1:3] == ":/"
	return name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name) || drive
}

// ignored says whether a name is the litter of a file manager, an editor, version control or a volume mount.
func ignored(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case ".git", ".hg", ".svn", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", "..data":
			return true
		}
		hidden := strings.HasPrefix(part, ".")
		if strings.HasPrefix(part, "._") || strings.HasPrefix(part, ".#") || strings.HasPrefix(part, "..20") ||
			strings.HasSuffix(part, "~") || (hidden && strings.HasSuffix(part, ".swp")) {
			return true
		}
	}
	return false
}

func isYAML(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".tosca":
		return true
	}
	return false
}

// within returns the rest of a name that is in a folder.
func within(folder, name string) (string, bool) {
	if folder == "." {
		return name, true
	}
	return strings.CutPrefix(name, folder+"/")
}
