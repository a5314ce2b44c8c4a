package main

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/report"
)

// secrets holds the random part of each planted secret, by the name of its place.
type secrets map[string]string

// plant replaces each {{place}} in a text by 36 random letters and digits.
func (s secrets) plant(text string) string {
	return regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllStringFunc(text, func(place string) string {
		sum := sha256.Sum256([]byte(place))
		s[place] = "Z" + strings.NewReplacer("+", "7", "/", "4").Replace(base64.StdEncoding.EncodeToString(sum[:]))[:35]
		return s[place]
	})
}

func (s secrets) plantIn(files map[string]string) map[string]string {
	planted := map[string]string{}
	for path, text := range files {
		planted[path] = s.plant(text)
	}
	return planted
}

// absentFrom fails for any piece of a secret, since text that is clipped before it is masked keeps one.
func (s secrets) absentFrom(t *testing.T, where, text string) {
	t.Helper()
	const piece = 7
	for place, secret := range s {
		for from := 0; from+piece <= len(secret); from += piece {
			if at := strings.Index(text, secret[from:from+piece]); at >= 0 {
				t.Errorf("%s holds the secret %s: %q", where, place, text[max(at-80, 0):min(at+60, len(text))])
				break
			}
		}
	}
}

func (s secrets) absentFromFolder(t *testing.T, dir string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		s.absentFrom(t, path, string(data))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

const privateKey = "-----BEGIN RSA " + "PRIVATE KEY-----\n%s-----END RSA PRIVATE KEY-----"

func keyLines(place string, n int) string {
	return strings.Repeat("{{"+place+"}}{{"+place+"Tail}}\n", n)
}

var secretBase = map[string]string{
	".tribunal/lenses/pay/_family.md":      "The sandbox takes ghp_{{family}}.\n",
	".tribunal/lenses/pay/sign.md":         "Nobody may log ghp_{{lens}}.\n",
	".tribunal/lenses/pay/long.md":         strings.Repeat("so ", 25) + "ghp_{{longLens}}\n",
	"practices/README.md":                  "## Signals\n\nKeys, such as ghp_{{signals}}.\n",
	"practices/keys.md":                    "---\nlens: keys\n---\n# Keys\n\n**Sensor**: a key.\n\n**Look for**\n- _Reject:_ code that holds ghp_{{practice}}.\n",
	".tribunal/lenses/language/_family.md": "Bundled lenses inherit ghp_{{bundledFamily}}.\n",
	"go.mod":                               "module shop\n",
	"AGENTS.md":                            "Deploy with ghp_{{instructions}}.\n",
	"pay/pay.go": "package pay\n\n// Charge was tried with ghp_{{comment}}.\nfunc Charge(n int) int {\n\tapiKey := \"{{removed}}\"\n" +
		"\treturn Send(apiKey, n)\n}\n\nfunc Refund() string { return \"ghp_{{deleted}}\" }\n",
	"pay/send.go": "package pay\n\nconst database = \"postgres://shop:{{address}}@db/shop\"\n\nfunc Send(key string, n int) int {\n" +
		"\theader := \"Authorization: Bearer {{callee}}\"\n\treturn len(header+database+key) + n\n}\n",
	"pay/caller.go":         "package pay\n\nfunc Close() int { return Charge(len(Refund() + \"ghp_{{caller}}\")) }\n",
	"pay/key.go":            "package pay\n\nconst signing = `" + fmt.Sprintf(privateKey, keyLines("key", 6)+keyLines("oldMiddle", 1)+keyLines("key", 6)) + "`\n",
	"web/routes.js":         "export const byToken = {\n  ghp_{{mapKey}}: () => {\n    return 1;\n  },\n};\n",
	"jobs/run.py":           "def run(host, port, retries, timeout, verbose, token=\"ghp_{{heading}}\"):\n" + strings.Repeat("    step()\n", 8) + "    return 1\n",
	"docs/adr/0007-keys.md": "# Rotate ghp_{{record}}\n",
	".env":                  "GREETING={{oldVariable}}\n",
	"old.env":               "REGION={{renamed}}\n",
	"secret.yaml":           "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\nstringData:\n  a: {{manifest}}\n",
}

var secretHead = map[string]string{
	"pay/pay.go": "package pay\n\n// Charge was tried with ghp_{{comment}}. See ADR-0007.\nfunc Charge(n int) int {\n\tapiKey := \"{{added}}\"\n" +
		"\treturn Send(apiKey, -n) // BUG(high): the sign is wrong\n}\n",
	"pay/also.go":   "package pay\n\nfunc Retry() int {\n\tapiKey := \"{{added}}\"\n\treturn Send(apiKey+signing, 1)\n}\n",
	"pay/broken.go": "package pay\n\nfunc Broken() {\n\tapiKey := 1 \"ghp_{{syntax}}\"\n}\n",
	"pay/key.go":    "package pay\n\nconst signing = `" + fmt.Sprintf(privateKey, keyLines("key", 6)+keyLines("newMiddle", 1)+keyLines("key", 6)) + "`\n",
	"web/routes.js": "export const byToken = {\n  ghp_{{mapKey}}: () => {\n    return 2;\n  },\n};\n",
	"jobs/run.py":   "def run(host, port, retries, timeout, verbose, token=\"ghp_{{heading}}\"):\n" + strings.Repeat("    step()\n", 8) + "    return 2\n",
	".env":          "GREETING={{variable}}\n",
	"old.env":       "",
	"notes.txt":     "REGION={{renamed}}\n",
	"secret.yaml":   "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\nstringData:\n  a: {{manifest}}\n  b: *{{brokenManifest}}\n",
}

// callEveryTool reads each file in every way before it answers.
func callEveryTool(paths []string) func(*model.Request) model.Reply {
	var calls []model.Call
	call := func(name string, args map[string]any) { calls = append(calls, model.Call{Name: name, Args: args}) }
	call("list", map[string]any{"changed": true})
	call("search", map[string]any{"pattern": "[A-Za-z0-9]{12}|masked", "regexp": true})
	call("history", map[string]any{"action": "log"})
	call("history", map[string]any{"action": "show"})
	for _, name := range []string{"Send", "Charge", "Refund", "signing", "byToken", "step"} {
		call("find_definition", map[string]any{"name": name})
		call("find_references", map[string]any{"name": name})
	}
	for _, path := range paths {
		call("read", map[string]any{"path": path})
		call("read", map[string]any{"path": path, "side": "base"})
		call("history", map[string]any{"action": "blame", "path": path})
		call("history", map[string]any{"action": "diff", "path": path})
	}
	batches := slices.Collect(slices.Chunk(calls, 8))
	return func(r *model.Request) model.Reply {
		// A conversation's calls are bounded, so each reviewer makes its own share.
		var n int
		if _, err := fmt.Sscanf(r.Model, "reader-%d", &n); err == nil && r.Lens == "general" && len(r.Called) == 0 && n < len(batches) {
			return model.Reply{Calls: batches[n]}
		}
		return model.Default(r)
	}
}

func TestNoSecretLeavesTheSnapshot(t *testing.T) {
	planted := secrets{}
	paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(secretBase)), slices.Collect(maps.Keys(secretHead))))))
	server := model.Start(model.Options{Respond: callEveryTool(paths)})
	t.Cleanup(server.Close)
	d := &desk{t: t, repo: gitrepo.Change(t, planted.plantIn(secretBase), planted.plantIn(secretHead)), state: t.TempDir()}
	d.environ = append(append(environment(t), server.Env()...), "HOME="+t.TempDir(), "TRIBUNAL_STATE="+d.state, "TRIBUNAL_TOKEN="+leakToken)
	d.repo.Git("commit", "-q", "--amend", "-m", planted.plant("Flip the sign\n\nTried with ghp_{{message}}."))

	var panel, results []string
	for n := range (16+4*len(paths))/8 + 1 {
		panel = append(panel, fmt.Sprint("openrouter/reader-", n))
	}
	// One of these stands across any place at which a message is cut.
	for _, before := range []int{0, 40, 60, 80, 100, 120, 140, 160, 180, 3980} {
		results = append(results, fmt.Sprintf(`{"ruleId": "r%d", "message": {"text": "%s ghp_{{linter}} is in the code"}, "locations": [{"physicalLocation":
			{"artifactLocation": {"uri": "pay/also.go"}, "region": {"startLine": 4, "snippet": {"text": "{{added}}"}}}}]}`, before, strings.Repeat("so ", before/3)))
	}
	results = append(results, fmt.Sprintf(`{"message": {"text": %q}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "pay/key.go"}}}]}`,
		planted.plant("Found "+fmt.Sprintf(privateKey, keyLines("quotedKey", 6)))))
	sarif, bundle := filepath.Join(t.TempDir(), "in.sarif"), t.TempDir()
	text := planted.plant(`{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scan"}}, "results": [` + strings.Join(results, ",") + `]}]}`)
	if err := os.WriteFile(sarif, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	prose := filepath.Join(t.TempDir(), "prose.txt")
	if err := os.WriteFile(prose, []byte(planted.plant("It ran with ghp_{{prose}}.")), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := []string{"--models", strings.Join(panel, ","), "--agent-instructions", "--sarif-in", sarif, "--practices", "practices",
		"--title", planted.plant("ghp_{{title}}"), "--description-file", prose, "--checks-file", prose}
	d.review(append(flags, "--judge-command", planted.plant(": 'Authorization: Bearer {{command}}'"))...)
	patch := d.command("--patch", "-", "--review-id", "patch", "--models", panel[0], "--json")
	patch.Stdin = strings.NewReader(d.repo.Git("format-patch", "--stdout", "main") + "\n")
	out, _ := patch.CombinedOutput()
	if planted.absentFrom(t, "a patch's report", string(out)); patch.ProcessState.ExitCode() != 1 {
		t.Errorf("the patch was not blocked: %.300s", out)
	}
	// This run takes its choice of evidence from the store.
	document := d.review(append(flags, "--out", bundle, "--thinking", "low")...)

	used := map[string]bool{}
	for _, r := range server.Requests() {
		planted.absentFrom(t, "a request", string(r.Body))
		for _, tool := range r.Called {
			used[tool] = true
		}
	}
	if len(used) < 6 || len(document.Findings) == 0 {
		t.Fatalf("the review called only %v, and has %d findings", used, len(document.Findings))
	}
	commands := [][]string{{"findings"}, {"lenses"}, {"lenses", "--json"}, {"prompt", "general"}, {"--models", panel[0], "--dry-run", "--json"}, {"ignore", document.Findings[0].ID, "--reason", "known"}}
	for _, format := range []string{"terminal", "markdown", "json", "sarif", "gitlab", "github"} {
		commands = append(commands, []string{"show", "--format", format})
	}
	for _, args := range commands {
		cmd := d.command(args...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() > 1 {
			t.Errorf("%v failed: %s", args, out)
		}
		planted.absentFrom(t, fmt.Sprint(args), string(out))
	}
	for address, answer := range everyAnswer(d, document, paths) {
		planted.absentFrom(t, address, answer)
	}
	for _, dir := range []string{bundle, d.state, filepath.Join(d.repo.Dir, config.IgnoreFile)} {
		planted.absentFromFolder(t, dir)
	}
}

const leakToken = "a-token-for-this-test-alone-0123456789"

// everyAnswer serves the desk's store, and reads all that the API and the pages show of a run.
func everyAnswer(d *desk, document report.Document, paths []string) map[string]string {
	t, serve := d.t, d.command("serve", "--listen", "127.0.0.1:0", "--models", "builtin")
	said, err := serve.StdoutPipe()
	serve.Stderr = serve.Stdout
	if err := cmp.Or(err, serve.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = serve.Process.Signal(os.Interrupt), serve.Wait() }()
	var root string
	for lines := bufio.NewScanner(said); root == "" && lines.Scan(); {
		root = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	answers := map[string]string{}
	get := func(address string, needed bool) []byte {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, root+address, nil)
		request.Header.Set("Authorization", "Bearer "+leakToken)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		if answers[address] = string(body); needed && response.StatusCode != http.StatusOK {
			t.Errorf("%s answered %s: %.200s", address, response.Status, body)
		}
		return body
	}
	run, page := "/api/runs/"+document.RunID, "/reviews/"+document.ReviewID
	for _, address := range []string{run, run + "/record", run + "/rollup", run + "/diff", run + "/hunks", "/api/events", "/api/config", page, page + "/diff", page + "/run"} {
		get(address, true)
	}
	for _, path := range paths {
		query := "?path=" + url.QueryEscape(path)
		get(run+"/file"+query, false)
		get(run+"/file"+query+"&side=base", false)
		get(page+"/file"+query, false)
	}
	for _, f := range document.Findings {
		get("/api/findings/"+f.ID, true)
		get(page+"/finding?id="+f.ID, false)
	}
	var list struct{ Assignments []struct{ ID string } }
	if err := json.Unmarshal(get(run+"/assignments", true), &list); err != nil || len(list.Assignments) == 0 {
		t.Fatalf("no assignments: %v", err)
	}
	for _, a := range list.Assignments {
		get("/api/assignments/"+a.ID, true)
		get("/api/assignments/"+a.ID+"/task", false)
	}
	return answers
}
