package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/launch"
)

func init() { register(newSkillCommand) }

// pointerMark tells our own file from one that somebody wrote.
const pointerMark = "<!-- Written by tribunal skill install. -->"

// pointer holds no instructions of its own, so it cannot fall behind the program.
const pointer = `---
name: tribunal
description: Review a git change with tribunal, orchestrate a review by several agents, triage findings, or answer a person's messages on a review. Use when asked to review code with tribunal or to work with its findings.
---
` + pointerMark + `

tribunal serves its own instructions. Read them first, in one of these ways, and follow them:

- call the MCP tool ` + "`read_skill`" + ` with the name ` + "`overview`" + `;
- run ` + "`tribunal skill show overview`" + `;
- get ` + "`/api/skills`" + ` from the server that ` + "`tribunal serve url`" + ` prints.

If none of them works, stop and say so. Do not review from memory.
`

type skillOptions struct {
	agents         []string
	project, force bool
}

func newSkillCommand(app *App) *cobra.Command {
	var o skillOptions
	install := &cobra.Command{
		Use: "install [claude|codex]...", Short: "Point Claude Code and Codex at tribunal's instructions",
		Args: cobra.OnlyValidArgs, ValidArgs: []string{"claude", "codex"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.agents = args; len(args) == 0 {
				o.agents = cmd.ValidArgs
			}
			return runSkillInstall(cmd.Context(), app, o)
		},
	}
	install.Flags().BoolVar(&o.project, "project", false, "Write into this repository, not your home folder.")
	install.Flags().BoolVar(&o.force, "force", false, "Replace a skill of that name that tribunal did not write.")
	show := &cobra.Command{
		Use: "show [NAME]", Short: "Print a skill: overview, orchestrator, lens-reviewer, api or provenance", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			skill, err := api.Do[api.Skill](cmd.Context(), api.New(api.Options{}), api.Caller{Rights: api.Everything()},
				"read_skill", api.SkillName{Name: cmp.Or(optional(args), "overview")})
			fmt.Fprint(app.Stdout, skill.Text)
			return err
		},
	}
	cmd := &cobra.Command{
		Use: "skill", GroupID: groupSetUp, Short: "Install or read the instructions for agents", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(install, show)
	return cmd
}

func runSkillInstall(ctx context.Context, app *App, o skillOptions) error {
	home := app.Getenv("HOME")
	if o.project {
		site, err := launch.Locate(ctx, app.options(nil))
		if err != nil {
			return err
		}
		if home, err = site.Worktree(); err != nil {
			return err
		}
	} else if home == "" {
		return errors.New("HOME is not set; set it, or install into the repository with --project")
	}
	folders := map[string]string{"claude": filepath.Join(home, ".claude"), "codex": filepath.Join(home, ".agents")}
	if own := app.Getenv("CLAUDE_CONFIG_DIR"); own != "" && !o.project {
		folders["claude"] = own
	}
	for _, agent := range o.agents {
		path := filepath.Join(folders[agent], "skills", "tribunal", "SKILL.md")
		if old, err := os.ReadFile(path); err == nil && !bytes.Contains(old, []byte(pointerMark)) && !o.force {
			return fmt.Errorf("%s is not tribunal's own; --force replaces it", path)
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pointer), 0o644)); err != nil {
			return err
		}
		fmt.Fprintf(app.Stdout, "%s: wrote %s\n", agent, path)
	}
	return nil
}
