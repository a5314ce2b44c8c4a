package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
			o := newOffice(b, server.Database(), forge.GitHub, model.Options{FirstToken: 2 * time.Second, Duration: 2 * time.Second})
			front := o.serve()
			for range workers {
				o.start("worker", "--jobs", "1")
			}
			reviews := 0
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
		})
	}
	if rates[4] > 0 && rates[4] < 3*rates[1] {
		b.Errorf("four workers do %.1f reviews a minute, and one does %.1f", rates[4], rates[1])
	}
}

// BenchmarkFootprint measures what one published review takes of everything but the
// model. Each pull request edits five files of this project's Go code, under the default lenses.
func BenchmarkFootprint(b *testing.B) {
	database := postgres.Start(b).Database()
	o := newOffice(b, database, forge.GitHub, model.Options{})
	o.environ = append(o.environ, "TRIBUNAL_LENS=")
	o.check(os.CopyFS(filepath.Join(o.repo.Dir, "internal"), os.DirFS("../../internal")))
	o.repo.Commit("the project")
	files := strings.Fields(o.repo.Git("ls-files", "*.go", ":!*_test.go", ":!*/testdata/*"))
	front := o.serve()
	o.start("worker")
	empty, next := databaseBytes(o, database), 0
	for b.Loop() {
		var edits []string
		for i := range 5 {
			path := files[next%len(files)]
			text, err := os.ReadFile(filepath.Join(o.repo.Dir, path))
			o.check(err)
			edited := strings.ReplaceAll(string(text), "\n\treturn ", "\n\ttrace()\n\treturn ")
			if next++; i == 0 {
				edited += "\nvar total = 0 // BUG(high): the total is never saved\n"
			}
			edits = append(edits, path, edited)
		}
		number, head := o.open(fakeforge.Writer, edits...)
		o.repo.Git("checkout", "-q", "main")
		o.deliver(front, o.pushed(number, head), "queued")
		o.until("the verdict is published", func() bool { return o.forge.Status(head).State == "failure" })
	}
	each := func(total float64, unit string) { b.ReportMetric(total/float64(b.N), unit+"/review") }
	each((databaseBytes(o, database)-empty)/1000, "db-kB")
	each(float64(len(o.forge.Requests())), "forge-requests")
	each(float64(len(o.model.Requests())), "calls")
	var cpu time.Duration
	for _, m := range o.started {
		o.check(m.stop(syscall.SIGTERM))
		cpu += m.ProcessState.UserTime() + m.ProcessState.SystemTime()
		// Linux counts in kilobytes.
		b.ReportMetric(float64(m.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1000, m.Args[1]+"-MB")
	}
	each(cpu.Seconds(), "cpu-s")
}

func databaseBytes(o *office, url string) (size float64) {
	conn, err := pgx.Connect(o.Context(), url)
	o.check(err)
	defer conn.Close(o.Context())
	o.check(conn.QueryRow(o.Context(), `SELECT pg_database_size(current_database())::float8`).Scan(&size))
	return size
}
