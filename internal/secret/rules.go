package secret

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// rule is one of gitleaks' rules. Its detector is not used: that compiles every
// rule at start, runs each over the whole text, and lets the text switch it off.
type rule struct {
	ID, Description string
	Regex, Path     string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist

	// byName is set where the rule knows a secret by the name that it is assigned to, not by its own form.
	byName        bool
	pattern, path func() *regexp.Regexp
}

// allowlist names matches that are no secrets. Those that go by path are ignored: a path is the change's choice.
type allowlist struct {
	RegexTarget               string
	Paths, Regexes, StopWords []string

	pattern func() *regexp.Regexp
}

// anyName starts gitleaks' rules that go by name. It matches nothing that matters, and costs most of their time.
const anyName = `[\w.-]{0,50}?`

// Gitleaks wants a quote, a space or a semicolon after a key. A key that is known by its form may end at any punctuation.
const (
	narrowEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
	wideEnd   = `(?:[^\w=+/-]|$)`
)

// ownRules close gaps in gitleaks' rules, which want a key's exact length.
var ownRules = []*rule{
	{
		ID: "url-password", Description: "A password in a URL.", byName: true, Keywords: []string{"://"},
		Regex: `://[^\s/:@'"]{0,64}:([^\s/@'"$<{%\[][^\s/@'"]{4,127})@[\w\[]`,
	},
	{
		ID: "model-api-key", Description: "A key in the form that model providers use.", byName: true, Keywords: []string{"sk-"}, Entropy: 3.5,
		Regex: `\b(sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,}))`,
	},
	{
		ID: "bearer-token", Description: "A token in an Authorization header.", byName: true, Keywords: []string{"bearer ", "basic "}, Entropy: 3.5,
		Regex: `(?i)authorization\W{1,6}(?:bearer|basic) ([\w.~+/-]{16,}=*)`,
	},
}

// keyword is a word without which a rule cannot match.
type keyword struct {
	text string
	rule *rule
}

type ruleSet struct {
	allowlist allowlist
	// byStart holds the keywords by the startKey of their first three bytes; starts says which it holds.
	byStart map[uint16][]keyword
	starts  [1 << 16]bool
}

// startKey appends a byte's low five bits, which are the same in either letter case, to those of the two before it.
func startKey(before uint16, c byte) uint16 { return before<<5&0x7fff | uint16(c&31) }

func (set *ruleSet) add(k keyword) {
	pair := startKey(startKey(0, k.text[0]), k.text[1])
	for third := range byte(32) {
		if key := startKey(pair, third); len(k.text) == 2 || k.text[2]&31 == third {
			set.byStart[key], set.starts[key] = append(set.byStart[key], k), true
		}
	}
}

var rules = sync.OnceValue(func() *ruleSet {
	var config struct {
		Allowlist allowlist
		Rules     []*rule
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &config); err != nil {
		panic("gitleaks' embedded rules cannot be read: " + err.Error())
	}
	set := &ruleSet{allowlist: config.Allowlist, byStart: map[uint16][]keyword{}}
	set.allowlist.prepare()
	for _, r := range slices.Concat(config.Rules, ownRules) {
		// Secrets that span lines are found by blocks.
		if r.Regex == "" || r.ID == privateKey || r.ID == kubernetesSecret {
			continue
		}
		r.byName = r.byName || strings.Contains(r.Regex, anyName)
		if !r.byName {
			r.Regex = strings.ReplaceAll(r.Regex, narrowEnd, wideEnd)
		}
		r.pattern, r.path = lazily(strings.ReplaceAll(r.Regex, anyName, "")), lazily(r.Path)
		r.Allowlists = slices.DeleteFunc(r.Allowlists, func(a allowlist) bool { return len(a.Paths) > 0 })
		for i := range r.Allowlists {
			r.Allowlists[i].prepare()
		}
		for _, word := range r.Keywords {
			set.add(keyword{word, r})
		}
	}
	return set
})

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (a *allowlist) prepare() { a.pattern = lazily("(?:" + strings.Join(a.Regexes, ")|(?:") + ")") }

func (a *allowlist) allows(line, match, secret string) bool {
	lower := strings.ToLower(secret)
	if slices.ContainsFunc(a.StopWords, func(word string) bool { return strings.Contains(lower, word) }) {
		return true
	}
	target := map[string]string{"": secret, "match": match, "line": line}[a.RegexTarget]
	return len(a.Regexes) > 0 && a.pattern().MatchString(target)
}

// entropy is Shannon's, in bits per byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			share := float64(n) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
