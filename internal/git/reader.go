package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxObject is the size in bytes past which an object's content is not read.
const MaxObject = 32 << 20

// ErrTooLarge says that a file is larger than MaxObject.
var ErrTooLarge = errors.New("larger than the limit of 32 MB")

// Object is a blob, tree or commit. Err is fs.ErrNotExist or ErrTooLarge where it has no data.
type Object struct {
	ID, Type string
	Data     []byte
	Err      error
}

// Reader reads objects through one git process, which starts at the first read.
// It is safe for concurrent use.
type Reader struct {
	repo *Repo

	mu     sync.Mutex
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

// Reader returns a reader, which the caller must close.
func (r *Repo) Reader() *Reader { return &Reader{repo: r} }

// Read returns the object with the given name: an id, or REVISION:PATH.
func (r *Reader) Read(name string) (object Object, err error) {
	if err := r.Each([]string{name}, func(_ int, o Object) { object = o }); err != nil {
		return object, err
	}
	if object.Err != nil {
		return object, fmt.Errorf("read %s: %w", name, object.Err)
	}
	return object, nil
}

// Each visits the named objects in order. Their data is valid only during the
// visit, except for the last one's.
func (r *Reader) Each(names []string, visit func(i int, o Object)) error {
	if len(names) == 0 {
		return nil
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, "\n\x00") }); i >= 0 {
		return fmt.Errorf("read %q: %w", names[i], fs.ErrNotExist)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.start(); err != nil {
		return fmt.Errorf("run git cat-file: %w", err)
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	in := r.in
	// A failure to write shows as a failure to read.
	asking.Go(func() { _, _ = io.WriteString(in, strings.Join(names, "\n")+"\n") })
	var buffer []byte
	for i := range names {
		object, err := r.next(&buffer)
		if err != nil {
			r.stop()
			return &Error{Command: "cat-file", Stderr: cmp.Or(strings.TrimSpace(r.stderr.String()), err.Error()), ExitCode: 128}
		}
		visit(i, object)
	}
	return nil
}

func (r *Reader) next(buffer *[]byte) (Object, error) {
	header, err := r.out.ReadString('\n')
	if err != nil {
		return Object{}, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 || fields[2] == "missing" || fields[2] == "ambiguous" {
		return Object{Err: fs.ErrNotExist}, nil
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return Object{}, err
	}
	object := Object{ID: fields[0], Type: fields[1]}
	if size > MaxObject {
		object.Err = ErrTooLarge
		_, err = r.out.Discard(size + 1)
		return object, err
	}
	*buffer = slices.Grow((*buffer)[:0], size+1)[:size+1]
	_, err = io.ReadFull(r.out, *buffer)
	object.Data = (*buffer)[:size:size]
	return object, err
}

func (r *Reader) start() error {
	if r.cmd != nil {
		return nil
	}
	cmd := r.repo.command(context.Background(), "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	r.stderr.Reset()
	cmd.Stderr = &r.stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd, r.in, r.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (r *Reader) stop() {
	if r.cmd != nil {
		_ = r.in.Close()
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}

// Close ends the git process.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
}

// Commit is a commit's tree and first parent.
type Commit struct{ ID, Tree, Parent string }

// Commit reads a commit as it is stored, so one at the edge of a shallow clone still names its parent.
func (r *Reader) Commit(id string) (Commit, error) {
	object, err := r.Read(id)
	if errors.Is(err, fs.ErrNotExist) && r.repo.Shallow {
		err = fmt.Errorf("commit %.12s is missing; %s", id, deepen)
	}
	if err != nil {
		return Commit{}, err
	}
	tree, rest, _ := strings.Cut(string(object.Data), "\n")
	commit := Commit{ID: object.ID, Tree: strings.TrimPrefix(tree, "tree ")}
	if rest, ok := strings.CutPrefix(rest, "parent "); ok {
		commit.Parent, _, _ = strings.Cut(rest, "\n")
	}
	return commit, nil
}
