package eval

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/model"
)

func TestShippedCasesAreSound(t *testing.T) {
	pairs, languages := must(shippedPairs()), map[string]bool{}
	giveaway := regexp.MustCompile(`(?i)\b(bug|buggy|fixme|todo|hack|broken|wrong|unsafe|oops|defect|vulnerable|twin)\b`)
	for _, p := range pairs {
		languages[path.Ext(p.faulty.Defects[0].Path)] = true
		for _, c := range []Case{p.faulty, p.twin} {
			if _, err := parseCase(must(json.Marshal(c))); err != nil {
				t.Errorf("%s: %v", c.ID, err)
			}
			if word := giveaway.Find(must(json.Marshal(c.Change))); word != nil {
				t.Errorf("%s says %q", c.ID, word)
			}
		}
		if digest(p.faulty.Head) == digest(p.twin.Head) {
			t.Errorf("%s is the same as its twin", p.faulty.ID)
		}
		for _, need := range p.needs {
			if p.faulty.Base[need.Path] != p.faulty.Head[need.Path] {
				t.Errorf("%s changes %s, so that is no second file", p.faulty.ID, need.Path)
			}
		}
	}
	if len(pairs) < 30 || len(languages) < 5 {
		t.Errorf("%d cases in %d languages", len(pairs), len(languages))
	}
}

func TestEachSecondFileReachesThePrompt(t *testing.T) {
	b := newBench(t, func(*model.Request) model.Reply { return model.Reply{} })
	pairs := must(shippedPairs())
	r := b.run(t.Context(), must(Shipped()), Options{Jobs: 4}, config.Flags{"lens": {"general"}, "no_warm_first": {"true"}})
	for _, trial := range r.Trials {
		if trial.Incomplete != "" || len(trial.Findings) > 0 {
			t.Errorf("with a silent model, the analyzers give %s", trial)
		}
	}
	for _, p := range pairs {
		var prompts []string
		for _, request := range b.server.Requests() {
			if strings.Contains(request.Prompt, p.faulty.Defects[0].Title) {
				t.Errorf("%s: a prompt holds the answer", p.faulty.ID)
			}
			if showsChange(request.Prompt, p.faulty.Change) && !showsChange(request.Prompt, p.twin.Change) {
				prompts = append(prompts, request.Prompt)
			}
		}
		for _, need := range p.needs {
			if len(prompts) != 1 || !strings.Contains(prompts[0], need.Quote) {
				t.Errorf("%s: %d prompts, none of which shows %s: %s", p.faulty.ID, len(prompts), need.Path, need.Quote)
			}
		}
	}
}

// showsChange reports whether a prompt has each line that is new in the head.
func showsChange(prompt string, c Change) bool {
	for name, text := range c.Head {
		for line := range strings.Lines(text) {
			if !strings.Contains("\n"+c.Base[name], "\n"+line) && !strings.Contains(prompt, "|"+line) {
				return false
			}
		}
	}
	return true
}
