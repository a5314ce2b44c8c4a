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

var (
	secretName = lazily(`(?i)pin|pass|pwd|secret|key|token|code`)
	secretKind = lazily(`(?m)^\s*kind:\s*["']?Secret["']?\s*$`)
	yamlData   = lazily(`^(\s*)(?:data|stringData):\s*$`)
	yamlKey    = lazily(`^\s*[\w.-]+:(?:\s+|$)`)
	envName    = lazily(`^[\s#]*(?:export\s+)?[\w.-]+\s*[=:]\s*`)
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
	name, value := line[:start], strings.TrimRight(line[start:], " \r")
	isPIN := secretName().MatchString(name) && strings.ContainsAny(value, "0123456789")
	switch {
	case strings.HasPrefix(value, "//"), strings.Trim(value, "=") == "" && name != strings.ToUpper(name) && name != strings.ToLower(name):
		// A URL or padded base64 only looks like an assignment.
		start = 0
	case name == "" && strings.HasPrefix(line, "# "), harmless().MatchString(value) && !isPIN:
		return nil
	}
	return []span{{start, len(strings.TrimRight(line, "\r")), Hit{Rule: envValue, Description: "A value in a file of credentials."}}}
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
