package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Copied counts the rows of one table that Copy moved and checked.
type Copied struct {
	Table string `json:"table"`
	Rows  int    `json:"rows"`
}

// One statement carries at most so many rows, or little more than so many bytes.
const (
	copyRows  = 200
	copyBytes = 4 << 20
)

// Copy moves a SQLite store into an empty PostgreSQL store, all or nothing. It reads
// each table back and compares every value before it commits. The source does not change.
func Copy(ctx context.Context, from, to *Store) (copied []Copied, err error) {
	if from.dialect.name != "sqlite" || to.dialect.name != "postgres" {
		return nil, errors.New("a store can only be copied from SQLite to PostgreSQL")
	}
	err = from.read(ctx, func(source *tx) error {
		// The order of creation puts each table after those that it refers to.
		// Locks and listeners belong to processes on the old store.
		tables, err := values[string](source, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
			AND name NOT IN ('schema_version', 'locks', 'listeners') ORDER BY rowid`)
		if err != nil {
			return err
		}
		return to.write(ctx, func(target *tx) error {
			if err := target.claimEmpty(tables); err != nil {
				return err
			}
			for _, table := range tables {
				rows, err := copyTable(source, target, table)
				if err != nil {
					return fmt.Errorf("copy %s: %w", table, err)
				}
				copied = append(copied, Copied{table, rows})
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return copied, nil
}

// claimEmpty keeps other writers out until the transaction ends.
func (t *tx) claimEmpty(tables []string) error {
	if err := t.exec(`LOCK TABLE ` + strings.Join(tables, ", ") + ` IN EXCLUSIVE MODE`); err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM event_clock WHERE latest = 0`); err != nil {
		return err
	}
	for _, table := range tables {
		held, err := value[bool](t, `SELECT EXISTS (SELECT 1 FROM `+table+`)`)
		if err != nil {
			return err
		}
		if held {
			return fmt.Errorf("%w: the PostgreSQL store is not empty (it has %s); copy into a new database", ErrConflict, table)
		}
	}
	return nil
}

func copyTable(source, target *tx, table string) (int, error) {
	var columns, kinds []string
	var column, kind string
	err := source.each(`SELECT name, type FROM pragma_table_info(?)`, []any{table}, []any{&column, &kind}, func() error {
		columns, kinds = append(columns, column), append(kinds, kind)
		return nil
	})
	if err != nil {
		return 0, err
	}
	list := strings.Join(columns, ", ")
	tuple := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
	var batch []any
	bytes := 0
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		err := target.exec(`INSERT INTO `+table+` (`+list+`) VALUES `+tuple+strings.Repeat(", "+tuple, len(batch)/len(columns)-1), batch...)
		batch, bytes = nil, 0
		return err
	}
	sent, err := source.digest(`SELECT `+list+` FROM `+table, kinds, func(row []any, size int) error {
		if batch, bytes = append(batch, row...), bytes+size; len(batch) < copyRows*len(columns) && bytes < copyBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err == nil && slices.Contains(columns, "seq") {
		err = target.exec(`SELECT setval(pg_get_serial_sequence(?, 'seq'), max(seq)) FROM `+table, table)
	}
	if err != nil {
		return 0, err
	}
	arrived, err := target.digest(`SELECT `+list+` FROM `+table, kinds, func([]any, int) error { return nil })
	if err == nil && arrived != sent {
		err = fmt.Errorf("the %d rows that arrived differ from the %d that were sent, so nothing was kept", arrived.rows, sent.rows)
	}
	return sent.rows, err
}

// digest stands for a set of rows, whatever their order.
type digest struct {
	rows int
	sum  uint64
}

// digest visits each row of a query whose columns have the given SQLite types.
func (t *tx) digest(query string, kinds []string, visit func(row []any, size int) error) (d digest, err error) {
	row, targets := make([]any, len(kinds)), make([]any, len(kinds))
	for i := range row {
		targets[i] = &row[i]
	}
	err = t.each(query, nil, targets, func() error {
		hash, size := sha256.New(), 0
		for i, cell := range row {
			// SQLite has no booleans, and gives an empty blob as nil.
			if n, ok := cell.(int64); ok && kinds[i] == "BOOLEAN" {
				row[i] = n != 0
			}
			text, _ := cell.([]byte)
			if kinds[i] == "BLOB" {
				row[i] = append([]byte{}, text...)
			} else {
				text = fmt.Append(nil, row[i])
			}
			fmt.Fprintf(hash, "%d:%s", len(text), text)
			size += len(text)
		}
		d.rows++
		d.sum += binary.BigEndian.Uint64(hash.Sum(nil))
		return visit(row, size)
	})
	return d, err
}
