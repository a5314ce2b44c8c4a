package web

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
)

// thread is some of a review's messages, oldest first.
type thread struct {
	Frame    *frame
	Messages []api.Message
	// Linked is set where the thread stands apart from what it is about.
	Linked bool
}

func (f *frame) thread(keep func(api.Message) bool) thread {
	t := thread{Frame: f}
	for _, m := range f.Messages.Messages {
		if keep(m) {
			t.Messages = append(t.Messages, m)
		}
	}
	return t
}

func unanswered(m api.Message) bool { return m.AnsweredAt.IsZero() }

// Unanswered counts the messages that wait for an answer.
func (f *frame) Unanswered() int { return len(f.thread(unanswered).Messages) }

// About is the thread on one finding.
func (f *frame) About(findingID string) thread {
	return f.thread(func(m api.Message) bool { return m.FindingID == findingID })
}

// AboutRun is the latest message on the run or its prose, and those before it that still wait.
func (f *frame) AboutRun() thread {
	t := f.thread(func(m api.Message) bool { return m.FindingID == "" && m.Path == "" && m.RunID == f.Run.ID })
	if n := len(t.Messages); n > 1 {
		last := t.Messages[n-1].ID
		t.Messages = slices.DeleteFunc(t.Messages, func(m api.Message) bool { return m.ID != last && !unanswered(m) })
	}
	return t
}

// Requests are the canned requests on one kind of subject.
func (*frame) Requests(about string) []api.CannedRequest {
	return slices.DeleteFunc(api.CannedRequests(), func(r api.CannedRequest) bool { return r.About != about })
}

// Titled is the title of one of the run's findings.
func (f *frame) Titled(findingID string) string {
	for i := range f.Record.Findings {
		if f.Record.Findings[i].ID == findingID {
			return f.Record.Findings[i].Title
		}
	}
	return "finding " + findingID
}

func messagesPage(v *visit) view {
	f := v.frame("messages")
	all := thread{Frame: f, Messages: slices.Clone(f.Messages.Messages), Linked: true}
	slices.Reverse(all.Messages)
	return view{template: "messages", data: all}
}
