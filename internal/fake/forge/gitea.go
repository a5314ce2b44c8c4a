package forge

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/forge"
)

// nobody is who Gitea runs as where the test is root, which it refuses.
const nobody = 65534

const giteaConfig = `WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
DISABLE_GIT_HOOKS = true
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

// Gitea is the real server, on loopback with SQLite. It has the fakes' accounts and repository.
type Gitea struct {
	URL string

	t        testing.TB
	password string
	tokens   map[string]string
	// branches gives each pull request's head a branch of its own.
	branches map[string]int
}

// StartGitea starts one that is removed when the test ends, or skips the test without Gitea.
func StartGitea(t testing.TB) *Gitea {
	t.Helper()
	g := &Gitea{t: t, password: rand.Text(), tokens: map[string]string{}, branches: map[string]int{}}
	program, err := filepath.EvalSymlinks(component.Need(t, "gitea"))
	g.check(err)
	// The test's own temporary folder is closed to other users.
	dir, err := os.MkdirTemp("", "tribunal-gitea-")
	g.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.check(err)
	port := listener.Addr().(*net.TCPAddr).Port
	g.check(listener.Close())
	g.URL = fmt.Sprintf("http://127.0.0.1:%d", port)
	config := filepath.Join(dir, "app.ini")
	g.check(os.WriteFile(config, fmt.Appendf(nil, giteaConfig, dir, port), 0o600))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "--config", config)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "USER=gitea", "PATH=" + filepath.Dir(gitProgram()) + ":/usr/bin:/bin"}
		if os.Geteuid() == 0 {
			g.check(os.Chown(dir, nobody, nobody))
			g.check(os.Chown(config, nobody, nobody))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	owner, name, _ := strings.Cut(Repository, "/")
	for _, args := range [][]string{{"migrate"}, {"admin", "user", "create", "--admin", "--username", owner, "--password", g.password, "--email", "owner@example.com"}} {
		if out, err := command(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
		}
	}
	web := command("web")
	g.check(web.Start())
	t.Cleanup(func() {
		_ = web.Process.Kill()
		_ = web.Wait()
	})
	g.await("Gitea to start", func() bool { return g.try(owner, "GET", "/version", nil, nil) == nil })

	g.api(owner, "POST", "/user/repos", object{"name": name, "private": true, "default_branch": "main"}, nil)
	for account, permission := range map[string]string{Bot: "admin", Writer: "write", Reader: "read"} {
		g.api(owner, "POST", "/admin/users", object{"username": account, "email": account + "@example.com", "password": g.password, "must_change_password": false}, nil)
		g.api(owner, "PUT", "/repos/"+Repository+"/collaborators/"+account, object{"permission": permission}, nil)
		g.tokens[account] = g.token(account, "write")
	}
	g.tokens[ReadOnly] = g.token(Bot, "read")
	return g
}

func (g *Gitea) token(account, level string) string {
	var token struct{ SHA1 string }
	g.api(account, "POST", "/users/"+account+"/tokens", object{"name": level, "scopes": []string{level + ":repository", level + ":issue", "read:user"}}, &token)
	return token.SHA1
}

// Hook has the repository deliver its events on pull requests and comments.
func (g *Gitea) Hook(url, secret string) {
	g.api(Bot, "POST", "/repos/"+Repository+"/hooks", object{
		"type": "gitea", "active": true, "events": []string{"pull_request", "issue_comment"},
		"config": object{"url": url, "content_type": "json", "secret": secret},
	}, nil)
}

// Host is the forge with an account's token.
func (g *Gitea) Host(account string) forge.Host {
	return forge.NewHost(forge.Gitea, g.URL, forge.StaticToken(g.tokens[account]))
}

// Open pushes two branches of the repository in dir, opens a pull request between them and returns its page.
func (g *Gitea) Open(dir, base, head string) string {
	n := len(g.branches) + 1
	g.branches[dir] = n
	g.Push(dir)
	var pull struct {
		URL string `json:"html_url"`
	}
	g.await("the branches", func() bool {
		return g.try(Writer, "POST", "/repos/"+Repository+"/pulls", object{
			"title": "Change the shop", "body": "It is meant to help.", "base": fmt.Sprint(n, "/", base), "head": fmt.Sprint(n, "/", head),
		}, &pull) == nil
	})
	return pull.URL
}

// Push sends the branches of a repository that Open has seen.
func (g *Gitea) Push(dir string) {
	remote := strings.Replace(g.URL, "://", "://"+Writer+":"+g.password+"@", 1) + "/" + Repository + ".git"
	push := exec.Command(gitProgram(), "push", "--quiet", "--force", remote, fmt.Sprintf("refs/heads/*:refs/heads/%d/*", g.branches[dir]))
	push.Dir, push.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	if out, err := push.CombinedOutput(); err != nil {
		g.t.Fatalf("push to Gitea: %v\n%s", err, out)
	}
}

// Say adds an account's comment to a pull request: on the line of an inline comment, or with thread 0 to the conversation.
func (g *Gitea) Say(number int, account string, thread int64, body string) {
	if thread == 0 {
		g.api(account, "POST", fmt.Sprintf("/repos/%s/issues/%d/comments", Repository, number), object{"body": body}, nil)
		return
	}
	reviews := fmt.Sprintf("/repos/%s/pulls/%d/reviews", Repository, number)
	var submitted []struct{ ID int64 }
	g.api(account, "GET", reviews, nil, &submitted)
	for _, review := range submitted {
		var comments []struct {
			ID, Position int64
			Path         string
		}
		g.api(account, "GET", fmt.Sprint(reviews, "/", review.ID, "/comments"), nil, &comments)
		for _, c := range comments {
			if c.ID == thread {
				g.api(account, "POST", reviews, object{"event": "COMMENT", "comments": []object{{"path": c.Path, "new_position": c.Position, "body": body}}}, nil)
			}
		}
	}
}

func (g *Gitea) api(account, method, path string, input, output any) {
	g.t.Helper()
	g.check(g.try(account, method, path, input, output))
}

func (g *Gitea) try(account, method, path string, input, output any) error {
	text, err := json.Marshal(input)
	g.check(err)
	request, err := http.NewRequest(method, g.URL+"/api/v1"+path, bytes.NewReader(text))
	g.check(err)
	request.SetBasicAuth(account, g.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(response.Body); err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	if err == nil && output != nil {
		err = json.Unmarshal(text, output)
	}
	return err
}

func (g *Gitea) await(what string, ready func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (g *Gitea) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}
