package component

import (
	"bytes"
	"flag"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// OnLoopbackOnly runs the test again in a new network namespace, and returns true only there.
func OnLoopbackOnly(t *testing.T) bool {
	const inside = "TRIBUNAL_TEST_NAMESPACE"
	if os.Getenv(inside) == "" {
		pattern := "^" + t.Name() + "$"
		if _, sub, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
			pattern += "/" + sub
		}
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+pattern)
		cmd.Env = []string{inside + "=1", "PATH=" + os.Getenv("PATH"), Variable + "=" + os.Getenv(Variable)}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		if os.Getuid() != 0 {
			cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
			cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
			cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
		}
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(out, []byte("--- SKIP")) {
			t.Skip("a CLI is not installed; .ci/run installs them")
		}
		return false
	}

	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		t.Fatal(err)
	}
	links, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&net.FlagUp != 0 && l.Name != "lo" }) {
		t.Fatalf("the namespace has more than loopback: %v, %v", links, err)
	}
	return true
}
