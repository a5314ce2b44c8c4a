package graph

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unsafe"

	kotlin "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// language is one row of the table below.
type language struct {
	name string
	// family groups the languages that can use each other's definitions.
	family     string
	extensions []string
	// grammar and queries (files in queries/) are unset for Go, which go/parser reads.
	grammar func() unsafe.Pointer
	queries []string
	traits  trait
	// index names the files that stand for their folder in an import.
	index []string
	// builtins are the functions that need no definition, parted by spaces.
	builtins string
}

// trait is a rule by which a language finds the definition of a name.
type trait uint8

const (
	// mustImport: a file sees nothing of other packages unless it imports it.
	mustImport trait = 1 << iota
	// folderPackages: the files of a folder see each other, and are imported together.
	folderPackages
	// pathImports: an import is a file's path, not a list of names.
	pathImports
	// renamedRoots: an import's first segments may have no folder of their name.
	renamedRoots
	// implicitSelf: a bare name can be a member of the enclosing type.
	implicitSelf
	// bareCalls: a call needs no parentheses.
	bareCalls
	// macros: valid source may not parse until it is preprocessed.
	macros
	// patchyGrammar: the grammar rejects enough valid source that its word alone is not reported.
	patchyGrammar
)

const (
	goBuiltins     = "append cap clear close complex copy delete imag len make max min new panic print println real recover any bool byte rune string error int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64 complex64 complex128 comparable iota"
	pythonBuiltins = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip"
	scriptBuiltins = "require spyOn describe it test expect beforeEach afterEach beforeAll afterAll fetch parseInt parseFloat isNaN setTimeout setInterval clearTimeout clearInterval encodeURIComponent decodeURIComponent structuredClone"
	cBuiltins      = "assert static_assert calloc close defined exit fclose fopen fprintf free malloc memcmp memcpy memmove memset open printf read realloc snprintf strchr strcmp strcpy strdup strlen strncmp write"
)

var languages = []*language{
	{name: "Go", family: "go", extensions: []string{".go"}, traits: mustImport | folderPackages | pathImports, builtins: goBuiltins},
	{name: "Python", family: "python", extensions: []string{".py", ".pyi"}, grammar: python.Language, queries: []string{"python"}, traits: mustImport, index: []string{"__init__"}, builtins: pythonBuiltins},
	{name: "JavaScript", family: "script", extensions: []string{".js", ".jsx", ".mjs", ".cjs"}, grammar: typescript.LanguageTSX, queries: []string{"typescript"}, traits: mustImport | pathImports | renamedRoots, index: []string{"index"}, builtins: scriptBuiltins},
	{name: "TypeScript", family: "script", extensions: []string{".ts", ".mts", ".cts"}, grammar: typescript.LanguageTypescript, queries: []string{"typescript"}, traits: mustImport | pathImports | renamedRoots, index: []string{"index"}, builtins: scriptBuiltins},
	{name: "TSX", family: "script", extensions: []string{".tsx"}, grammar: typescript.LanguageTSX, queries: []string{"typescript"}, traits: mustImport | pathImports | renamedRoots, index: []string{"index"}, builtins: scriptBuiltins},
	{name: "Java", family: "jvm", extensions: []string{".java"}, grammar: java.Language, queries: []string{"java"}, traits: folderPackages | implicitSelf},
	{name: "Kotlin", family: "jvm", extensions: []string{".kt", ".kts"}, grammar: kotlin.Language, queries: []string{"kotlin"}, traits: folderPackages | implicitSelf | patchyGrammar, builtins: "arrayOf constructor get set synchronized print check emptyList error lazy listOf mapOf mutableListOf mutableMapOf println require run setOf with"},
	{name: "Rust", family: "rust", extensions: []string{".rs"}, grammar: rust.Language, queries: []string{"rust"}, traits: renamedRoots, index: []string{"mod", "lib", "main"}, builtins: "assert assert_eq assert_ne cfg derive drop format matches panic println unreachable vec write writeln"},
	{name: "C", family: "c", extensions: []string{".c"}, grammar: c.Language, queries: []string{"c"}, traits: pathImports | macros, builtins: cBuiltins},
	{name: "C++", family: "c", extensions: []string{".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}, grammar: cpp.Language, queries: []string{"c", "cpp"}, traits: pathImports | implicitSelf | macros, builtins: cBuiltins},
	{name: "Ruby", family: "ruby", extensions: []string{".rb", ".rake"}, grammar: ruby.Language, queries: []string{"ruby"}, traits: pathImports | implicitSelf | bareCalls, builtins: "format lambda puts raise require"},
	{name: "PHP", family: "php", extensions: []string{".php"}, grammar: php.LanguagePHP, queries: []string{"php"}, traits: folderPackages | renamedRoots, builtins: "array array_key_exists array_map array_merge count empty explode implode in_array is_array is_string isset sprintf strlen substr unset"},
}

// inert are the extensions of prose and data, whose words are not names.
var inert = []string{".adoc", ".csv", ".golden", ".json", ".lock", ".md", ".mdx", ".po", ".rst", ".snap", ".sum", ".svg", ".tsv", ".txt"}

var languagesByExtension = sync.OnceValue(func() map[string]*language {
	byExtension := map[string]*language{}
	for _, l := range languages {
		for _, extension := range l.extensions {
			byExtension[extension] = l
		}
	}
	return byExtension
})

// languageOf returns nil for a file that no grammar reads.
func languageOf(name string) *language {
	return languagesByExtension()[strings.ToLower(path.Ext(name))]
}

// familyOf groups the files among which a name is searched. Without a grammar
// that is the files of one extension; prose and data have no family.
func familyOf(name string) string {
	if l := languageOf(name); l != nil {
		return l.family
	}
	extension := strings.ToLower(path.Ext(name))
	if slices.Contains(inert, extension) {
		return ""
	}
	return "*" + extension
}

func (l *language) has(t trait) bool { return l != nil && l.traits&t != 0 }

func (l *language) isGo() bool { return l != nil && l.grammar == nil }

// firstFault returns the first syntax error in source of this language, or nil.
func (l *language) firstFault(source []byte) *fault {
	if l.isGo() {
		return goFault(source)
	}
	return treeFault(l, source)
}

func (l *language) isBuiltin(name string) bool {
	return strings.Contains(" "+l.builtins+" ", " "+name+" ")
}

// IsKnownExtension reports whether an extension is one of source, prose or configuration.
func IsKnownExtension(extension string) bool {
	others := []string{".cfg", ".cs", ".css", ".html", ".ini", ".proto", ".sh", ".sql", ".tf", ".toml", ".xml", ".yaml", ".yml"}
	return len(extension) > 2 && (languageOf(extension) != nil || slices.Contains(inert, extension) || slices.Contains(others, extension))
}
