// Command tribunal reviews a git change with a panel of independent reviewers.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tribunal-review/tribunal/internal/cli"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// The first signal lets the run store what it has; a second one ends the process.
	context.AfterFunc(ctx, stop)
	app := &cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Dir: "."}
	os.Exit(app.Run(ctx, os.Args[1:]))
}
