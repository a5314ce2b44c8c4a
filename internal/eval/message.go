package eval

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// commit is one entry of the log.
type commit struct {
	id      string
	parents []string
	at      time.Time
	message string
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	fixWords = pattern(`(?i)^bug\b|\b(fix(e[sd]|ing)?|bug ?fix|hotfix|regression)\b`)
	// choreWords mark a fix of something other than behaviour.
	choreWords = pattern(`(?i)\b(typos?|spelling|grammar|wording|docs?|documentation|docstrings?|godoc|javadoc|comments?|readme|changelog|` +
		`lint(ers?|ing)?|golangci|staticcheck|vet|gofmt|ruff|flake8|clippy|eslint|rubocop|phpstan|psalm|style|formatting|whitespace|indentation|warnings?|deprecat\w+|nits?|cs|naming|` +
		`tests?|flaky|flak(e|iness)|ci|build|compil(e|ation)|deps|chore|refactor|cleanup|examples?|typing|annotations?)\b`)
	// feature marks new behaviour, which may "fix" an issue that asked for it.
	feature = pattern(`(?i)^(feat\b|(\S+: +)?(add|allow|implement|introduce|support)\b)`)
	// excuses are reasons to revert a change that had nothing wrong with it.
	excuses = pattern(`(?i)\b(not (yet )?ready|(no longer|not) (needed|necessary|required)|unnecessary|by (mistake|accident)|wrong branch|premature(ly)?)\b`)
	// vague is a subject that does not say what was wrong.
	vague        = pattern(`(?i)^(\W|\d|\b(an?|the|it|this|that|some|small|minor|for|gh|bugs?|(bug|hot)?fix(e[sd])?|issues?|errors?|problems?|regression)\b)*$`)
	revertWord   = pattern(`(?i)^(\S+: )?revert\b`)
	revertedLine = pattern(`(?im)^this reverts commit ([0-9a-f]{7,64})\b.*$`)
	fixesLine    = pattern(`(?im)^fixes: +([0-9a-f]{7,64})\b`)
	// accusation names the commit, or the pull request, that brought a defect.
	accusation  = pattern(`(?im)(?:^fixes:|\b(?:introduced|regress(?:ed|ion)|caused|broken?)\s+(?:in|by|from)(?:\s+commit)?)\s+([0-9a-f]{7,64})\b`)
	accusedPull = pattern(`(?i)\b(?:introduced|regress(?:ed|ion)|caused|broken?)\s+(?:in|by|from)\s+(?:#|\S+/pull/)(\d+)`)
	trailerLine = pattern(`(?im)^(\w+(-\w+)+: .*|(fix(es)?|closes|resolves|updates|refs?|see):? +(\S*#\d+|https?://\S+)\S*|\(cherry picked .*)$`)
	// heading is the area and the word that a fix's subject starts with; reference the number that ends it.
	heading   = pattern(`(?i)^(\S+: +)?(fix(e[sd]|ing)? +)?`)
	reference = pattern(` *\(#\d+\)$`)
)

func (c commit) subject() string {
	subject, _, _ := strings.Cut(c.message, "\n")
	return strings.TrimSpace(subject)
}

func (c commit) isRevert() bool { return revertWord().MatchString(c.subject()) }

func (c commit) isFix() bool {
	says := fixWords().MatchString(c.subject()) || fixesLine().MatchString(c.message)
	return says && !c.isRevert() && !feature().MatchString(c.subject()) && !choreWords().MatchString(c.subject())
}

// blamesNothing reports whether a revert gives a reason that is no defect.
func (c commit) blamesNothing() bool {
	_, body := c.claim()
	return excuses().MatchString(body)
}

// accuses reports whether a fix's message says that the culprit brought the defect, or that another commit did.
func (c commit) accuses(culprit commit) (named, another bool) {
	for _, id := range c.named(accusation()) {
		same := strings.HasPrefix(culprit.id, id)
		named, another = named || same, another || !same
	}
	// Only a squashed pull request has its number in its subject.
	if own := reference().FindString(culprit.subject()); own != "" {
		for _, number := range c.named(accusedPull()) {
			same := strings.HasSuffix(own, "#"+number+")")
			named, another = named || same, another || !same
		}
	}
	return named, another
}

// named lists the commit ids, or numbers, that lines of the given kind name.
func (c commit) named(line *regexp.Regexp) (ids []string) {
	for _, m := range line.FindAllStringSubmatch(c.message, -1) {
		ids = append(ids, strings.ToLower(m[1]))
	}
	return ids
}

// claim is what the message says was wrong. A revert's subject says nothing of that, nor does "Fix bug".
func (c commit) claim() (title, body string) {
	_, body, _ = strings.Cut(c.message, "\n")
	body = strings.TrimSpace(trailerLine().ReplaceAllString(revertedLine().ReplaceAllString(body, ""), ""))
	title = heading().ReplaceAllString(reference().ReplaceAllString(c.subject(), ""), "")
	if c.isRevert() || vague().MatchString(title) {
		title = ""
	}
	return title, body
}
