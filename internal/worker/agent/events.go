package agent

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/tribunal-review/tribunal/internal/review"
)

// eventRule reads one kind of line in a CLI's output. Fields are gjson paths.
type eventRule struct {
	// When holds the values by which the kind is known.
	When map[string]string `yaml:"when"`

	Model string `yaml:"model"`
	// Text is a whole message of the model, and Delta a piece of one.
	Text  string `yaml:"text"`
	Delta string `yaml:"delta"`
	// Error is why the CLI failed. An event that Recovers shows that it went on after all.
	Error    string `yaml:"error"`
	Recovers bool   `yaml:"recovers"`

	// Usage is summed over events. An event with Input counts as one call unless Calls says more.
	Calls      string `yaml:"calls"`
	Input      string `yaml:"input"`
	Output     string `yaml:"output"`
	Reasoning  string `yaml:"reasoning"`
	CacheRead  string `yaml:"cache_read"`
	CacheWrite string `yaml:"cache_write"`
	Cost       string `yaml:"cost"`
	// All counts every token. What the others leave of it is thinking.
	All string `yaml:"all"`
	// Call identifies a call that several events report; it counts once. A Total replaces the sum.
	Call  string `yaml:"call"`
	Total bool   `yaml:"total"`
	// InputHoldsCache is set where Input counts cached tokens too.
	InputHoldsCache bool `yaml:"input_holds_cache"`
}

// transcript is what a CLI's output has said so far.
type transcript struct {
	model, text, failure string
	// plain is the last line that was no JSON.
	plain string
	usage review.Usage
	// calls counts failed calls too, which usage leaves out, and lastCall is the one counted last.
	calls    int
	lastCall string
	// totalled is set once the CLI has given its last word on usage.
	totalled bool
}

// maxText bounds the model's last message.
const maxText = 1 << 20

func (t *transcript) read(rules []eventRule, line string) {
	event := gjson.Parse(line)
	if !event.IsObject() || !gjson.Valid(line) {
		t.plain = cmp.Or(line, t.plain)
		return
	}
	for _, rule := range rules {
		if rule.matches(event) {
			t.apply(rule, event)
		}
	}
}

func (r eventRule) matches(event gjson.Result) bool {
	for path, want := range r.When {
		if event.Get(path).String() != want {
			return false
		}
	}
	return true
}

func (t *transcript) apply(r eventRule, event gjson.Result) {
	get := func(path string) gjson.Result {
		if path == "" {
			return gjson.Result{}
		}
		return event.Get(path)
	}
	if r.Recovers {
		t.failure = ""
	}
	t.model = cmp.Or(get(r.Model).String(), t.model)
	t.failure = cmp.Or(get(r.Error).String(), t.failure)
	t.text = cmp.Or(get(r.Text).String(), t.text)
	if len(t.text) < maxText {
		t.text += get(r.Delta).String()
	}
	call := get(r.Call).String()
	if !get(r.Input).Exists() || call != "" && call == t.lastCall {
		return
	}
	t.calls, t.lastCall = t.calls+1, call
	count := func(path string) int { return int(min(max(get(path).Int(), 0), 1<<30)) }
	u := review.Usage{
		Calls: max(count(r.Calls), 1), InputTokens: count(r.Input), OutputTokens: count(r.Output) + count(r.Reasoning),
		CacheReadTokens: count(r.CacheRead), CacheWriteTokens: count(r.CacheWrite),
	}
	if cost := get(r.Cost).Float(); cost > 0 && cost < 1e6 {
		u.CostUSD = cost
	}
	if r.InputHoldsCache {
		u.InputTokens = max(u.InputTokens-u.CacheReadTokens-u.CacheWriteTokens, 0)
	}
	u.OutputTokens += max(count(r.All)-u.Tokens(), 0)
	switch {
	case u.Tokens() == 0: // A call that failed reports zeros.
	case r.Total:
		t.usage, t.totalled = u, true
	default:
		t.usage.Add(u)
	}
}
