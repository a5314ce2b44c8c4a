package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/proc"
)

// The variables that agent run sets, besides the server's address and token.
const (
	nameVariable         = "TRIBUNAL_AGENT"
	subjectsVariable     = "TRIBUNAL_SUBJECTS"
	briefingVariable     = "TRIBUNAL_BRIEFING"
	briefingFileVariable = "TRIBUNAL_BRIEFING_FILE"
)

func newAgentRunCommand(app *App, agent *agentOptions) *cobra.Command {
	return &cobra.Command{
		Use: "run [SUBJECT...] -- CMD [ARG...]", Short: "Start an agent with its briefing and subjects",
		Long: "Start an agent with its briefing and subjects, and exit as it does. " + subjectHelp + "\n\n" +
			"The briefing replaces an argument {briefing}, and is in " + briefingVariable + " and in the file that " + briefingFileVariable +
			" names. The agent also gets " + strings.Join([]string{urlVariable, tokenVariable, nameVariable, subjectsVariable}, ", ") + ".",
		Example: "  tribunal agent run pr:12 -- claude {briefing}",
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash == len(args) {
				return errors.New("name the agent's command after --, as in tribunal agent run -- claude {briefing}")
			}
			return runAgent(cmd.Context(), app, agent, args[:dash], args[dash:])
		},
	}
}

// subjects are those given, else those that agent run passed down, else the latest review here.
func (app *App) subjects(ctx context.Context, given []string) ([]string, error) {
	if len(given) == 0 {
		given = strings.Fields(app.Getenv(subjectsVariable))
	}
	if len(given) > 0 {
		return given, nil
	}
	site, err := launch.Locate(ctx, app.options(nil))
	if err != nil {
		return nil, err
	}
	defer site.Close()
	run, err := site.Run(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("%w, or name a subject. %s", err, subjectHelp)
	}
	return []string{"review:" + run.ReviewID}, nil
}

func runAgent(ctx context.Context, app *App, agent *agentOptions, subjects, command []string) error {
	client, err := agent.client(app)
	if err != nil {
		return err
	}
	// With nothing reviewed yet, the agent's first job may be to start a review.
	if subjects, err = app.subjects(ctx, subjects); err != nil && !errors.Is(err, launch.ErrNoRun) {
		return err
	}
	briefing, err := brief(ctx, client, subjects)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "tribunal-briefing-*.md")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(briefing)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	program, found := command[0], true
	if !strings.Contains(program, "/") {
		program, found = proc.Find(program, app.Getenv("PATH"))
	}
	if !found {
		return fmt.Errorf("%s is not on PATH", command[0])
	}
	child := exec.Command(program)
	for _, arg := range command[1:] {
		child.Args = append(child.Args, strings.ReplaceAll(arg, "{briefing}", briefing))
	}
	child.Dir, child.Stdin, child.Stdout, child.Stderr = app.Dir, app.Stdin, app.Stdout, app.Stderr
	child.Env = append(slices.Clone(app.Environ), urlVariable+"="+client.URL, tokenVariable+"="+client.Token, nameVariable+"="+agent.name,
		subjectsVariable+"="+strings.Join(subjects, " "), briefingVariable+"="+briefing, briefingFileVariable+"="+file.Name())
	child.WaitDelay = time.Second
	if err := child.Start(); err != nil {
		return fmt.Errorf("start %s: %w", command[0], err)
	}
	if !isTerminal(app.Stdin) {
		// On a terminal the agent gets Ctrl-C by itself, and may take it to mean less than quit.
		defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(syscall.SIGTERM) })()
	}
	err = child.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() < 0 {
			return exitError{code: exitInterrupted}
		}
		return exitError{code: exit.ExitCode()}
	}
	return err
}

// brief takes the instructions from the server, which also shows that the subjects exist.
func brief(ctx context.Context, client api.Client, subjects []string) (string, error) {
	var overview api.Skill
	if err := client.Call(ctx, "read_skill", api.SkillName{Name: "overview"}, &overview); err != nil {
		return "", err
	}
	text := fmt.Sprintf("You are the agent %q on the tribunal server at %s. Read the orchestrator skill next: "+
		"`tribunal agent call read_skill '{\"name\": \"orchestrator\"}'`.\n\n", client.Agent, client.URL)
	if len(subjects) > 0 {
		if err := client.Call(ctx, "list_events", api.Subjects{Subject: subjects}, &api.EventPage{}); err != nil {
			return "", err
		}
		text += "Your subjects are " + strings.Join(subjects, ", ") + ". Wait for a person's message on them with " +
			"`tribunal agent listen --max 1 --timeout 5m`. Claim it, do what it asks, answer it, and wait again. " +
			"A run's shared map of its change comes from get_briefing.\n\n"
	}
	return text + overview.Text, nil
}
