package git

import (
	"context"
	"os"
	"path/filepath"
)

// Mirror opens the bare repository in dir, which must exist, and makes it one where it is not.
func Mirror(ctx context.Context, dir string, env []string) (*Repo, error) {
	if _, err := os.Stat(filepath.Join(dir, "objects")); err != nil {
		program, err := lookPath(env)
		if err != nil {
			return nil, err
		}
		if _, err := (&Repo{Root: dir, program: program, env: env}).Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return nil, err
		}
	}
	return Open(ctx, dir, env)
}
