package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// tx runs the statements of one transaction, or one statement outside any.
type tx struct {
	*Store
	ctx context.Context
	db  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	// place is the locked review and its repository; events are stored at commit.
	place  Place
	events []Event
}

// look is for reads that take one statement.
func (s *Store) look(ctx context.Context) *tx { return &tx{Store: s, ctx: ctx, db: s.readers} }

// read runs fn on one consistent view of the store.
func (s *Store) read(ctx context.Context, fn func(*tx) error) error {
	db, err := s.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	defer func() { _ = db.Rollback() }()
	return fn(&tx{Store: s, ctx: ctx, db: db})
}

// write runs fn in a transaction, and commits unless it fails.
func (s *Store) write(ctx context.Context, fn func(*tx) error) error {
	db, err := s.begin(ctx)
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	defer func() { _ = db.Rollback() }()
	t := &tx{Store: s, ctx: ctx, db: db}
	if err := fn(t); err != nil {
		return err
	}
	if err := t.storeEvents(); err != nil {
		return err
	}
	if err := db.Commit(); err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	if len(t.events) > 0 {
		s.wake()
	}
	return nil
}

// writeTo is write with the review that holds the subject locked.
func (s *Store) writeTo(ctx context.Context, kind Kind, id string, fn func(*tx) error) error {
	return s.write(ctx, func(t *tx) (err error) {
		if t.place, err = t.locate(kind, id, t.dialect.rowLock); err != nil {
			return err
		}
		return fn(t)
	})
}

// storable makes strings acceptable to both databases. Documents are already
// so, because JSON escapes what PostgreSQL refuses.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return args
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.affect(query, args...)
	return err
}

// affect runs a statement and counts the rows that it changed.
func (t *tx) affect(query string, args ...any) (int, error) {
	result, err := t.db.ExecContext(t.ctx, t.dialect.bind(query), storable(args)...)
	if err != nil {
		return 0, fmt.Errorf("write to the store: %w", err)
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// each scans every row into the targets, and calls fn after each.
func (t *tx) each(query string, args, targets []any, fn func() error) error {
	rows, err := t.db.QueryContext(t.ctx, t.dialect.bind(query), storable(args)...)
	if err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := fn(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// values reads a query's only column.
func values[T any](t *tx, query string, args ...any) ([]T, error) {
	all := []T{}
	var v T
	err := t.each(query, args, []any{&v}, func() error {
		all = append(all, v)
		return nil
	})
	return all, err
}

func value[T any](t *tx, query string, args ...any) (T, error) {
	return first(values[T](t, query, args...))
}

// ids reads a query's column named id, in the query's order. They come joined in
// one row, because the driver's cost for each of many rows exceeds the query's.
func (t *tx) ids(query string, args ...any) ([]string, error) {
	joined, err := value[string](t, "SELECT coalesce(string_agg(id, '\n'), '') FROM ("+query+") listed", args...)
	if err != nil || joined == "" {
		return nil, err
	}
	return strings.Split(joined, "\n"), nil
}

// documents decodes a query's only column.
func documents[T any](t *tx, query string, args ...any) ([]T, error) {
	texts, err := values[string](t, query, args...)
	if err != nil {
		return nil, err
	}
	return decode[T](texts)
}

// document reads one thing by its id, and names it where it is missing.
func document[T any](t *tx, kind Kind, query, id string) (T, error) {
	doc, err := first(documents[T](t, query, id))
	return doc, named(err, kind, id)
}

func decode[T any](texts []string) ([]T, error) {
	docs := make([]T, len(texts))
	for i, text := range texts {
		if err := decodeInto([]byte(text), &docs[i]); err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func decodeInto[T any](text []byte, doc *T) error {
	if err := json.Unmarshal(text, doc); err != nil {
		return fmt.Errorf("the store holds a damaged %T: %w", *doc, err)
	}
	return nil
}

func first[T any](all []T, err error) (T, error) {
	if err == nil && len(all) > 0 {
		return all[0], nil
	}
	if err == nil {
		err = ErrNotFound
	}
	return *new(T), err
}

func named(err error, kind Kind, id string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%s %q: %w", kind, id, ErrNotFound)
	}
	return err
}

func encode(doc any) (string, error) {
	text, err := json.Marshal(doc)
	return string(text), err
}

// put runs a statement whose last placeholder is for a document.
func (t *tx) put(query string, doc any, args ...any) error {
	text, err := encode(doc)
	if err != nil {
		return err
	}
	return t.exec(query, append(args, text)...)
}

// clauses builds the WHERE part of a query.
type clauses struct {
	sql  []string
	args []any
}

func where(sql string, args ...any) clauses { return clauses{[]string{sql}, args} }

// inRun chooses a run's rows, or those of them that have the ids. As an expression,
// run_id cannot draw the planner into scanning the whole run for a few ids.
func inRun(runID string, ids []string) clauses {
	if len(ids) == 0 {
		return where("run_id = ?", runID)
	}
	c := where("run_id || '' = ?", runID)
	among(&c, "id IN %s", ids)
	return c
}

func (c *clauses) add(sql string, args ...any) {
	c.sql, c.args = append(c.sql, sql), append(c.args, args...)
}

// equal compares a column with a value, unless the value is empty.
func (c *clauses) equal(column, value string) {
	if value != "" {
		c.add(column+" = ?", value)
	}
}

// among adds a clause whose %s stands for the list, unless the list is empty.
func among[T ~string](c *clauses, sql string, list []T) {
	if len(list) == 0 {
		return
	}
	args := make([]any, len(list))
	for i, v := range list {
		args[i] = string(v)
	}
	c.add(fmt.Sprintf(sql, "(?"+strings.Repeat(", ?", len(list)-1)+")"), args...)
}

func (c *clauses) where() string {
	if len(c.sql) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.sql, " AND ")
}

// page is the LIMIT part of a query. A limit of zero takes all rows.
func page(limit, offset int) string {
	if limit <= 0 {
		limit = 1<<31 - 1
	}
	return fmt.Sprintf(" LIMIT %d OFFSET %d", limit, max(offset, 0))
}
