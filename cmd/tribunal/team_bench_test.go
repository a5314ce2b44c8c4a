package main

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/fake/postgres"
	"github.com/tribunal-review/tribunal/internal/forge"
)

// BenchmarkWorkers times pull requests from their delivery to their published
// verdict. Each has one finding, so a find and a verify call of 2 s each, and each
// worker works one run at a time. It fails where four workers are not three times as fast as one.
func BenchmarkWorkers(b *testing.B) {
	const perWorker = 8
	server, rates := postgres.Start(b), map[int]float64{}
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			database := server.Database()
			o := newOffice(b, database, forge.GitHub, model.Options{FirstToken: 2 * time.Second, Duration: 2 * time.Second})
			front := o.serve()
			for range workers {
				o.start("worker", "--jobs", "1")
			}
			empty, reviews := databaseBytes(o, database), 0
			for b.Loop() {
				b.StopTimer()
				heads := map[int]string{}
				for range perWorker * workers {
					number, head := o.open(fakeforge.Writer, "cart.py", fmt.Sprintf("total = %d  # BUG(high): the total is never saved\n", reviews))
					heads[number], reviews = head, reviews+1
				}
				b.StartTimer()
				for number, head := range heads {
					o.deliver(front, o.pushed(number, head), "queued")
				}
				for _, head := range heads {
					o.until("the verdict is published", func() bool { return o.forge.Status(head).State == "failure" })
				}
			}
			rates[workers] = float64(reviews) / b.Elapsed().Minutes()
			b.ReportMetric(rates[workers], "reviews/min")
			b.ReportMetric((databaseBytes(o, database)-empty)/1000/float64(reviews), "db-kB/review")
			b.ReportMetric(float64(len(o.forge.Requests()))/float64(reviews), "forge-requests/review")
			var cpu time.Duration
			for _, m := range o.started {
				o.check(m.stop(syscall.SIGTERM))
				cpu += m.ProcessState.UserTime() + m.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(reviews), "cpu-s/review")
		})
	}
	if rates[4] > 0 && rates[4] < 3*rates[1] {
		b.Errorf("four workers do %.1f reviews a minute, and one does %.1f", rates[4], rates[1])
	}
}

func databaseBytes(o *office, url string) (size float64) {
	conn, err := pgx.Connect(o.Context(), url)
	o.check(err)
	defer conn.Close(o.Context())
	o.check(conn.QueryRow(o.Context(), `SELECT pg_database_size(current_database())::float8`).Scan(&size))
	return size
}
