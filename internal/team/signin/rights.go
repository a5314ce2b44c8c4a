package signin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// ladder lists the rights, the least first.
func ladder() []api.Right { return []api.Right{api.Read, api.Triage, api.Admin} }

// Matches reports whether a repository's name fits a glob, in any letter case. A lone * fits all.
func Matches(glob, name string) bool {
	return glob == api.AnyRepository || doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(name))
}

// CheckGlob refuses what Matches could not read.
func CheckGlob(glob string) error {
	if strings.Contains(glob, "://") {
		return fmt.Errorf("%q is a URL: write a repository as host/owner/name", glob)
	}
	return textfile.CheckGlob(glob)
}

// checkPeople refuses a key of team.rights that could name nobody.
func checkPeople(who string) error {
	switch identity := exactly(who); {
	case identity == subjectPrefix || identity == groupPrefix:
		return fmt.Errorf("%q lacks a name after the colon", who)
	case identity != "":
		return nil
	case strings.Contains(who, ":") || !strings.ContainsAny(who, "@*"):
		return fmt.Errorf(`%q names nobody: write an email address, group:NAME, sub:ID or "*"`, who)
	}
	return textfile.CheckGlob(who)
}

// CheckGrants checks rights by repository.
func CheckGrants(grants map[string]string) error {
	for glob, right := range grants {
		if !slices.Contains(ladder(), api.Right(right)) {
			return fmt.Errorf("%q is not one of %v", right, ladder())
		}
		if err := CheckGlob(glob); err != nil {
			return err
		}
	}
	return nil
}

// rights resolves a token's grants to repository ids. A session's grants are
// looked up each time, so a change of the settings holds for those signed in.
func (g *Gate) rights(ctx context.Context, token store.Token) (api.Rights, error) {
	repositories, err := g.store.Repositories(ctx)
	if err != nil {
		return nil, err
	}
	rights := api.Rights{}
	grant := func(id, right string) {
		if slices.Index(ladder(), api.Right(right)) > slices.Index(ladder(), rights[id]) {
			rights[id] = api.Right(right)
		}
	}
	all := []map[string]string{token.Grants}
	for who, grants := range g.team.Rights {
		if slices.ContainsFunc(token.Identities, func(identity string) bool { return names(who, identity) }) {
			all = append(all, grants)
		}
	}
	for _, grants := range all {
		for glob, right := range grants {
			// The glob stands as an id too. It covers * and a repository's id, and lets
			// the holder in before the first repository that it names has been seen.
			grant(glob, right)
			for _, r := range repositories {
				if Matches(glob, r.Name) {
					grant(r.ID, right)
				}
			}
		}
	}
	return rights, nil
}

// Each identity of a session starts with its kind, so that none can pass for another.
const (
	subjectPrefix = "sub:"
	groupPrefix   = "group:"
	emailPrefix   = "email:"
)

// exactly is the subject or group that a key of team.rights names, if it is of that kind.
// The kind may be in any letter case. The name is the provider's, and must be its very spelling.
func exactly(who string) string {
	kind, name, found := strings.Cut(who, ":")
	if kind = strings.ToLower(kind) + ":"; !found || kind != subjectPrefix && kind != groupPrefix {
		return ""
	}
	return kind + strings.TrimSpace(name)
}

// names reports whether a key of team.rights names an identity.
func names(who, identity string) bool {
	if exact := exactly(who); exact != "" {
		return exact == identity
	}
	address, isEmail := strings.CutPrefix(identity, emailPrefix)
	return who == "*" || isEmail && Matches(who, address)
}
