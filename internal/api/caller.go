package api

import (
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/report"
)

// Right is what a caller may do with a repository. Each includes those before it.
type Right string

// The rights. Triage writes findings, marks and messages; Admin also starts and
// stops runs, which spend money.
const (
	Read   Right = "read"
	Triage Right = "triage"
	Admin  Right = "admin"
)

func (r Right) includes(other Right) bool {
	order := []Right{Read, Triage, Admin}
	return slices.Index(order, r) >= max(slices.Index(order, other), 0)
}

// Rights are by repository id, or AnyRepository.
type Rights map[string]Right

// AnyRepository is the key of a right that holds everywhere.
const AnyRepository = "*"

// Everything is the local user's rights.
func Everything() Rights { return Rights{AnyRepository: Admin} }

// Caller is who uses an operation. With no Rights it may do nothing.
type Caller struct {
	// Name goes on marks and on all else that the caller writes.
	Name string
	// Agent is set for a program. It cannot overwrite a person's mark, make a
	// ticket ready or promote a note.
	Agent  bool
	Rights Rights
	// Message, if set, is the message that the caller is answering. It may then
	// act only on that review, and set only the marks that the message grants.
	Message string
}

// May reports whether the caller has a right on a repository.
func (c Caller) May(right Right, repositoryID string) bool {
	return c.Rights[repositoryID].includes(right) || c.Rights[AnyRepository].includes(right)
}

func (c Caller) maySomewhere(right Right) bool {
	for _, held := range c.Rights {
		if held.includes(right) {
			return true
		}
	}
	return false
}

// Authenticator says who sent a request. It fails with an Error of status 401
// where it cannot tell.
type Authenticator func(*http.Request) (Caller, error)

// AgentHeader names the agent that sends a request, and marks it as one.
const AgentHeader = "Tribunal-Agent"

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// LocalToken gives every right to whoever sends the token. They act as the
// user, or as the agent that AgentHeader names.
func LocalToken(token, user string) Authenticator {
	return func(r *http.Request) (Caller, error) {
		if token == "" || subtle.ConstantTimeCompare([]byte(Bearer(r)), []byte(token)) != 1 {
			return Caller{}, Fail(http.StatusUnauthorized, "send the server's token as Authorization: Bearer; `tribunal serve token` prints it")
		}
		if agent := r.Header.Get(AgentHeader); agent != "" {
			return Caller{Name: agentName(agent), Agent: true, Rights: Everything()}, nil
		}
		return Caller{Name: user, Rights: Everything()}, nil
	}
}

// agentName makes a name that a client chose fit to show.
func agentName(name string) string {
	const longest = 100
	runes := []rune(report.Line(name))
	return string(runes[:min(len(runes), longest)])
}
