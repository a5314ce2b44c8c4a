package diff

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"
)

const noFile = "/dev/null"

// The ids of the empty file.
const (
	emptySHA1   = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	emptySHA256 = "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
)

func (p *parser) gitFile() (*File, error) {
	oldName, newName := splitNames(strings.TrimSuffix(strings.TrimPrefix(p.next(), "diff --git "), "\r"))
	f := &File{Change: Modified}
	headers := 0
	for ; f.readHeader(strings.TrimSuffix(p.peek(), "\r")); headers++ {
		p.next()
	}
	named := p.atNames()
	if named {
		p.next()
		p.next()
	} else if headers == 0 || strings.HasPrefix(p.rest, "--- ") || !f.Binary && f.promisesLines() {
		return nil, errors.New("a file's header is followed by no hunk: the patch is cut short")
	}
	if f.Path == "" {
		f.Path = withoutPrefix(oldName, newName)
	}
	if f.Path == "" {
		return nil, errors.New("a file has no name")
	}
	if !named {
		return f, nil
	}
	return f, p.hunks(f)
}

// promisesLines reports whether a header, with no more to it, would leave a change unexplained.
func (f *File) promisesLines() bool {
	hasContent := func(id string) bool { return !strings.HasPrefix(emptySHA1, id) && !strings.HasPrefix(emptySHA256, id) }
	return f.Change == Modified && f.OldMode == f.NewMode || f.OldBlob != f.NewBlob && hasContent(f.NewBlob)
}

// readHeader takes in one of git's extended header lines, and reports whether it was one.
func (f *File) readHeader(line string) bool {
	var value string
	is := func(prefix string) (ok bool) {
		value, ok = strings.CutPrefix(line, prefix)
		return ok
	}
	switch {
	case is("old mode "):
		f.OldMode = ParseMode(value)
	case is("new mode "):
		f.NewMode = ParseMode(value)
	case is("new file mode "):
		f.Change, f.NewMode = Added, ParseMode(value)
	case is("deleted file mode "):
		f.Change, f.OldMode = Deleted, ParseMode(value)
	case is("rename from "), is("copy from "):
		f.Change, f.OldPath = Renamed, confine(unquote(value))
		f.Copied = line[0] == 'c'
	case is("rename to "), is("copy to "):
		f.Path = confine(unquote(value))
	case is("index "):
		ids, mode, _ := strings.Cut(value, " ")
		oldID, newID, _ := strings.Cut(ids, "..")
		f.OldBlob, f.NewBlob = ParseID(oldID), ParseID(newID)
		f.OldMode, f.NewMode = cmp.Or(f.OldMode, ParseMode(mode)), cmp.Or(f.NewMode, ParseMode(mode))
	case is("Binary files "), is("GIT binary patch"):
		f.Binary = true
	default:
		return is("similarity index ") || is("dissimilarity index ")
	}
	return true
}

// ParseMode reads git's octal mode. Anything else is zero.
func ParseMode(text string) uint32 {
	mode, _ := strconv.ParseUint(text, 8, 32)
	return uint32(mode)
}

// ParseID reads an object id. Git's zeros for "none", and anything but hex, are empty.
func ParseID(text string) string {
	if strings.Trim(text, "0") == "" || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}

func (p *parser) plainFile() (*File, error) {
	oldName, oldGone := plainName(p.next())
	newName, newGone := plainName(p.next())
	f := &File{Change: Modified, Path: withoutPrefix(oldName, newName)}
	if f.Path == "" {
		return nil, errors.New("a file has no name")
	}
	if err := p.hunks(f); err != nil {
		return nil, err
	}
	switch whole := len(f.Hunks) == 1; {
	case oldGone && whole && f.Hunks[0].OldLines == 0:
		f.Change = Added
	case newGone && whole && f.Hunks[0].NewLines == 0:
		f.Change = Deleted
	}
	return f, nil
}

