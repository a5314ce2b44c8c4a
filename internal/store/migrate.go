package store

import (
	"context"
	"embed"
	"fmt"
	"strings"
)

// Each migration serves both databases; a dialect fills in the column types.
//
//go:embed migrations
var migrations embed.FS

// The migration of oldestVersion makes the schema from nothing, and each later one alters it.
const oldestVersion, schemaVersion = 2, 2

func (s *Store) migrate(ctx context.Context) error {
	version, err := s.look(ctx).version()
	if err != nil || version == schemaVersion {
		return err
	}
	if err := s.dialect.prepare(ctx, s.writers); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		if err := t.exec(s.dialect.migrationLock); err != nil {
			return err
		}
		// Another process may have come first.
		version, err := t.version()
		if err != nil {
			return err
		}
		for version = max(version+1, oldestVersion); version <= schemaVersion; version++ {
			script, err := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
			if err != nil {
				return err
			}
			if _, err := t.db.ExecContext(ctx, strings.NewReplacer(s.dialect.types...).Replace(string(script))); err != nil {
				return fmt.Errorf("migration %d: %w", version, err)
			}
		}
		return t.exec(`UPDATE schema_version SET version = ?`, schemaVersion)
	})
}

func (t *tx) version() (int, error) {
	tables, err := value[int](t, t.dialect.hasSchema)
	if err != nil || tables == 0 {
		return 0, err
	}
	version, err := value[int](t, `SELECT version FROM schema_version`)
	if version > schemaVersion {
		return 0, fmt.Errorf("%w (schema %d; this one reads up to %d): upgrade tribunal", ErrNewer, version, schemaVersion)
	}
	if err == nil && version < oldestVersion {
		return 0, fmt.Errorf("it is from an unreleased build (schema %d; this one reads %d and later): move it aside, or name another state folder or database", version, oldestVersion)
	}
	return version, err
}
