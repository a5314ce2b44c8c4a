package graph

import (
	"path"
	"slices"
	"strings"
)

// IsTest reports whether a path is named as tests are, in any language.
func IsTest(name string) bool {
	base := path.Base(name)
	lower := strings.ToLower(base)
	return inFolder(name, "test", "tests", "__tests__", "spec", "specs", "e2e", "testdata", "test-data") ||
		strings.HasPrefix(lower, "test_") || lower == "tests.rs" || lower == "tests.py" || lower == "conftest.py" ||
		containsAny(lower, "_test.", ".test.", "-test.", "_tests.", "_spec.", ".spec.", "_unittest.") ||
		containsAny(base, "Test.", "Tests.", "Spec.", "IT.")
}

// Family is the same for files that can use each other's names.
func (f *File) Family() string { return familyOf(f.Path) }

// IsCode reports whether the words of a file are names that other files may use.
func IsCode(name string) bool { return familyOf(name) != "" }

// isForeign reports whether a file is a copy or a product of other source, and so not worth searching.
func isForeign(name string) bool {
	return inFolder(name, "vendor", "node_modules", "testdata", "dist") || strings.HasSuffix(name, ".min.js")
}

// isSample reports whether a file may be broken on purpose, or is completed by a template engine.
func isSample(name string) bool {
	if isForeign(name) {
		return true
	}
	lower := strings.ToLower(name)
	return containsAny(lower, "fixture", "template", "tmpl", "skeleton", "snippet", "{{", "invalid", "broken", "malformed", "syntax_error", "syntax-error", "syntaxerror") ||
		inFolder(lower, "test-data", "test_data", "data", "cases", "corpus", "samples", "resources", "stubs", "ui", "baselines", "__snapshots__", "third_party") && (IsTest(name) || containsAny(lower, "test", "third_party", "stubs/"))
}

func inFolder(name string, folders ...string) bool {
	for {
		folder, rest, more := strings.Cut(name, "/")
		if !more {
			return false
		}
		if slices.Contains(folders, folder) {
			return true
		}
		name = rest
	}
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// folderOf is path.Dir for the clean paths of a tree, with "" as the root.
func folderOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

// stemOf is a file's name without its folder and extensions.
func stemOf(name string) string {
	stem, _, _ := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ".")
	return stem
}

// Distance counts the folders between two files: 0 for one folder, 1 for its parent or child.
func Distance(a, b string) int {
	shared := 0
	for i := 0; i < len(a) && i < len(b) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			shared = i + 1
		}
	}
	return strings.Count(a[shared:], "/") + strings.Count(b[shared:], "/")
}

// subjectOf is a file's name without the affixes that mark a test.
func subjectOf(name string) string {
	stem := strings.ToLower(moduleName(name))
	if IsTest(name) {
		for _, affix := range []string{"tests", "unittest", "test", "spec"} {
			stem = strings.TrimSuffix(stem, affix)
		}
		stem = strings.TrimPrefix(stem, "test")
	}
	return strings.Trim(stem, "_-")
}

// moduleName is the word by which other files most likely import a file.
func moduleName(name string) string {
	stem := stemOf(name)
	if l := languageOf(name); l != nil && slices.Contains(l.index, stem) {
		return path.Base(folderOf(name))
	}
	return stem
}
