// Package secret finds secrets in text and masks them. Nothing in the text, such
// as a gitleaks:allow comment, and no file of the repository can turn it off.
package secret

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
)

const tokenStart = "[masked:"

// Token is the text that stands in for a secret.
func Token(rule string) string { return tokenStart + rule + "]" }

// IsMasked reports whether a text holds a Token.
func IsMasked(text string) bool { return strings.Contains(text, tokenStart) }

// Hit is a secret that was found.
type Hit struct {
	// Line counts from 1.
	Line              int
	Rule, Description string
	// Sure is set where the text has the form of one issuer's credential, or is a
	// private key. Other hits go by a name or by randomness, and are often test data.
	Sure bool

	// continues is set on the later lines of a secret that spans several.
	continues bool
}

// minKnown is the length below which a known key would mask ordinary words.
const minKnown = 8

// Masker masks secrets. It is safe for concurrent use; a nil Masker knows no keys but masks by rule.
type Masker struct {
	mu    sync.RWMutex
	known []string
}

// New returns a masker that also masks the given keys, and starts to load the rules.
func New(known ...string) *Masker {
	go rules()
	m := &Masker{}
	m.Add(known...)
	return m
}

// Add names further keys that must never show.
func (m *Masker) Add(known ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range known {
		for line := range strings.Lines(key) {
			if line = strings.TrimSpace(line); len(line) >= minKnown && !slices.Contains(m.known, line) {
				m.known = append(m.known, line)
			}
		}
	}
}

// Mask replaces each secret in a text by a Token, and keeps the number of lines.
func (m *Masker) Mask(text string) string {
	file := m.File("", []byte(text))
	file.Partial = true
	return file.Text(text)
}

// Find lists the secrets in a file's text.
func (m *Masker) Find(path, text string) []Hit {
	file := m.File(path, []byte(text))
	var all []Hit
	for i, line := range strings.Split(text, "\n") {
		_, hits := file.Line(i+1, line)
		all = Collect(all, hits)
	}
	return all
}

// Collect appends one line's hits to those of earlier lines, so that a secret that spans lines counts once.
func Collect(earlier, hits []Hit) []Hit {
	for _, hit := range hits {
		if !hit.continues || !slices.ContainsFunc(earlier, func(h Hit) bool { return h.Rule == hit.Rule && hit.Line-h.Line < 200 }) {
			hit.continues = false
			earlier = append(earlier, hit)
		}
	}
	return earlier
}

// File masks single lines of one file, so that only what is shown is scanned.
type File struct {
	// Partial says that parts of the file are unknown, so that a key's markers may be out of sight.
	Partial bool

	masker      *Masker
	path        string
	credentials bool
	blocks      map[int][]span
}

// File prepares to mask lines of a file. Its content may be nil where no line to be masked NeedsWhole.
func (m *Masker) File(path string, content []byte) *File {
	f := &File{masker: m, path: path, credentials: HoldsCredentials(path)}
	keys, secrets := bytes.Contains(content, []byte("PRIVATE KEY")), isYAML(path) && bytes.Contains(content, []byte("Secret"))
	if !keys && !secrets {
		return f
	}
	lines := strings.Split(string(content), "\n")
	f.blocks = map[int][]span{}
	if keys {
		keyBlocks(lines, f.blocks)
	}
	if secrets {
		kubernetesBlocks(lines, f.blocks)
	}
	return f
}

// Text masks the file's whole text.
func (f *File) Text(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i], _ = f.Line(i+1, line)
	}
	return strings.Join(lines, "\n")
}

// Line masks the file's line of that number, and lists the secrets that it held.
func (f *File) Line(number int, line string) (string, []Hit) {
	spans := slices.Concat(f.blocks[number], rules().scan(f.path, line), f.masker.knownIn(line))
	if f.credentials {
		spans = append(spans, credential(line)...)
	}
	if f.Partial {
		spans = append(spans, strayKeyLine(line)...)
	}
	if len(spans) == 0 {
		return line, nil
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var masked strings.Builder
	var hits []Hit
	done := 0
	for i := 0; i < len(spans); {
		// Overlapping secrets become one token, named by the surest rule.
		joined := spans[i]
		for i++; i < len(spans) && spans[i].start < joined.end; i++ {
			joined.end = max(joined.end, spans[i].end)
			if spans[i].Sure && !joined.Sure {
				joined.Hit = spans[i].Hit
			}
		}
		masked.WriteString(line[done:min(joined.start, len(line))] + Token(joined.Rule))
		joined.Line, done = number, min(joined.end, len(line))
		hits = append(hits, joined.Hit)
	}
	return masked.String() + line[done:], hits
}

func (m *Masker) knownIn(line string) (spans []span) {
	if m == nil {
		return nil
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, key := range m.known {
		for from := 0; ; {
			i := strings.Index(line[from:], key)
			if i < 0 {
				break
			}
			// A short key is a local server's stand-in, such as "not-needed", and no reason to block.
			spans = append(spans, span{from + i, from + i + len(key), Hit{Rule: "known-key", Description: "A key that tribunal is configured with.", Sure: len(key) >= 24}})
			from += i + len(key)
		}
	}
	return spans
}
