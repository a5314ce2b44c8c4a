package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tribunal-review/tribunal/internal/fake/model"
)

// TestMain puts this test binary on PATH under the name tribunal, where it runs main.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tribunal": main}) }

// scriptCommands are what scripts can use besides testscript's own commands.
// A test file may add to them from its init.
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits":     cmdExits,
	"json":      cmdJSON,
	"capture":   cmdCapture,
	"repo":      cmdRepo,
	"commit":    cmdCommit,
	"fakemodel": cmdFakeModel,
	"calls":     cmdCalls,
	"requests":  cmdRequests,
	"await":     cmdAwait,
}

// TestScript runs testdata/script. A script sees no variable of the host, and
// on its PATH only tribunal, git and a few shell tools.
func TestScript(t *testing.T) {
	environ := environment(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(append(env.Vars, environ...), "HOME="+home)
			env.Values[fakeKey{}] = &fake{}
			return os.MkdirAll(home, 0o700)
		},
	})
}

// environment is all that a tested tribunal gets, apart from HOME.
func environment(t testing.TB) []string {
	t.Helper()
	bin := t.TempDir()
	for tool := range strings.FieldsSeq("tribunal git sh bash env cat cp mkdir mv rm sed grep sleep head tail tr ls diff uname dirname basename") {
		path, err := exec.LookPath(tool)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, tool))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	source, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		"PATH=" + bin, "SOURCE=" + source, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func wantArgs(ts *testscript.TestScript, args []string, least int, usage string) {
	if len(args) < least {
		ts.Fatalf("usage: %s", usage)
	}
}

// exits CODE PROGRAM ARG... is exec with an exact exit code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	wantArgs(ts, args, 2, "exits CODE PROGRAM ARG...")
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// [!] json FILE PATH REGEXP matches the whole of one value in a document. FILE
// may be stdout. PATH is as in findings.0.title; a final "length" gives a list's length.
func cmdJSON(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, args, 3, "json FILE PATH REGEXP")
	got := lookUp(ts, args[0], args[1])
	matched, err := regexp.MatchString(`(?s)^(?:`+args[2]+`)$`, got)
	ts.Check(err)
	if matched == negated {
		ts.Fatalf("%s is %q; match of %q is %v", args[1], got, args[2], matched)
	}
}

// capture VARIABLE FILE PATH sets a variable to one value in a document.
func cmdCapture(ts *testscript.TestScript, _ bool, args []string) {
	wantArgs(ts, args, 3, "capture VARIABLE FILE PATH")
	ts.Setenv(args[0], lookUp(ts, args[1], args[2]))
}

// lookUp gives a string as it is, anything else as JSON, and null for a missing field.
func lookUp(ts *testscript.TestScript, file, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &value))
	for step := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			if step == "length" {
				return strconv.Itoa(len(parent))
			}
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(parent) {
				ts.Fatalf("%s: no item %s in a list of %d", path, step, len(parent))
			}
			value = parent[i]
		default:
			ts.Fatalf("%s: nothing holds %s", path, step)
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	text, err := json.Marshal(value)
	ts.Check(err)
	return string(text)
}

// repo commits the working directory as main of a new repository, and goes on to the branch change.
func cmdRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	cmdCommit(ts, false, []string{"Start"})
	ts.Check(ts.Exec("git", "checkout", "-q", "-b", "change"))
}

// commit MESSAGE commits everything.
func cmdCommit(ts *testscript.TestScript, _ bool, args []string) {
	wantArgs(ts, args, 1, "commit MESSAGE")
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", args[0]))
}

type fakeKey struct{}

// fakemodel [RULES] starts a fake model, points every provider at it and sets
// $FAKE_URL. Used again, it changes the rules and forgets the calls, but keeps
// the address, on which stored results are keyed.
func cmdFakeModel(ts *testscript.TestScript, _ bool, args []string) {
	var rules model.Rules
	if len(args) > 0 {
		var err error
		rules, err = model.ParseRules([]byte(ts.ReadFile(args[0])))
		ts.Check(err)
	}
	fake := scriptFake(ts)
	fake.restart(rules.Respond())
	for _, variable := range append(fake.server.Env(), "FAKE_URL="+fake.server.URL) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// [!] calls N [REGEXP] checks the number of model calls since fakemodel, or of
// those whose "MODEL KIND LENS" matches.
func cmdCalls(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, args, 1, "calls N [REGEXP]")
	pattern, err := regexp.Compile(strings.Join(args[1:], " "))
	ts.Check(err)
	var calls []string
	for _, r := range scriptFake(ts).requests() {
		if call := fmt.Sprint(r.Model, " ", r.Kind, " ", r.Lens); pattern.MatchString(call) {
			calls = append(calls, call)
		}
	}
	if (strconv.Itoa(len(calls)) == args[0]) == negated {
		ts.Fatalf("%d calls: %q", len(calls), calls)
	}
}

// requests [LENS] prints the prompts and tool results since fakemodel, for stdout to match.
func cmdRequests(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Stdout()
	for _, r := range scriptFake(ts).requests() {
		if len(args) == 0 || r.Lens == args[0] {
			fmt.Fprintln(out, r.Prompt, strings.Join(r.ToolResults, "\n"))
		}
	}
}

// await N waits until N model calls have arrived since fakemodel.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	wantArgs(ts, args, 1, "await N")
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	for start := time.Now(); len(scriptFake(ts).requests()) < n; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			ts.Fatalf("call %d did not arrive", n)
		}
	}
}

// fake is one script's model server.
type fake struct {
	server *model.Server
	forge  scriptForge

	mu      sync.Mutex
	respond func(*model.Request) model.Reply
	seen    []*model.Request
}

func scriptFake(ts *testscript.TestScript) *fake {
	f := ts.Value(fakeKey{}).(*fake)
	if f.server == nil {
		f.respond = model.Default
		f.server = model.Start(model.Options{Respond: func(r *model.Request) model.Reply {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.seen = append(f.seen, r)
			return f.respond(r)
		}})
		ts.Defer(f.server.Close)
	}
	return f
}

func (f *fake) restart(respond func(*model.Request) model.Reply) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.respond, f.seen = respond, nil
}

func (f *fake) requests() []*model.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen
}
