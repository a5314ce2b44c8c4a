// Command bench measures what a review costs and how long it takes, against a
// loopback fake that finds nothing. It says nothing about review quality.
//
//	go run ./bench [-peer PATH] [-workloads small,medium,large] [-runs 5] [-commands] [-dir DIR]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/model"
)

var (
	binary  = flag.String("tribunal", "", "the binary to measure (default: build ./cmd/tribunal)")
	rival   = flag.String("peer", "", "an open-code-review binary to measure beside it")
	names   = flag.String("workloads", "small,medium,large", "which of small, medium, large and tenfold to run")
	runs    = flag.Int("runs", 5, "runs behind each median of overhead")
	noWait  = flag.Bool("no-wait", false, "leave out the runs with latency")
	each    = flag.Bool("commands", false, "time each command instead, on a review with findings")
	rootDir = flag.String("dir", filepath.Join(os.TempDir(), "tribunal-bench"), "where the workloads are made and kept")
)

var gitOnly = sync.OnceValue(func() string {
	dir := filepath.Join(*rootDir, "bin")
	git, err := exec.LookPath("git")
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = os.Symlink(git, filepath.Join(dir, "git"))
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		log.Fatal(err)
	}
	return dir
})

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	gitOnly()
	if *binary == "" {
		*binary = filepath.Join(*rootDir, "tribunal")
		if out, err := exec.Command("go", "build", "-o", *binary, "./cmd/tribunal").CombinedOutput(); err != nil {
			return fmt.Errorf("building tribunal: %w\n%s", err, out)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 14, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "workload\tfigure\ttribunal\tpeer\tratio")
	row := func(workload, name, format string, ours, theirs float64) {
		other := "\t"
		if theirs > 0 {
			other = fmt.Sprintf(format+"\t%.2f", theirs, ours/theirs)
		}
		fmt.Fprintf(table, "%s\t%s\t"+format+"\t%s\n", workload, name, ours, other)
	}
	ours, theirs, err := startUp()
	if err != nil {
		return err
	}
	row("", "start-up", "%.1f ms", ours, theirs)

	for name := range strings.SplitSeq(*names, ",") {
		i := slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no workload %q", name)
		}
		w, err := prepare(*rootDir, shapes[i])
		if err != nil {
			return err
		}
		measure := compare
		if *each {
			measure = timeCommands
		}
		if err := measure(w, func(figure, format string, ours, theirs float64) { row(name, figure, format, ours, theirs) }); err != nil {
			return err
		}
	}
	return nil
}

// startUp is the median time of --version, in milliseconds.
func startUp() (ours, theirs float64, err error) {
	times := map[string][]float64{}
	for range 31 {
		for _, path := range slices.DeleteFunc([]string{*binary, *rival}, func(p string) bool { return p == "" }) {
			cmd := exec.Command(path, "--version")
			cmd.Env = bareEnv(*rootDir)
			start := time.Now()
			if err := cmd.Run(); err != nil {
				return 0, 0, fmt.Errorf("%s --version: %w", path, err)
			}
			times[path] = append(times[path], time.Since(start).Seconds()*1000)
		}
	}
	return median(times[*binary]), median(times[*rival]), nil
}

// compare takes each figure of one workload. The contenders run in turn, so a noisy machine slows all alike.
func compare(w workload, row func(figure, format string, ours, theirs float64)) error {
	const full, bare, other = 0, 1, 2
	contenders := []contender{tribunal(*binary), tribunal(*binary, "--no-evidence")}
	if *rival != "" {
		c, err := peer(*rival, *rootDir)
		if err != nil {
			return err
		}
		contenders = append(contenders, c)
	}
	homes, err := os.MkdirTemp(*rootDir, "homes")
	if err != nil {
		return err
	}
	defer os.RemoveAll(homes)
	// After the first failure, review does nothing and err keeps the cause.
	review := func(who int, t trial) (out outcome) {
		if err == nil && who < len(contenders) {
			out, err = contenders[who].review(w, t)
		}
		return out
	}
	tried := 0
	afresh := func(who int, options model.Options) outcome {
		server := model.Start(options)
		defer server.Close()
		tried++
		return review(who, trial{"change", filepath.Join(homes, strconv.Itoa(tried)), server})
	}

	var walls, peaks [3][]float64
	for range *runs {
		for who := range contenders {
			out := afresh(who, instant)
			walls[who], peaks[who] = append(walls[who], out.wall.Seconds()), append(peaks[who], float64(out.peakKB)/1024)
		}
	}
	server := model.Start(instant)
	defer server.Close()
	first, peers := review(full, trial{"change", homes, server}), afresh(other, instant)
	again, edited := review(full, trial{"change", homes, server}), review(full, trial{"change2", homes, server})
	var waited, peerWaited outcome
	if !*noWait {
		waited, peerWaited = afresh(full, slow), afresh(other, slow)
	}
	if err != nil {
		return err
	}

	row(fmt.Sprintf("hunks that reach a model, of %d", len(w.markers)), "%.0f", float64(first.reached()), float64(peers.reached()))
	row("calls", "%.0f", float64(len(first.requests)), float64(len(peers.requests)))
	row("billed", "%.0f KB", first.billed()/1000, peers.billed()/1000)
	if !*noWait {
		row("wait", "%.2f s", waited.wall.Seconds(), peerWaited.wall.Seconds())
	}
	row("overhead without evidence", "%.3f s", median(walls[bare]), median(walls[other]))
	row("overhead with evidence", "%.3f s", median(walls[full]), median(walls[other]))
	row("peak memory without evidence", "%.0f MB", median(peaks[bare]), median(peaks[other]))
	row("peak memory with evidence", "%.0f MB", median(peaks[full]), median(peaks[other]))
	row("calls of an unchanged rerun", "%.0f", float64(len(again.requests)), 0)
	row("time of an unchanged rerun", "%.3f s", again.wall.Seconds(), 0)
	row("billed after a one-line edit", "%.1f%%", 100*edited.billed()/first.billed(), 0)
	return nil
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
