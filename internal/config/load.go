package config

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"
)

// RepositoryFile is the repository's config file, from its root.
const RepositoryFile = ".tribunal/config.yaml"

// JudgeCommandName is the name in Settings.Commands of the judge_command.
const JudgeCommandName = "judge-command"

// Layer is a place where a setting can come from. A higher one beats a lower one.
type Layer int

// The layers.
const (
	Default Layer = iota
	User
	Repository
	Environment
	Flag
)

// Origin says where a setting was made.
type Origin struct {
	Layer Layer
	// Source is a file, a variable or a flag. Line is set for a file.
	Source string
	Line   int
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.Source
	}
	return fmt.Sprintf("%s, line %d", o.Source, o.Line)
}

// Error is a fault in a setting.
type Error struct {
	Origin
	// Key is the offending key, with dots between levels; it is empty for a fault of syntax.
	Key string
	Err error
}

func (e *Error) Error() string {
	if e.Key == "" || e.Layer >= Environment {
		return fmt.Sprintf("%s: %v", e.Origin, e.Err)
	}
	return fmt.Sprintf("%s: %s: %v", e.Origin, e.Key, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Flags holds, by key, each value that the command line gave.
type Flags map[string][]string

// Sources are the places that Load reads.
type Sources struct {
	Flags  Flags
	Getenv func(string) string
	// Repository is the root of the tree that holds the policy, or nil.
	Repository fs.FS
	// Revision names that tree in errors, where it is not the worktree.
	Revision string
}

// Defaults returns the settings that hold where nobody sets anything.
func Defaults() *Settings {
	s := &Settings{Origins: map[string]Origin{}}
	for _, k := range Keys() {
		if k.Default != "" {
			// A test checks that each default parses.
			_ = k.set(k.in(reflect.ValueOf(s).Elem()), []string{k.Default})
		}
	}
	return s
}

// Load returns the settings in effect. A fault in one of them is an *Error.
//
// Commands from command and judge_command arrive in Settings.Commands, and in
// Models and Judge unless a layer as high names those.
func Load(from Sources) (*Settings, error) {
	s := Defaults()
	if dir := UserDir(from.Getenv); dir != "" {
		file := file{origin: Origin{Layer: User, Source: UserFile(from.Getenv)}, dir: dir, home: from.Getenv("HOME")}
		if err := file.load(s, os.DirFS(dir), "config.yaml"); err != nil {
			return nil, err
		}
	}
	ceiling := s.Budget
	if from.Repository != nil {
		file := file{origin: Origin{Layer: Repository, Source: RepositoryFile}}
		if from.Revision != "" {
			file.origin.Source = from.Revision + ":" + RepositoryFile
		}
		if err := file.load(s, from.Repository, RepositoryFile); err != nil {
			return nil, err
		}
	}
	if err := s.override(from); err != nil {
		return nil, err
	}
	if s.FromRepository("budget") && s.Budget > ceiling {
		s.Notices = append(s.Notices, fmt.Sprintf("the repository's budget of $%g is held to yours, $%g; --budget raises it", s.Budget, ceiling))
		s.Budget = ceiling
	}
	if err := s.addCommands(); err != nil {
		return nil, err
	}
	return s, s.check()
}

func (s *Settings) override(from Sources) error {
	keys := Keys()
	for name := range from.Flags {
		if !slices.ContainsFunc(keys, func(k Key) bool { return k.Name == name && !k.FileOnly }) {
			return &Error{Origin{Layer: Flag, Source: name}, name, errors.New("there is no such setting")}
		}
	}
	for _, k := range keys {
		texts, origin := from.Flags[k.Name], Origin{Layer: Flag, Source: "--" + k.Flag()}
		if text := from.Getenv(k.Variable()); len(texts) == 0 && text != "" {
			texts, origin = []string{text}, Origin{Layer: Environment, Source: k.Variable()}
		}
		if k.FileOnly || len(texts) == 0 {
			continue
		}
		if err := k.set(k.in(reflect.ValueOf(s).Elem()), texts); err != nil {
			return &Error{origin, k.Name, err}
		}
		s.Origins[k.Name] = origin
	}
	return nil
}

// FromRepository reports whether the key's value is the repository's. Paths
// in such a value are relative to the root of the tree that holds the policy.
func (s *Settings) FromRepository(key string) bool { return s.Origins[key].Layer == Repository }

// Fault blames whoever set the key.
func (s *Settings) Fault(key string, err error) error { return &Error{s.Origins[key], key, err} }

// TokensPerDollar turns the budget into a cap on tokens whose price is unknown.
const TokensPerDollar = 1e6

// TokenBudget is the cap on tokens whose price is unknown.
func (s *Settings) TokenBudget() int {
	if s.BudgetTokens > 0 {
		return s.BudgetTokens
	}
	return int(math.Round(s.Budget * TokensPerDollar))
}

func (s *Settings) addCommands() error {
	if s.Commands == nil {
		s.Commands = map[string]Command{}
	}
	var names []string
	for _, given := range s.Command {
		name, line, _ := strings.Cut(given, "=")
		name = strings.TrimSpace(name)
		if strings.TrimSpace(line) == "" {
			return s.Fault("command", errors.New("write it as NAME=CMD"))
		}
		if err := checkName(name); err != nil {
			return s.Fault("command", err)
		}
		if slices.Contains(names, name) {
			return s.Fault("command", fmt.Errorf("two commands are named %q", name))
		}
		command := s.Commands[name]
		command.Run = line
		s.Commands[name], names = command, append(names, name)
	}
	if s.Origins["command"].Layer > s.Origins["models"].Layer {
		s.Models, s.Origins["models"] = names, s.Origins["command"]
	}
	switch command, model := s.Origins["judge_command"], s.Origins["judge"]; {
	case command.Layer > model.Layer:
		s.Commands[JudgeCommandName] = Command{Run: s.JudgeCommand}
		s.Judge, s.Origins["judge"] = JudgeCommandName, command
	case command.Layer == model.Layer && s.JudgeCommand != "":
		return s.Fault("judge_command", errors.New("a judge is named too; choose one of them"))
	}
	return nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
