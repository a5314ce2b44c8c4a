package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/forge"
)

func init() { scriptCommands["forge"] = cmdForge }

// scriptT lets a fake fail a script from the server's goroutine.
type scriptT struct {
	*testscript.TestScript
	failures chan string
}

func (t scriptT) Cleanup(f func()) { t.Defer(f) }

func (t scriptT) Errorf(format string, args ...any) {
	select {
	case t.failures <- fmt.Sprintf(format, args...):
	default:
	}
}

type scriptForge struct {
	*fakeforge.Server
	t scriptT
}

// forge drives a fake forge:
//
//	forge start KIND           opens main...change of this folder; sets $PR, $CLONE, $FORGE and the token
//	forge say ACCOUNT TEXT     comments in the conversation
//	forge reply ACCOUNT PATH TEXT  replies in the first thread on that file
//	forge check NAME STATE     sets another program's status on the head
//	forge fork                 makes the request a fork's
//	forge spoil REGEXP STATUS  refuses matching requests; with no arguments, none
//	forge event FILE           writes the event of a GitHub Actions job
//	forge show [REV]           prints the status of REV, or of change, and every comment
//	forge requests             prints the requests since the last time
func cmdForge(ts *testscript.TestScript, _ bool, args []string) {
	wantArgs(ts, args, 1, "forge COMMAND ARG...")
	state := scriptState(ts)
	if args[0] == "start" {
		state.t = scriptT{ts, make(chan string, 1)}
		state.Server = fakeforge.Start(state.t, forge.Kind(args[1]))
		ts.Setenv("REPO", ts.MkAbs("."))
		page := state.Open(ts.MkAbs("."), "main", "change")
		for _, variable := range append(state.Env(), "PR="+page, "FORGE="+state.URL, "CLONE="+state.URL+"/"+fakeforge.Repository+".git") {
			name, value, _ := strings.Cut(variable, "=")
			ts.Setenv(name, value)
		}
	}
	select {
	case failure := <-state.t.failures:
		ts.Fatalf("%s", failure)
	default:
	}
	commit := func(revision string) string {
		ts.Check(ts.Exec("git", "-C", ts.Getenv("REPO"), "rev-parse", revision))
		return strings.TrimSpace(ts.ReadFile("stdout"))
	}
	switch args[0] {
	case "start":
	case "say":
		state.Say(1, args[1], 0, strings.Join(args[2:], " "))
	case "reply":
		comments := state.Comments()
		root := comments[slices.IndexFunc(comments, func(c fakeforge.Comment) bool { return c.Path == args[2] })]
		state.Say(1, args[1], root.ID, strings.Join(args[3:], " "))
	case "check":
		state.Check(fakeforge.Status{Commit: commit("change"), Name: args[1], State: args[2]})
	case "fork":
		state.Change(1, func(p *fakeforge.Pull) { p.Fork = true })
	case "spoil":
		if state.Spoil(); len(args) == 3 {
			status, _ := strconv.Atoi(args[2])
			state.Spoil(fakeforge.Fault{Match: args[1], Status: status})
		}
	case "event":
		end := func(ref string) map[string]string { return map[string]string{"ref": ref, "sha": commit(ref)} }
		event, err := json.Marshal(map[string]any{"pull_request": map[string]any{"number": 1, "title": "Title of the event", "base": end("main"), "head": end("change")}})
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), event, 0o600))
	case "show":
		status := state.Status(commit(append(args, "change")[1]))
		fmt.Fprintf(ts.Stdout(), "== status %s %s\n", status.State, status.Description)
		for _, c := range state.Comments() {
			fmt.Fprintf(ts.Stdout(), "== %s %s %s%s:%d resolved=%v\n%s\n", c.Place, c.Author, c.Event, c.Path, c.Line, c.Resolved, c.Body)
		}
	case "requests":
		out := ts.Stdout()
		for _, r := range state.Requests() {
			fmt.Fprintln(out, r.Method, r.Path, r.Authorization)
		}
	default:
		ts.Fatalf("forge has no command %q", args[0])
	}
}

func scriptState(ts *testscript.TestScript) *scriptForge { return &ts.Value(fakeKey{}).(*fake).forge }
