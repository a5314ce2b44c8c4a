package api

import (
	"cmp"
	"time"
)

// AgentName tells apart agents that share one token.
type AgentName struct {
	Agent string `json:"agent,omitempty" maxLength:"100" doc:"Your name. Use the same one that you claimed with. Default: the caller's."`
}

func (a AgentName) name(c *Call) string { return cmp.Or(agentName(a.Agent), c.Caller.Name) }

// Lease is the input of a claim.
type Lease struct {
	AgentName
	LeaseSeconds int  `json:"lease_seconds,omitempty" minimum:"1" maximum:"86400" doc:"Default 900."`
	Renew        bool `json:"renew,omitempty" doc:"Extend a lease that you hold."`
}

// renews must be asked for, so that two agents with one name cannot both win a claim.
func (l Lease) renews(c *Call, owner string) bool { return l.Renew && owner == l.name(c) }

func (l Lease) end() time.Time {
	return time.Now().UTC().Add(time.Duration(cmp.Or(l.LeaseSeconds, 900)) * time.Second)
}

func held(what, owner string, until time.Time) error {
	return Conflict("%q holds the %s until %s; if that is you, pass that name as agent, and renew to claim again", owner, what, until.Format(time.RFC3339))
}
