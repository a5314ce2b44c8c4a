package analyzer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// guesses are the rules that go by a name or a shape that harmless text has too.
var guesses = []string{"jwt", "jwt-base64", "curl-auth-header", "curl-auth-user", "kubernetes-secret-yaml", "hashicorp-tf-password", "nuget-config-password"}

func secrets(_ context.Context, snap *snapshot.Snapshot, _ *graph.Graph) ([]review.Claim, error) {
	var claims []review.Claim
	for _, f := range snap.Files {
		hits := snap.Hits(f.Path)
		if len(hits) == 0 {
			continue
		}
		lines := addedTo(f)
		for _, hit := range hits {
			c := review.Claim{
				Location: at(f.Path, hit.Line, lines[hit.Line]),
				Title:    fmt.Sprintf("Secret in an added line (%s)", hit.Rule),
				Body:     fmt.Sprintf("This line matches the rule %s. Anyone who can read the repository or its history can use the secret.", hit.Rule),
				Fix:      "Revoke the secret, remove it from the change and its commits, and read it from the environment or a secret store.",
				Severity: review.High, Confidence: "high", Category: "security",
			}
			if strings.Contains(hit.Rule, "generic") || slices.Contains(guesses, hit.Rule) {
				c.Title = fmt.Sprintf("Possible secret in an added line (%s)", hit.Rule)
				c.Severity, c.Confidence = review.Medium, "medium"
			}
			claims = append(claims, c)
		}
	}
	return claims, nil
}
