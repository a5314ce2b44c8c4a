package analyzer

import (
	"context"
	"fmt"

	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// secrets reads excluded text too. A claim quotes the masked line, never the secret.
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
			// Tests of TLS and signing need a key of their own, which opens nothing.
			if !hit.Sure || hit.Rule == "private-key" && isTestData(f.Path) {
				c.Title = fmt.Sprintf("Possible secret in an added line (%s)", hit.Rule)
				c.Severity, c.Confidence = review.Medium, "medium"
			}
			claims = append(claims, c)
		}
	}
	return claims, nil
}
