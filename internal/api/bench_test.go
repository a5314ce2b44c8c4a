package api

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/postgres"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

const storedFindings = 100_000

// prose draws words by Zipf's law, so a few are in nearly every finding.
func prose(zipf *rand.Zipf, words int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "w%dx ", zipf.Uint64())
	}
	return text.String()
}

func fill(b *testing.B, st *store.Store, runs int) (runIDs []string) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 2, 20_000)
	for n := range runs {
		r := &review.Record{Run: review.Run{State: review.Finished, Rules: review.Rules{FailOn: review.High}}}
		r.Review = must(st.EnsureReview(b.Context(), review.Repository{ID: "repo"}, review.Review{ID: fmt.Sprint("review", n)}))
		for lens := range 10 {
			r.Assignments = append(r.Assignments, review.Assignment{ID: store.NewID(), Lens: fmt.Sprint("lens", lens), Status: review.Complete, Report: prose(zipf, 300)})
		}
		for i := range storedFindings / runs {
			a := r.Assignments[i%10]
			claim := review.Claim{Location: review.Location{Path: fmt.Sprintf("pkg/file%d.go", random.IntN(300)), Line: i},
				Title: prose(zipf, 8), Body: prose(zipf, 50), Fix: prose(zipf, 15), Severity: review.Severities()[random.IntN(4)]}
			r.Findings = append(r.Findings, review.Finding{ID: fmt.Sprintf("%012x", random.Uint64()>>16), Claim: claim, Anchor: review.Active,
				Candidates: []review.Candidate{{AssignmentID: a.ID, Index: i, Source: review.Source{Reviewer: "m", Lens: a.Lens}, Claim: claim}}})
		}
		id, _, err := st.CreateRun(b.Context(), r)
		runIDs = append(runIDs, must(id, err))
	}
	return runIDs
}

// BenchmarkFindings times whole requests for a page of 50, with 100,000 findings stored.
func BenchmarkFindings(b *testing.B) {
	for _, c := range []struct {
		database string
		runs     int
	}{{"sqlite", 200}, {"sqlite", 4}, {"postgres", 200}, {"postgres", 4}} {
		b.Run(fmt.Sprintf("%s/runs=%d", c.database, c.runs), func(b *testing.B) {
			o := store.Options{Dir: b.TempDir()}
			if c.database == "postgres" {
				o.URL = postgres.Start(b).Database()
			}
			st := must(store.Open(b.Context(), o))
			defer st.Close()
			runIDs, server := fill(b, st, c.runs), New(Options{Store: st, Authenticator: LocalToken(testToken, "ada")})
			for _, query := range [][2]string{
				{"list", "offset=100"}, {"filter", "severity=high,critical&lens=lens3&dismissed=false"},
				{"common word", "text=w0x"}, {"rare word", "text=w9000x"}, {"two words", "text=w3x+w40x&blocks=true"},
			} {
				b.Run(query[0], func(b *testing.B) {
					var times, cpu []time.Duration
					for b.Loop() {
						request := httptest.NewRequest("GET", "http://localhost/api/findings?run_id="+runIDs[len(times)%c.runs]+"&"+query[1], nil)
						request.Header.Set("Authorization", "Bearer "+testToken)
						response, used, start := httptest.NewRecorder(), cpuTime(), time.Now()
						server.ServeHTTP(response, request)
						times, cpu = append(times, time.Since(start)), append(cpu, cpuTime()-used)
						equal(b, "status", response.Code, 200)
					}
					slices.Sort(times)
					slices.Sort(cpu)
					b.ReportMetric(cpu[len(cpu)*95/100].Seconds()*1000, "p95-cpu-ms")
					b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
				})
			}
		})
	}
}
