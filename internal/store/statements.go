package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// keptStatements bounds the compiled statements of one connection.
const keptStatements = 200

// preparing opens SQLite connections that compile each statement once, as PostgreSQL's
// driver does by itself. Compiling costs as much as running most of ours.
type preparing struct{ driver.Connector }

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (p preparing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparedConn{conn.(sqliteConn), map[string]statement{}}, nil
}

type preparedConn struct {
	sqliteConn
	// idle holds, by its text, each statement that is not running.
	idle map[string]statement
}

func (c *preparedConn) take(ctx context.Context, query string) (statement, error) {
	if s := c.idle[query]; s != nil {
		delete(c.idle, query)
		return s, nil
	}
	s, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.(statement), nil
}

// give takes a statement back, unless it failed and may be in any state. It returns that failure.
func (c *preparedConn) give(query string, s statement, failure error) error {
	if failure != nil || c.idle[query] != nil {
		_ = s.Close()
		return failure
	}
	if len(c.idle) >= keptStatements {
		failure = c.closeIdle()
	}
	c.idle[query] = s
	return failure
}

func (c *preparedConn) closeIdle() (err error) {
	for _, s := range c.idle {
		err = errors.Join(err, s.Close())
	}
	clear(c.idle)
	return err
}

func (c *preparedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := s.ExecContext(ctx, args)
	return result, c.give(query, s, err)
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.QueryContext(ctx, args)
	if err != nil {
		return nil, c.give(query, s, err)
	}
	return preparedRows{rows, func(err error) error { return c.give(query, s, err) }}, nil
}

func (c *preparedConn) Close() error { return errors.Join(c.closeIdle(), c.sqliteConn.Close()) }

type preparedRows struct {
	driver.Rows
	done func(error) error
}

func (r preparedRows) Close() error { return r.done(r.Rows.Close()) }
