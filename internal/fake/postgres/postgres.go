// Package postgres runs a real PostgreSQL server on loopback for one test.
package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tribunal-review/tribunal/internal/fake/component"
)

// nobody is who the server runs as where the test is root, which PostgreSQL refuses.
const nobody = 65534

// Server is stopped and removed when its test ends.
type Server struct {
	t        testing.TB
	bin, dir string
	port     int
	password string
	process  *exec.Cmd
}

// Start makes a new cluster and starts it, or skips the test without PostgreSQL.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, password: rand.Text()}
	program, err := filepath.EvalSymlinks(component.Need(t, "postgres"))
	s.check(err)
	s.bin = filepath.Dir(program)
	// The test's own temporary folder is closed to other users.
	s.dir, err = os.MkdirTemp("", "tribunal-postgres-")
	s.check(err)
	t.Cleanup(func() {
		s.Stop()
		s.check(os.RemoveAll(s.dir))
	})
	s.check(os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o644))
	if os.Geteuid() == 0 {
		s.check(os.Chown(s.dir, nobody, nobody))
	}
	initdb := s.command("initdb", "--pgdata=data", "--username=tribunal", "--pwfile=password", "--auth=password",
		"--encoding=UTF8", "--no-locale", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.check(listener.Close())
	s.Restart()
	return s
}

// Database creates an empty database and returns its URL.
func (s *Server) Database() string {
	name := "test_" + strings.ToLower(rand.Text())
	s.check(s.exec("CREATE DATABASE " + name))
	return s.url(name)
}

// Restart stops the server if it runs, and starts it on the same port and data.
func (s *Server) Restart() {
	s.Stop()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.check(err)
	defer log.Close()
	process := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "",
		"-c", "fsync=off", "-c", "max_connections=300")
	process.Stderr = log
	s.check(process.Start())
	s.process = process
	for deadline := time.Now().Add(time.Minute); s.exec("SELECT 1") != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			s.t.Fatalf("PostgreSQL did not start:\n%s", output)
		}
	}
}

// Stop ends the server as a crash would: connections break, and the next start recovers.
func (s *Server) Stop() {
	if s.process != nil {
		s.check(s.process.Process.Signal(syscall.SIGQUIT))
		_ = s.process.Wait()
		s.process = nil
	}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://tribunal:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
