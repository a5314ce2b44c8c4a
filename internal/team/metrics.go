package team

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// The totals are kept in the store, so they outlive a killed worker and every
// process gives the same. A tally's name is the metric's, a space and its label's value.
var counters = []struct{ name, help, label, values string }{
	{"runs", "Runs that ended, by verdict.", "verdict", "clean blocked incomplete out_of_scope cancelled"},
	{"tokens", "Tokens that runs used.", "kind", "input cache_read cache_write output"},
	{"cost_usd", "US dollars that runs cost.", "", ""},
	{"failures", "Failed assignments, failed attempts at jobs, leases lost by dead workers, and jobs given up.", "kind", "assignment job lease given_up"},
	{"deliveries", "Webhook deliveries about a pull request.", "result", "queued repeated not_allowed"},
}

// secondsBounds are the buckets of the histogram of run times.
var secondsBounds = []float64{5, 15, 30, 60, 120, 300, 600, 1800}

func (t *Team) tally(ctx context.Context, amounts map[string]float64) {
	if err := t.Store.Tally(context.WithoutCancel(ctx), amounts); err != nil {
		t.Log.Warn("metrics were not stored", "error", err)
	}
}

func (t *Team) count(ctx context.Context, metric, label string) {
	t.tally(ctx, map[string]float64{metric + " " + label: 1})
}

// tallyRun counts a run's end, and what it used beyond before.
func (t *Team) tallyRun(ctx context.Context, rec *review.Record, before review.Usage, took time.Duration) {
	u := rec.Run.Usage
	amounts := map[string]float64{
		"tokens input":       float64(u.InputTokens - before.InputTokens),
		"tokens cache_read":  float64(u.CacheReadTokens - before.CacheReadTokens),
		"tokens cache_write": float64(u.CacheWriteTokens - before.CacheWriteTokens),
		"tokens output":      float64(u.OutputTokens - before.OutputTokens),
		"cost_usd ":          u.CostUSD - before.CostUSD,
	}
	if rec.Run.State == review.Interrupted {
		amounts["runs cancelled"] = 1
		t.tally(ctx, amounts)
		return
	}
	amounts["runs "+string(rec.Run.Verdict)], amounts["seconds count"], amounts["seconds sum"] = 1, 1, took.Seconds()
	for _, bound := range secondsBounds {
		if took.Seconds() <= bound {
			amounts[fmt.Sprint("seconds ", bound)] = 1
		}
	}
	for _, a := range rec.Assignments {
		if a.Status == review.Failed {
			amounts["failures assignment"]++
		}
	}
	t.tally(ctx, amounts)
}

// Metrics answers in Prometheus's format. No label names a repository or a person.
func (t *Team) Metrics(w http.ResponseWriter, r *http.Request) {
	metrics, err := t.measure(r.Context())
	if err != nil {
		api.WriteError(w, api.Fail(http.StatusServiceUnavailable, "the store does not answer"))
		return
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, metric := range metrics {
			out <- metric
		}
	}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

func (t *Team) measure(ctx context.Context) (metrics []prometheus.Metric, err error) {
	totals, err := t.Store.Tallies(ctx)
	if err != nil {
		return nil, err
	}
	depths, err := t.queue.Depths(ctx, pullQueue, runQueue)
	if err != nil {
		return nil, err
	}
	add := func(kind prometheus.ValueType, name, help, label, value string, amount float64) {
		description := prometheus.NewDesc("tribunal_"+name, help, strings.Fields(label), nil)
		metrics = append(metrics, prometheus.MustNewConstMetric(description, kind, amount, strings.Fields(value)...))
	}
	for _, d := range depths {
		add(prometheus.GaugeValue, "queue_depth", "Jobs that wait for a worker or for another attempt.", "queue", d.Queue, float64(d.Waiting))
		add(prometheus.GaugeValue, "queue_running", "Jobs that a worker holds.", "queue", d.Queue, float64(d.Running))
		add(prometheus.GaugeValue, "queue_oldest_seconds", "How long the oldest job has been due.", "queue", d.Queue, d.Oldest)
	}
	for _, c := range counters {
		for value := range strings.SplitSeq(c.values, " ") {
			add(prometheus.CounterValue, c.name+"_total", c.help, c.label, value, totals[c.name+" "+value])
		}
	}
	buckets := map[float64]uint64{}
	for _, bound := range secondsBounds {
		buckets[bound] = uint64(totals[fmt.Sprint("seconds ", bound)])
	}
	seconds := prometheus.NewDesc("tribunal_run_duration_seconds", "Time from queueing a run to its end.", nil, nil)
	return append(metrics, prometheus.MustNewConstHistogram(seconds, uint64(totals["seconds count"]), totals["seconds sum"], buckets)), nil
}
