package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// tree holds the head's paths, arranged for resolving imports. It reads no file.
type tree struct {
	paths []string
	err   error
	// byStem lists source files by their name without extensions.
	byStem map[string][]string
	// byFolder lists the source files of each folder, and folders those folders by their last segment.
	byFolder, folders map[string][]string
}

func newTree(paths []string, err error) *tree {
	t := &tree{paths: paths, err: err, byStem: map[string][]string{}, byFolder: map[string][]string{}, folders: map[string][]string{}}
	if !slices.IsSorted(paths) {
		t.paths = slices.Sorted(slices.Values(paths))
	}
	for _, name := range t.paths {
		if languageOf(name) == nil {
			continue
		}
		folder := folderOf(name)
		if t.byFolder[folder] == nil {
			t.folders[path.Base(folder)] = append(t.folders[path.Base(folder)], folder)
		}
		t.byFolder[folder] = append(t.byFolder[folder], name)
		t.byStem[stemOf(name)] = append(t.byStem[stemOf(name)], name)
	}
	return t
}

func (t *tree) has(name string) bool {
	_, found := slices.BinarySearch(t.paths, name)
	return found
}

type moduleKey struct {
	language       *language
	folder, module string
}

// moduleFiles returns the files that an import in from names, or none for a module from outside the repository.
func (g *Graph) moduleFiles(from *File, module string) []string {
	key := moduleKey{from.language, folderOf(from.Path), module}
	return g.modules.get(key, func() []string {
		if from.language.isGo() {
			return g.goPackage(key)
		}
		return g.tree().resolve(key)
	})
}

// boundFiles returns the files in which an imported name may be defined, or which it names itself.
func (g *Graph) boundFiles(from *File, b binding) []string {
	files := g.moduleFiles(from, b.module)
	if b.name == "" || from.language.has(pathImports) {
		return files
	}
	whole := b.module + "." + b.name
	if strings.Trim(b.module, ".") == "" {
		whole = b.module + b.name
	}
	own := g.moduleFiles(from, whole)
	if len(own) > 0 && from.language.has(folderPackages) {
		return own
	}
	return slices.Concat(own, files)
}

// resolve tries the module beside the importing file, and then as the end of any path.
func (t *tree) resolve(key moduleKey) []string {
	l := key.language
	target, relative := modulePath(l, key.module)
	if relative || l.has(pathImports) && !l.has(mustImport) || l.has(renamedRoots) && !l.has(pathImports) {
		beside := path.Join(key.folder, target)
		if files := t.match(l, beside, func(root string) bool { return root == "" }); len(files) > 0 || relative {
			return files
		}
	}
	// A folder that is itself a package is no root: "import json" is not app/json.py.
	isRoot := func(root string) bool {
		return !l.has(mustImport) || l.has(pathImports) || root == "" || !t.has(root+"__init__.py")
	}
	// A bare word in a script's import is a package from outside, whatever file shares its name.
	if l.has(mustImport) && l.has(pathImports) && !strings.Contains(target, "/") {
		return nil
	}
	for target != "" {
		if files := t.match(l, target, isRoot); len(files) > 0 {
			return nearest(key.folder+"/", files)
		}
		if !l.has(renamedRoots) || strings.HasPrefix(target, "std/") {
			break
		}
		_, target, _ = strings.Cut(target, "/")
	}
	return nil
}

// modulePath writes a module as a path without extension, and says whether it starts at the importing file.
func modulePath(l *language, module string) (target string, relative bool) {
	if l.has(pathImports) || strings.HasSuffix(module, l.extensions[0]) && l.has(folderPackages) && l.has(renamedRoots) {
		if languageOf(module) != nil {
			module = strings.TrimSuffix(module, path.Ext(module))
		}
		return strings.TrimPrefix(module, "/"), strings.HasPrefix(module, ".")
	}
	rest := strings.TrimLeft(module, ".")
	target = strings.Trim(strings.NewReplacer("::", "/", ".", "/", "\\", "/").Replace(rest), "/")
	if dots := len(module) - len(rest); dots > 0 {
		return strings.Repeat("../", dots-1) + target, true
	}
	if target == "crate" {
		return "lib", false
	}
	return target, false
}

// match returns the files for a target that lies under an acceptable root, which is empty or ends in a slash.
func (t *tree) match(l *language, target string, isRoot func(string) bool) []string {
	if target == "." {
		target = ""
	}
	under := func(name string) bool {
		root, ok := strings.CutSuffix(name, target)
		return ok && (root == "" || strings.HasSuffix(root, "/")) && isRoot(root)
	}
	var files []string
	for _, name := range t.byStem[stemOf(target)] {
		if bare := strings.TrimSuffix(name, path.Ext(name)); under(strings.TrimSuffix(bare, ".d")) {
			files = append(files, name)
		}
	}
	for _, folder := range t.folders[path.Base(target)] {
		if !under(folder) {
			continue
		}
		// A package's entry point often lies in its src folder.
		for _, name := range slices.Concat(t.byFolder[folder], t.byFolder[folder+"/src"]) {
			if slices.Contains(l.index, stemOf(name)) && !IsTest(path.Base(name)) || l.has(folderPackages) && folderOf(name) == folder {
				files = append(files, name)
			}
		}
	}
	return slices.DeleteFunc(files, func(name string) bool { return languageOf(name).family != l.family })
}

// nearest keeps those of the files that share the most folders with from.
func nearest(from string, files []string) []string {
	shared := func(name string) int {
		return strings.Count(from, "/") + strings.Count(name, "/") - Distance(from, name)
	}
	most := 0
	for _, name := range files {
		most = max(most, shared(name))
	}
	return slices.DeleteFunc(files, func(name string) bool { return shared(name) < most })
}

// goModule is what a go.mod says. Its path is empty where there is none.
type goModule struct{ folder, path, version string }

// goModuleOf reads the nearest go.mod at or above a folder.
func (g *Graph) goModuleOf(folder string) goModule {
	return g.goRoots.get(folder, func() goModule {
		text, err := g.snap.Raw(review.Head, path.Join(folder, "go.mod"))
		if err != nil && folder != "" {
			return g.goModuleOf(folderOf(folder))
		}
		module := goModule{folder: folder}
		for line := range strings.Lines(string(text)) {
			switch fields := strings.Fields(strings.TrimPrefix(line, "\ufeff")); {
			case len(fields) < 2:
			case fields[0] == "module":
				module.path = strings.Trim(fields[1], `"`)
			case fields[0] == "go":
				module.version = fields[1]
			}
		}
		return module
	})
}

// folderOf returns the folder of one of the module's own packages.
func (m goModule) folderOf(imported string) (string, bool) {
	rest, ok := strings.CutPrefix(imported+"/", m.path+"/")
	if m.path == "std" {
		rest, ok = imported, true
	}
	return path.Join(m.folder, rest), ok && m.path != ""
}

// goPackage finds a package of the file's own module, or else the longest folder that ends its import path.
func (g *Graph) goPackage(key moduleKey) []string {
	t, module := g.tree(), g.goModuleOf(key.folder)
	folder, own := module.folderOf(key.module)
	if !own {
		for _, other := range t.folders[path.Base(key.module)] {
			// Another module of this repository says so in its go.mod.
			its, ok := g.goModuleOf(other).folderOf(key.module)
			guessed := module.path == "" && strings.HasSuffix("/"+key.module, "/"+other)
			if (ok && its == other || guessed) && (!own || len(other) > len(folder)) {
				folder, own = other, true
			}
		}
	}
	if !own {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.byFolder[folder]), func(name string) bool {
		return !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go")
	})
}
