package secret

import (
	"slices"
	"strings"
)

// Generic is the rule for any random value that is assigned to a name such as "key" or "token".
const Generic = "generic-api-key"

// span is a secret's place in a line.
type span struct {
	start, end int
	Hit
}

// How far around a keyword a rule looks in a long line. A match that reaches the edge is followed further.
const (
	reachBefore = 128
	reachAfter  = 512
)

// window is a part of a line on which a rule runs.
type window struct {
	rule       *rule
	start, end int
}

// scan finds the secrets that lie within one line.
func (set *ruleSet) scan(path, line string) []span {
	var spans []span
	for _, w := range set.windows(line) {
		r := w.rule
		if r.Path != "" && !r.path().MatchString(path) {
			continue
		}
		text := line[w.start:w.end]
		for _, groups := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
			start, end := r.secretIn(groups)
			secret := text[start:end]
			if entropy(secret) <= r.Entropy || strings.HasPrefix(secret, tokenStart) || strings.HasSuffix(text[:start], tokenStart) {
				continue
			}
			from := groups[0]
			for r.byName && from > 0 && isName(text[from-1]) {
				from--
			}
			allows := func(a allowlist) bool { return a.allows(text, text[from:groups[1]], secret) }
			if !slices.ContainsFunc(r.Allowlists, allows) && !allows(set.allowlist) {
				spans = append(spans, span{w.start + start, w.start + end, Hit{Rule: r.ID, Description: r.Description, Sure: r.sure(secret)}})
			}
		}
	}
	return spans
}

// windows finds each rule's keywords, and returns the text around them.
func (set *ruleSet) windows(line string) []window {
	var windows []window
	var key uint16
	// A keyword of two bytes that ends the line has no secret after it.
	for i := range len(line) {
		if key = startKey(key, line[i]); !set.starts[key] || i < 2 {
			continue
		}
		at := i - 2
		for _, k := range set.byStart[key] {
			if len(line)-at < len(k.text) || !strings.EqualFold(line[at:at+len(k.text)], k.text) || !k.promising(line, at) {
				continue
			}
			windows = widen(windows, k.rule, line, at)
		}
	}
	return windows
}

func widen(windows []window, r *rule, line string, at int) []window {
	start, end := max(at-reachBefore, 0), min(at+reachAfter, len(line))
	last := len(windows) - 1
	for last >= 0 && windows[last].rule != r {
		last--
	}
	if last < 0 || windows[last].end < start {
		windows, last = append(windows, window{r, start, start}), len(windows)
	}
	end = max(end, windows[last].end)
	for end < len(line) && isValue(line[end]) {
		end++
	}
	windows[last].end = end
	return windows
}

// promising spares the regular expressions where one of the commonest keywords cannot start a secret.
func (k keyword) promising(line string, at int) bool {
	switch {
	case k.rule.ID == Generic:
		// The value must be random enough to be a key, and gitleaks allows any that is all letters.
		return hasValue(line[at:min(at+reachAfter/2, len(line))])
	case len(k.text) == 2:
		return run(line[at:min(at+reachAfter, len(line))], func(c byte) bool { return isValue(c) || c == '~' }) >= 20
	}
	return true
}

// hasValue reports whether text holds ten value characters in a row, not all of them those of a name without digits.
func hasValue(text string) bool {
	for text != "" {
		n := run(text, isValue)
		if n >= 10 && strings.ContainsAny(text[:n], "0123456789=+/") {
			return true
		}
		text = text[min(n+1, len(text)):]
	}
	return false
}

// secretIn picks the secret from a match's groups: the one that the rule names, else the first, else the match.
func (r *rule) secretIn(groups []int) (start, end int) {
	for i := max(r.SecretGroup, 1) * 2; i < len(groups) && r.ID != "jwt-base64" && r.ID != "microsoft-teams-webhook"; i += 2 {
		if groups[i] < groups[i+1] {
			return groups[i], groups[i+1]
		}
	}
	return groups[0], groups[1]
}

// doubtful lists the rules that go by form, but whose form is also that of public identifiers or of test data.
var doubtful = []string{
	"jwt", "jwt-base64", "curl-auth-header", "curl-auth-user", "gcp-api-key", "sourcegraph-access-token", "square-access-token",
	"twilio-api-key", "vault-service-token", "authress-service-client-access-key", "facebook-access-token", "facebook-page-access-token",
	"flutterwave-public-key", "azure-ad-client-secret", "nuget-config-password", "slack-legacy-workspace-token", "octopus-deploy-api-key",
}

// sure reports whether a match is a credential beyond reasonable doubt.
func (r *rule) sure(secret string) bool {
	folded := strings.ToLower(secret)
	placeholder := slices.ContainsFunc([]string{"example", "xxxxx", "sample", "dummy", "placeholder", "redacted", "_test_"},
		func(word string) bool { return strings.Contains(folded, word) })
	return !r.byName && !placeholder && !slices.Contains(doubtful, r.ID)
}

// run is the number of bytes at the start of text that are of a class.
func run(text string, class func(byte) bool) (n int) {
	for n < len(text) && class(text[n]) {
		n++
	}
	return n
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isAlphanumeric(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' || '0' <= c && c <= '9' }
func isName(c byte) bool         { return isAlphanumeric(c) || c == '_' || c == '.' || c == '-' }
func isBase64(c byte) bool       { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }
func isValue(c byte) bool        { return isName(c) || isBase64(c) }
