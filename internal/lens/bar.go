package lens

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/tribunal-review/tribunal/internal/review"
)

// BarLength is how many consecutive characters of a rule a blocking finding must quote.
const BarLength = 24

// Bar says why a finding from a team practice may not block, or "" where it may:
// one of its claims must quote one of the lens's own rules. Other lenses have no bar.
func Bar(l review.Lens, claims []review.Claim) (lowered string) {
	if !l.Practice {
		return ""
	}
	for _, c := range claims {
		for _, text := range []string{c.Title, c.Body, c.Why, c.Fix, c.Quote} {
			text = plain(text)
			for _, rule := range l.Rules {
				if quotes(text, plain(rule)) {
					return ""
				}
			}
		}
	}
	return fmt.Sprintf("lowered to low: it does not quote %d consecutive characters of a Reject or Expect line of the practice %s", BarLength, l.ID)
}

// plain drops letter case, emphasis and quote marks, and makes all spacing one space.
func plain(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if strings.ContainsRune("*_`", r) || unicode.Is(unicode.Quotation_Mark, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)), " ")
}

// quotes reports whether text holds enough of a rule. Spaces count towards the
// length but need not match, except at either end, where they would be free.
func quotes(text, rule string) bool {
	runes := []rune(rule)
	if len(runes) <= BarLength {
		runes = []rune(strings.TrimRight(rule, ".;, "))
	}
	length, packed := min(BarLength, len(runes)), strings.ReplaceAll(text, " ", "")
	for i := 0; length > 0 && i+length <= len(runes); i++ {
		part := string(runes[i : i+length])
		if strings.Contains(text, part) || part == strings.TrimSpace(part) && strings.Contains(packed, strings.ReplaceAll(part, " ", "")) {
			return true
		}
	}
	return false
}
