// Package prompt writes what a reviewer reads, from its most shared part to its
// least: the system text, a shard's diff and evidence, and the task.
package prompt

import (
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/frame"
)

// Rules for every finder are in the system text, which providers cache. A task is
// paid for in full on every call, so it holds only what is its own.
var (
	//go:embed text/system.md
	systemText string
	//go:embed text/verify.md
	verifyText string
)

const (
	withTools    = "- Use the read-only tools when a conclusion rests on code that is not shown, rather than guess. Calls are limited: make independent ones together, and do not fetch what you have."
	withoutTools = "- You cannot read more code. Say so where a conclusion rests on code that is not shown."
)

// Profile is a set of templates. They word the instructions; the frames, and the
// text from the change inside them, are the same under every profile.
type Profile struct{ system, find, verify string }

// Bundled returns the default profile.
func Bundled() *Profile {
	return &Profile{system: strings.TrimSpace(systemText), find: "{{brief}}", verify: strings.TrimSpace(verifyText)}
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\{\{ *\.?(\w+) *\}\}`) })

// NewProfile overrides the bundled templates by name: system, find or verify. In
// each, {{default}} is the bundled text; system also knows {{tools}}, and find
// {{lens}} and {{brief}}. A find template that leaves the brief out is followed by it.
func NewProfile(templates map[string]string) (*Profile, error) {
	p := Bundled()
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		var err error
		switch text := templates[name]; name {
		case "system":
			p.system, err = override(text, p.system, "tools")
		case "find":
			if p.find, err = override(text, p.find, "lens", "brief"); !strings.Contains(p.find, "{{brief}}") {
				p.find += "\n{{brief}}"
			}
		case "verify":
			p.verify, err = override(text, p.verify)
		default:
			return nil, fmt.Errorf("unknown template %q: a profile has system, find and verify", name)
		}
		if err != nil {
			return nil, fmt.Errorf("the template %q %w", name, err)
		}
	}
	return p, nil
}

// override fills in {{default}}, and gives the other placeholders their one spelling.
func override(text, bundled string, known ...string) (_ string, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", fmt.Errorf("is blank: write it, or leave it out to keep the bundled text")
	}
	text = placeholder().ReplaceAllStringFunc(text, func(written string) string {
		switch name := strings.ToLower(strings.Trim(written, "{ .}")); {
		case written[0] == '$': // A workflow expression that the template speaks of.
		case name == "default":
			return bundled
		case slices.Contains(known, name):
			return "{{" + name + "}}"
		case err == nil:
			err = fmt.Errorf("has the unknown placeholder %s: use {{%s}}", written, strings.Join(append(known, "default"), "}}, {{"))
		}
		return written
	})
	return text, err
}

// System is the text that starts every prompt of a reviewer, with or without the read-only tools.
func (p *Profile) System(tools bool) string {
	rule := withoutTools
	if tools {
		rule = withTools
	}
	return frame.Text(strings.ReplaceAll(p.system, "{{tools}}", rule))
}
