package secret

import (
	"path"
	"slices"
	"strings"
)

// The rules for secrets that are known by the lines around them, or by their file.
const (
	privateKey       = "private-key"
	kubernetesSecret = "kubernetes-secret-yaml"
	envValue         = "env-value"
	keyMaterial      = "key-material"
)

// keyWidth is the shortest run of base64 that is taken for a full line of a key.
const keyWidth = 40

var (
	keyMarker  = lazily(`-----(BEGIN|END)[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----`)
	keyHeader  = lazily(`^\W*(Proc-Type|DEK-Info|Version|Comment): `)
	secretKind = lazily(`(?m)^\s*kind:\s*["']?Secret["']?\s*$`)
	yamlData   = lazily(`^(\s*)(?:data|stringData):\s*$`)
	yamlKey    = lazily(`^\s*[\w.-]+:(?:\s+|$)`)
	envName    = lazily(`^[\s#]*(?:export\s+)?[\w.:/@-]+\s*[=:]\s*`)
	harmless   = lazily(`^["']?(?i:true|false|yes|no|on|off|\d{1,5}|\$\{?\w+\}?|\{\{.*\}\}|[|>][+-]?)?["']?\s*$`)
)

// NeedsWhole reports whether a line can be masked rightly only with its whole file at hand.
func NeedsWhole(name, line string) bool {
	if isYAML(name) || strings.Contains(line, "PRIVATE KEY") {
		return true
	}
	start, end := longestBase64(line)
	return end-start >= keyWidth
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

// HoldsCredentials reports whether a file's name says that every value in it is secret.
func HoldsCredentials(name string) bool {
	base := strings.ToLower(path.Base(name))
	if slices.Contains([]string{".envrc", ".netrc", ".pgpass", ".git-credentials"}, base) || strings.HasSuffix(name, ".aws/credentials") {
		return true
	}
	parts := strings.FieldsFunc(base, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	template := slices.ContainsFunc(parts, func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "dist", "defaults", "js", "ts", "mjs", "py", "go", "rb", "php"}, part)
	})
	return !template && (strings.HasSuffix(base, ".env") || strings.HasPrefix(base, ".env") && parts[0] == "env")
}

// credential is the value in a line of a file that HoldsCredentials. A line that assigns nothing may continue a value.
func credential(line string) []span {
	start := len(envName().FindString(line))
	if harmless().MatchString(line[start:]) || start == 0 && strings.HasPrefix(line, "# ") {
		return nil
	}
	if strings.HasPrefix(line[start:], "=") || strings.HasPrefix(line[start:], "//") {
		start = 0
	}
	return []span{{start, len(strings.TrimRight(line, "\r")), Hit{Rule: envValue, Description: "A value in a file of credentials."}}}
}

// keyBlocks finds the bodies of private keys, also where either marker is cut off. Lines count from 1.
func keyBlocks(lines []string, found map[int][]span) {
	add := func(i, start, end int, first bool) {
		found[i+1] = append(found[i+1], span{start, end, Hit{Rule: privateKey, Description: "A private key.", Sure: true, continues: !first}})
	}
	done := 0
	for i, line := range lines {
		if !strings.Contains(line, "PRIVATE KEY") {
			continue
		}
		markers := keyMarker().FindAllStringSubmatchIndex(line, -1)
		for m, marker := range markers {
			step := -1
			if line[marker[2]] == 'B' {
				step = 1
				end := len(line)
				if m+1 < len(markers) {
					end = markers[m+1][0]
				}
				if start, stop := longestBase64(line[marker[1]:end]); stop-start >= keyWidth {
					add(i, marker[1], end, true)
				}
			}
			if step < 0 && (m > 0 || i < done) || step > 0 && m+1 < len(markers) {
				continue
			}
			body := keyBody(lines, i, step)
			for n, j := range body {
				start, end := base64Extent(lines[j])
				add(j, start, end, n == 0)
				done = max(done, j+3)
			}
		}
	}
}

// keyBody lists the lines of base64 next to a marker, in one direction. It is empty unless one is of full width.
func keyBody(lines []string, marker, step int) (body []int) {
	wide := false
	for i := marker + step; i >= 0 && i < len(lines); i += step {
		line := lines[i]
		start, end := base64Extent(line)
		from, to := longestBase64(line)
		if start == end || keyHeader().MatchString(line) {
			continue
		}
		last := strings.Contains(line, "-----")
		if to-from < keyWidth && (last || to-from != end-start) {
			break
		}
		body, wide = append(body, i), wide || to-from >= keyWidth
		if last {
			break
		}
	}
	if !wide {
		return nil
	}
	return body
}

// base64Extent is a line without the quotes, escapes and operators that source code puts around a key's lines.
func base64Extent(line string) (start, end int) {
	start = len(line) - len(strings.TrimLeft(line, " \t\"'`#*>"))
	text := strings.TrimRight(line[start:], " \t\r")
	if quote := strings.LastIndexAny(text, "\"'`"); quote >= 0 && strings.Trim(text[quote+1:], " +,.;)\\") == "" {
		text = text[:quote]
	}
	text = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(text, `\`), `\n`), `\r`)
	return start, start + len(text)
}

func longestBase64(line string) (start, end int) {
	for i := 0; i < len(line); i++ {
		n := run(line[i:], isBase64)
		if n > end-start {
			start, end = i, i+n
		}
		i += n
	}
	return start, end
}

// strayKeyLine takes a line of nothing but random base64 for part of a key whose markers are out of sight.
func strayKeyLine(line string) []span {
	if len(line) < 60 {
		return nil
	}
	start, end := base64Extent(line)
	text := line[start:end]
	if len(text) < 60 || len(text) > 77 || run(text, isBase64) < len(text) || entropy(text) < 4.2 {
		return nil
	}
	return []span{{start, end, Hit{Rule: keyMaterial, Description: "A line that may be part of a private key."}}}
}

// kubernetesBlocks finds the values under data and stringData in YAML documents of the kind Secret.
func kubernetesBlocks(lines []string, found map[int][]span) {
	for first := 0; first < len(lines); {
		end := first + 1
		for end < len(lines) && !strings.HasPrefix(lines[end], "---") {
			end++
		}
		isSecret := slices.ContainsFunc(lines[first:end], secretKind().MatchString)
		for i, depth := first, -1; isSecret && i < end; i++ {
			line := strings.TrimRight(lines[i], " \r")
			indent := len(line) - len(strings.TrimLeft(line, " "))
			if line != "" && indent <= depth {
				depth = -1
			}
			if depth < 0 {
				if yamlData().MatchString(line) {
					depth = indent
				}
			} else if start := max(indent, len(yamlKey().FindString(line))); !harmless().MatchString(line[start:]) {
				found[i+1] = append(found[i+1], span{start, len(line), Hit{Rule: kubernetesSecret, Description: "A value of a Kubernetes Secret."}})
			}
		}
		first = end
	}
}

// Cut reports whether a piece of a line ends in what could be the start of a secret.
func Cut(piece string) bool {
	start := len(piece)
	for start > 0 && isValue(piece[start-1]) {
		start--
	}
	tail := piece[start:]
	return len(tail) >= minKnown && strings.ContainsAny(tail, "0123456789+/") || len(tail) >= keyWidth
}