// plainName reads a --- or +++ line. diff -N dates a missing file at the epoch.
func plainName(line string) (name string, gone bool) {
	name, date, _ := strings.Cut(strings.TrimRight(line[len("--- "):], " \r"), "\t")
	return unquote(name), name == noFile || strings.HasPrefix(date, "1970-01-01") || strings.HasPrefix(date, "1969-12-31")
}

// remark reads what diff -r says about a file whose lines it does not show.
func (p *parser) remark(line string) *File {
	line = strings.TrimSuffix(line, "\r")
	if rest, ok := strings.CutPrefix(line, "Only in "); ok && !p.mail {
		if dir, name, ok := strings.Cut(rest, ": "); ok && confine(dir+"/"+name) != "" {
			return &File{Path: confine(dir + "/" + name), Change: Modified, Excluded: Unsupplied}
		}
	}
	if rest, ok := strings.CutPrefix(line, "Binary files "); ok && !p.mail && strings.HasSuffix(rest, " differ") {
		oldName, newName, _ := strings.Cut(strings.TrimSuffix(rest, " differ"), " and ")
		if name := withoutPrefix(oldName, newName); name != "" {
			return &File{Path: name, Change: Modified, Binary: true}
		}
	}
	p.mail = p.mail || strings.HasPrefix(line, "Subject: ")
	return nil
}

// splitNames parts the two names of a "diff --git" line, which may hold spaces.
func splitNames(names string) (oldName, newName string) {
	if quoted, err := strconv.QuotedPrefix(names); err == nil && names[0] == '"' {
		return unquote(quoted), unquote(strings.TrimPrefix(names[len(quoted):], " "))
	}
	// Space at the end is part of a name only if both names have it.
	for _, both := range []string{names, strings.TrimRight(names, " ")} {
		if half := len(both) / 2; len(both)%2 == 1 && both[half] == ' ' && path.Base(both[:half]) == path.Base(both[half+1:]) {
			return both[:half], both[half+1:]
		}
	}
	if i := max(strings.Index(names, " b/"), strings.Index(names, ` "`)); i >= 0 {
		return names[:i], unquote(names[i+1:])
	}
	oldName, newName, _ = strings.Cut(names, " ")
	return oldName, newName
}

// withoutPrefix is the file's name without the folder that only tells the sides
// apart, such as b/ or new/. Equal names have no such folder.
func withoutPrefix(oldName, newName string) string {
	switch {
	case oldName == noFile:
		return confine(strings.TrimPrefix(newName, "b/"))
	case newName == noFile:
		return confine(strings.TrimPrefix(oldName, "a/"))
	case oldName == newName:
		return confine(newName)
	case strings.HasPrefix(oldName, "a/") && strings.HasPrefix(newName, "b/"):
		return confine(newName[len("b/"):])
	}
	oldParts, newParts := strings.Split(confine(oldName), "/"), strings.Split(confine(newName), "/")
	shared := 0
	for shared < min(len(oldParts), len(newParts)) && oldParts[len(oldParts)-1-shared] == newParts[len(newParts)-1-shared] {
		shared++
	}
	if shared == 0 {
		return confine(newName)
	}
	return strings.Join(newParts[len(newParts)-shared:], "/")
}

// confine makes a name relative, with no "..", so that it can never leave a folder.
func confine(name string) string { return path.Clean("/" + name)[1:] }

// unquote undoes git's C-style quoting. Bytes that are not UTF-8 stay as they are.
func unquote(name string) string {
	if len(name) < 2 || name[0] != '"' || name[len(name)-1] != '"' {
		return name
	}
	var out []byte
	for rest := name[1 : len(name)-1]; rest != ""; {
		if rest[0] != '\\' {
			out, rest = append(out, rest[0]), rest[1:]
			continue
		}
		char, _, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil {
			return name
		}
		out, rest = append(out, byte(char)), tail
	}
	return string(out)
}
