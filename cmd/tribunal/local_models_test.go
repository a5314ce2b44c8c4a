package main

import (
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/toymodel"
)

// The model is a toy with one token for each byte, so these tests show
// that real servers take our requests, and nothing about review quality.

func TestRealLlamaServer(t *testing.T) {
	server, model := component.Need(t, "llama-server"), toymodel.Write(t)
	// llama CONTEXT starts a server and sets $LLAMACPP_BASE_URL.
	runLocal(t, "llama", func(ts *testscript.TestScript, _ bool, args []string) {
		host, port, _ := net.SplitHostPort(freeAddress(ts))
		flags := []string{"-m", model, "--host", host, "--port", port, "-t", "1", "--jinja", "--chat-template", "chatml", "--seed", "1", "-c", args[0]}
		url := fmt.Sprintf("http://%s:%s", host, port)
		startServer(ts, exec.Command(server, flags...), url+"/health")
		ts.Setenv("LLAMACPP_BASE_URL", url+"/v1")
	})
}

func TestRealOllama(t *testing.T) {
	ollama, model := component.Need(t, "ollama"), toymodel.Write(t)
	// ollama starts a server that has the model as "tiny", and sets $OLLAMA_HOST.
	runLocal(t, "ollama", func(ts *testscript.TestScript, _ bool, _ []string) {
		address := freeAddress(ts)
		ts.Setenv("OLLAMA_HOST", address)
		serve := exec.Command(ollama, "serve")
		serve.Env = []string{"OLLAMA_HOST=" + address, "OLLAMA_NO_CLOUD=1"}
		startServer(ts, serve, "http://"+address)
		file := filepath.Join(ts.Getenv("HOME"), "Modelfile")
		ts.Check(os.WriteFile(file, []byte("FROM "+model+"\nTEMPLATE {{ .System }}{{ .Prompt }}\nPARAMETER num_thread 1\nPARAMETER seed 1\n"), 0o600))
		ts.Check(ts.Exec(ollama, "create", "tiny", "-f", file))
	})
}

// runLocal runs testdata/local/NAME.txtar, with one more command of that name.
func runLocal(t *testing.T, name string, start func(*testscript.TestScript, bool, []string)) {
	environ, commands := environment(t), maps.Clone(scriptCommands)
	commands[name] = start
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "local", name+".txtar")}, Cmds: commands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, environ...), "HOME="+t.TempDir())
			return nil
		},
	})
}

func freeAddress(ts *testscript.TestScript) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// startServer returns once the URL answers, and stops the server with the script.
func startServer(ts *testscript.TestScript, server *exec.Cmd, url string) {
	var log bytes.Buffer
	server.Env = append(server.Env, "HOME="+ts.Getenv("HOME"))
	server.Stdout, server.Stderr, server.SysProcAttr = &log, &log, &syscall.SysProcAttr{Setpgid: true}
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
		lines := strings.Split(log.String(), "\n")
		ts.Logf("%s", strings.Join(lines[max(0, len(lines)-15):], "\n"))
	})
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if response, err := http.Get(url); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	ts.Fatalf("%s did not come up", server.Path)
}
