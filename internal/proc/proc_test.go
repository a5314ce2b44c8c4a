package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

func shell(line string) Spec {
	return Spec{Path: "/bin/sh", Args: []string{"-c", line}, Env: []string{"PATH=/usr/bin:/bin"}, Grace: 300 * time.Millisecond}
}

// witness returns a named pipe for children to hold open, and a wait until none does.
func witness(t *testing.T) (path string, allEnded func()) {
	path = filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	closed := make(chan struct{})
	go func() {
		if f, err := os.Open(path); err == nil {
			_, _ = io.Copy(io.Discard, f)
			_ = f.Close()
			close(closed)
		}
	}()
	return path, func() {
		select {
		case <-closed:
		case <-time.After(10 * time.Second):
			t.Error("a child outlived its program")
		}
	}
}

func TestRunReportsOutputAndExit(t *testing.T) {
	t.Setenv("OURS", "leaked")
	spec := shell(`cat; echo "[$OURS]" >&2; exit 7`)
	spec.Stdin, spec.Env = strings.NewReader("in"), nil
	got, err := Run(t.Context(), spec)
	if want := (Result{Stdout: "in", Stderr: "[]\n", ExitCode: 7}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if _, err := Run(t.Context(), Spec{Path: "/no/such/program"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing program gave %v", err)
	}
}

func TestStoppingEndsTheWholeGroup(t *testing.T) {
	for name, c := range map[string]struct {
		line, stdout string
		code         int
	}{
		"ends on SIGTERM":       {`trap 'echo bye; exit 3' TERM; sleep 60 & echo ready; wait`, "ready\nbye\n", 3},
		"ignores SIGTERM":       {`trap '' TERM; sleep 60 & echo ready; wait`, "ready\n", 137},
		"only a child stays on": {`(trap '' TERM; echo ready; sleep 60) & wait`, "ready\n", 143},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pipe, allEnded := witness(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spec := shell("exec 3>" + pipe + "; " + c.line)
			spec.Watch, spec.Grace = &Lines{Each: func(string) { cancel() }}, time.Second
			got, err := Run(ctx, spec)
			if !errors.Is(err, context.Canceled) || got.TimedOut || got.Stdout != c.stdout || got.ExitCode != c.code {
				t.Errorf("got %+v, %v", got, err)
			}
			allEnded()
		})
	}
}

func TestTimeout(t *testing.T) {
	spec := shell("sleep 60")
	spec.Timeout = 50 * time.Millisecond
	if got, err := Run(t.Context(), spec); !errors.Is(err, ErrTimeout) || !got.TimedOut {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAChildThatHoldsThePipesDoesNotHang(t *testing.T) {
	pipe, allEnded := witness(t)
	spec := shell("exec 3>" + pipe + " 4<&0; sleep 60 <&4 & echo out")
	spec.Stdin, spec.Timeout = strings.NewReader(strings.Repeat("x", 1<<20)), 30*time.Second
	if got, err := Run(t.Context(), spec); err != nil || got.Stdout != "out\n" || got.ExitCode != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	allEnded()
}

func TestFindPassesOverRelativeFolders(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("tool", nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if path, found := Find("tool", ".:"); found {
		t.Errorf("found %s in the working directory", path)
	}
	if path, _ := Find("tool", ".:"+dir); path != filepath.Join(dir, "tool") {
		t.Errorf("found %q", path)
	}
}

func writeInPieces(t *rapid.T, w io.Writer, text string) {
	for text != "" {
		n := rapid.IntRange(1, len(text)).Draw(t, "piece")
		_, _ = io.WriteString(w, text[:n])
		text = text[n:]
	}
}

func TestLogIsBoundedAndCutsNoLine(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.StringMatching(`<[a-z]{0,30}>`)).Draw(t, "lines")
		text, l := strings.Join(lines, "\n"), &log{limit: rapid.IntRange(1, 100).Draw(t, "limit")}
		writeInPieces(t, l, text)
		got := l.String()
		if len(text) <= l.limit && got != text || len(got) > l.limit+30 {
			t.Fatalf("kept %q", got)
		}
		for line := range strings.Lines(got) {
			if line = strings.TrimSpace(line); !slices.Contains(lines, line) && !strings.HasSuffix(line, "left out]") {
				t.Fatalf("%q is a part of a line", line)
			}
		}
	})
}

func TestLinesDoNotDependOnWrites(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringMatching(`[a-z ]{1,9}`)).Draw(t, "lines")
		var got []string
		l := &Lines{Each: func(line string) { got = append(got, line) }}
		writeInPieces(t, l, strings.Join(want, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")))
		if l.Flush(); !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}
