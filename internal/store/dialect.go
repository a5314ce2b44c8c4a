package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// dialect is all that differs between the databases.
type dialect struct {
	name string
	// types spells the column types that migrations leave open.
	types []string
	// bind rewrites a query's ? placeholders.
	bind func(query string) string
	// rowLock ends a SELECT that must hold its row until the transaction ends.
	rowLock string
	// hasSchema counts the tables named schema_version.
	hasSchema string
	// prepare runs before migrations, and migrationLock as their first statement.
	prepare       func(context.Context, *sql.DB) error
	migrationLock string
	// tidy runs after pruning.
	tidy string
}

// FileName is the SQLite database's name in its folder.
const FileName = "tribunal.db"

// busyWait is how long SQLite waits for another process's write.
const busyWait = time.Minute

func (s *Store) connectSQLite(dir string) error {
	if dir == "" {
		return errors.New("no state folder is set: set TRIBUNAL_STATE")
	}
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// SQLite gives its side files the mode of this one. An existing file is not
	// opened here: closing it would drop the locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	source := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(" + strconv.FormatInt(busyWait.Milliseconds(), 10) + ")", "synchronous(normal)", "foreign_keys(on)"},
	}.Encode()}
	connector, err := sqlite.NewConnector(source.String())
	if err != nil {
		return err
	}
	s.readers, s.writers = sql.OpenDB(preparing{connector}), sql.OpenDB(preparing{connector})
	limit(s.readers, 4)
	limit(s.writers, 1)
	s.dialect = &dialect{
		name:          "sqlite",
		types:         []string{"{KEY}", "TEXT", "{SERIAL}", "INTEGER PRIMARY KEY", "{BYTES}", "BLOB"},
		bind:          func(query string) string { return query },
		hasSchema:     `SELECT count(*) FROM sqlite_schema WHERE name = 'schema_version'`,
		prepare:       chooseFileFormat,
		migrationLock: `SELECT 1`,
		tidy:          `PRAGMA incremental_vacuum`,
	}
	return nil
}

// chooseFileFormat sets the write-ahead log, and lets pruning give space back without rewriting the file.
// It retries by itself: SQLite ignores its busy timeout when two processes change the journal mode at once.
func chooseFileFormat(ctx context.Context, db *sql.DB) error {
	for deadline := time.Now().Add(busyWait); ; time.Sleep(2 * time.Millisecond) {
		_, err := db.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`)
		var refusal *sqlite.Error
		if !errors.As(err, &refusal) || refusal.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}

func (s *Store) connectPostgres(address string) error {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's own error may repeat the password.
		return errors.New("TRIBUNAL_DATABASE_URL is not valid: write it as postgres://user:password@host/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	s.readers, s.writers = stdlib.OpenDB(*config), stdlib.OpenDB(*config)
	limit(s.readers, 4)
	limit(s.writers, 4)
	s.dialect = &dialect{
		name:          "postgres",
		types:         []string{"{KEY}", `TEXT COLLATE "C"`, "{SERIAL}", "BIGSERIAL PRIMARY KEY", "{BYTES}", "BYTEA"},
		bind:          numberPlaceholders,
		rowLock:       " FOR NO KEY UPDATE",
		hasSchema:     `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'schema_version'`,
		prepare:       func(context.Context, *sql.DB) error { return nil },
		migrationLock: `SELECT pg_advisory_xact_lock(hashtext('tribunal migrations'))`,
		tidy:          `ANALYZE findings, runs`,
	}
	return nil
}

func limit(db *sql.DB, connections int) {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
}

func numberPlaceholders(query string) string {
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}
