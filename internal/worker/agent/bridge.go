package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// BridgeCommand is the hidden command under which tribunal runs Bridge.
const BridgeCommand = "bridge"

// Bridge is the stdio MCP server that an agent CLI starts. It only carries bytes
// to and from the socket named in args, where the job's own process answers.
func Bridge(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) != 1 {
		return errors.New("bridge takes the path of one socket; tribunal starts it for agent CLIs, and `tribunal mcp` is the server for your own agent")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", args[0])
	if err != nil {
		return fmt.Errorf("cannot reach the review that started this bridge: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	go func() {
		_, _ = io.Copy(conn, stdin)
		_ = conn.(*net.UnixConn).CloseWrite()
	}()
	if _, err = io.Copy(stdout, conn); ctx.Err() == nil {
		return err
	}
	return nil
}

// listen serves MCP to every bridge that connects to the socket. When stop
// returns, no tool call is under way and none can start.
func listen(ctx context.Context, socket string, server *mcp.Server) (stop func(), err error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("cannot open the socket for the tools: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			wg.Go(func() {
				defer conn.Close()
				_ = server.Run(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}) // A broken bridge shows as no answer.
			})
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		wg.Wait()
	}, nil
}
