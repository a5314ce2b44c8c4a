package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Command is a line of a comment that starts with /tribunal.
type Command struct {
	// Verb is in lower case: dismiss, undismiss, waive, or another program's to obey, such as review.
	Verb string
	Rest string
}

// Commands reads a comment. Quotations, code, hidden text and tribunal's own comments hold none.
func Commands(body string) (commands []Command) {
	if _, ours := parseMarker(body); ours {
		return nil
	}
	fence := ""
	for line := range strings.Lines(strings.TrimPrefix(body, "\ufeff")) {
		text := strings.TrimSpace(line)
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		switch words := strings.Fields(text); {
		case fence != "":
			if strings.HasPrefix(text, fence) || fence == "-->" && strings.Contains(text, fence) {
				fence = ""
			}
		case strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~"):
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		case strings.HasPrefix(text, "<!--") && !strings.Contains(text, "-->"):
			fence = "-->"
		case !indented && len(words) > 1 && strings.EqualFold(words[0], "/tribunal"):
			commands = append(commands, Command{strings.ToLower(words[1]), strings.Join(words[2:], " ")})
		}
	}
	return commands
}

// Outcome says what came of a command.
type Outcome struct {
	By      string `json:"by"`
	URL     string `json:"url"`
	Command string `json:"command"`
	// Declined says why it had no effect; empty where it was obeyed.
	Declined string `json:"declined,omitempty"`

	// onRecord is set for a writer, whom the summary answers. Others cannot put words in it.
	onRecord bool
}

func (a Outcome) String() string {
	if a.Declined != "" {
		return fmt.Sprintf("declined %s's %s: %s", a.By, a.Command, a.Declined)
	}
	return fmt.Sprintf("applied %s's %s", a.By, a.Command)
}

// obey applies to the record each command that it has not seen. The error is
// for authors whose access is unknown; their commands wait, and the rest are applied.
func (t *Target) obey(ctx context.Context, b *board, l *ledger) (answers []Outcome, failure error) {
	writers := map[forge.User]bool{}
	for _, c := range b.comments {
		name := fmt.Sprintf("%s/%d", c.Place, c.ID)
		commands := slices.DeleteFunc(Commands(c.Body), func(k Command) bool { return k.Verb == "review" })
		// Any workflow can be made to echo text through a shared login.
		echo := strings.EqualFold(c.Author.Login, b.self) && !strings.HasPrefix(strings.TrimSpace(c.Body), "/")
		if len(commands) == 0 || c.Author.Bot || echo || slices.Contains(l.Obeyed, name) {
			continue
		}
		writer, known := writers[c.Author]
		if !known {
			var err error
			if writer, err = t.Client.CanWrite(ctx, c.Author); err != nil {
				failure = fmt.Errorf("look up the access of %s, whose command waits: %w", c.Author.Login, err)
				continue
			}
			writers[c.Author] = writer
		}
		for _, command := range commands {
			command.Rest = frame.Clip(t.masker.Mask(command.Rest), maxNote)
			answer := Outcome{By: c.Author.Login, URL: c.URL, onRecord: writer, Command: report.Line(frame.Clip("/tribunal "+command.Verb+" "+command.Rest, 100))}
			if !writer {
				answer.Declined = "it takes write access to the repository"
			} else if err := l.apply(command, c, b.threads); err != nil {
				answer.Declined = report.Line(err.Error())
			}
			answers = append(answers, answer)
		}
		if writer {
			l.Obeyed = append(l.Obeyed, name)
		}
	}
	return answers, failure
}

func (l *ledger) apply(command Command, c forge.Comment, threads []thread) error {
	switch command.Verb {
	case "waive":
		return l.waive(command.Rest, c)
	case "dismiss", "undismiss":
	default:
		return errors.New("the commands are dismiss, undismiss and waive")
	}
	id, note, err := l.subject(command.Rest, c, threads)
	if err != nil {
		return err
	}
	mark := review.Mark{FindingID: id, RunID: l.RunID, Action: review.Action(command.Verb), Note: note, URL: c.URL, By: c.Author.Login, At: c.Created.UTC()}
	if mark.Action == review.Dismiss {
		if note == "" {
			return errors.New("a dismissal goes on the record, so give a reason")
		}
		// A verified fix holds for one run only, which a reply cannot name.
		word, _, _ := strings.Cut(note, " ")
		mark.Reason = review.Dismissal(strings.ToLower(strings.TrimRight(word, ":,.")))
		if !slices.Contains(review.Dismissals(), mark.Reason) || mark.Reason == review.FixedVerified {
			mark.Reason = review.Waived
		}
	}
	// A new command comes after all that is on the record, whatever the clocks say.
	if last := lastOn(l.Marks, mark).At; !mark.At.After(last) {
		mark.At = last.Add(time.Millisecond)
	}
	l.mark(mark)
	return nil
}

// subject is the finding whose id starts the text, else the one of the comment's thread.
func (l *ledger) subject(text string, c forge.Comment, threads []thread) (id, rest string, err error) {
	word, rest, _ := strings.Cut(text, " ")
	word = strings.ToLower(strings.Trim(word, "`:,[]"))
	const shortest = 6
	looksLikeID := len(word) >= shortest && strings.Trim(word, "0123456789abcdef") == ""
	var ids []string
	for _, e := range l.Entries {
		if e.ID == word || looksLikeID && strings.HasPrefix(e.ID, word) {
			ids = append(ids, e.ID)
		}
	}
	if len(ids) == 0 && !looksLikeID {
		rest = text
		for _, th := range threads {
			if e := l.about(th); e != nil && c.Place == forge.OnLine && th.Thread == c.Thread {
				ids = append(ids, e.ID)
			}
		}
	}
	switch {
	case len(ids) == 1:
		return ids[0], rest, nil
	case len(ids) == 0 && looksLikeID:
		return "", "", fmt.Errorf("there is no finding %s", word)
	}
	return "", "", errors.New("name one finding by its id, or reply in its thread")
}

// about is the finding that a thread is about, or nil.
func (l *ledger) about(th thread) *entry {
	if e := l.entry(th.marker.id); e != nil {
		return e
	}
	if i := slices.IndexFunc(l.Entries, func(e entry) bool { return printOf(e.Finding) == th.marker.print }); i >= 0 {
		return &l.Entries[i]
	}
	return nil
}

// waive accepts the run on the record, which is the one that the writer saw, and no later head.
func (l *ledger) waive(reason string, c forge.Comment) error {
	switch {
	case reason == "":
		return errors.New("a waiver goes on the record, so give a reason")
	case l.RunID == "" || l.decide().Run.Verdict != review.Incomplete:
		return errors.New("no incomplete run was on the record")
	case momentOf(c).compare(l.Since) <= 0:
		return errors.New("it was written before this head was reviewed")
	}
	l.Waivers = append(l.Waivers, review.Waiver{Head: l.Snapshot.Head, Note: reason, By: c.Author.Login, At: c.Created.UTC()})
	return nil
}
