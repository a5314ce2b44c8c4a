package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/answer"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// The files of a command's folder, besides its answer.
const (
	promptFile   = "prompt.md"
	schemaFile   = "schema.json"
	reportFile   = "report.md"
	sentinelFile = "done.json"
)

// folder is $TRIBUNAL_DIR: where one attempt finds its task and leaves its answer.
type folder struct {
	dir string
	job *worker.Job
}

func (f folder) answerFile() string {
	if f.job.Assignment.Kind == review.Verify {
		return "rulings.json"
	}
	return "findings.json"
}

// preface tells an agent behind the command how to answer, since it has no submit tool.
func (f folder) preface() string {
	return fmt.Sprintf("Your working directory is a read-only copy of the code after the change. You have no %[1]s tool. "+
		"In its place, write its arguments as JSON to %[2]s; %[3]s describes them. You may write notes in Markdown to %[4]s. "+
		`Last of all, write {"run_id": %[5]q} to %[6]s.`,
		f.job.Answer, f.path(f.answerFile()), f.path(schemaFile), f.path(reportFile), f.job.Assignment.RunID, f.path(sentinelFile))
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) prepare(prompt string) error {
	i := slices.IndexFunc(f.job.Submit, func(t worker.Tool) bool { return t.Name == f.job.Answer })
	if i < 0 {
		return fmt.Errorf("the job describes no tool %s", f.job.Answer)
	}
	return errors.Join(
		os.WriteFile(f.path(promptFile), []byte(prompt), 0o600),
		os.WriteFile(f.path(schemaFile), f.job.Submit[i].Schema, 0o600),
	)
}

// leavings are the files that a command left.
type leavings struct {
	answer, report []byte
	missing        []string
	// failure is what the sentinel says went wrong.
	failure string
	// invalid says why the files cannot be taken as this run's answer.
	invalid error
}

func (f folder) collect() leavings {
	var l leavings
	required := func(name string) []byte {
		text, err := f.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			l.missing = append(l.missing, name)
		} else {
			l.invalid = cmp.Or(l.invalid, err, f.checkRun(name, text))
		}
		return text
	}
	l.answer = required(f.answerFile())
	l.report, _ = f.read(reportFile) // The report is optional and decides nothing.
	if sentinel := bytes.TrimSpace(required(sentinelFile)); len(sentinel) > 0 {
		if !json.Valid(sentinel) {
			l.invalid = cmp.Or(l.invalid, fmt.Errorf("%s is not JSON: write {} to it", sentinelFile))
		}
		l.failure = failure(sentinel)
	}
	return l
}

// read takes only plain files: a named pipe would block for ever.
func (f folder) read(name string) ([]byte, error) {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	return textfile.ReadUpTo(f.path(name), answer.MaxBytes)
}

// checkRun refuses a file that carries another run's id. Carrying none is fine.
func (f folder) checkRun(name string, text []byte) error {
	var carried struct {
		Snake any `json:"run_id"`
		Camel any `json:"runId"`
	}
	// Decoding stops at the object's end, so a code fence around it hides no id. Accept judges the rest.
	_ = json.NewDecoder(bytes.NewReader(text[max(bytes.IndexByte(text, '{'), 0):])).Decode(&carried)
	if id := cmp.Or(carried.Snake, carried.Camel); id != nil && id != "" && id != f.job.Assignment.RunID {
		return fmt.Errorf("%s carries the id of another run (%v): use $TRIBUNAL_RUN_ID", name, id)
	}
	return nil
}

// failure is the error that a sentinel reports, or "".
func failure(sentinel []byte) string {
	done := struct {
		Status, Error string
		OK, Success   bool
	}{OK: true, Success: true}
	_ = json.Unmarshal(sentinel, &done) // A sentinel of another shape reports nothing.
	switch status := strings.ToLower(done.Status); {
	case status == "failed" || status == "failure" || status == "error":
		return cmp.Or(done.Error, "its status is "+status)
	case !done.OK || !done.Success:
		return cmp.Or(done.Error, "it denies success")
	}
	return done.Error
}
