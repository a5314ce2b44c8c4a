package store

import (
	"context"
	"database/sql"
	"time"
)

// patience outlasts a restart or a failover of the database.
const patience = 30 * time.Second

type patientKey struct{}

// Patient makes writes wait for a database that does not answer, so that what a
// model answers in the meantime need not be paid for again.
func Patient(ctx context.Context) context.Context { return context.WithValue(ctx, patientKey{}, true) }

// begin starts a write. Nothing has been done yet, so trying again is always safe.
func (s *Store) begin(ctx context.Context) (*sql.Tx, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		db, err := s.writers.BeginTx(ctx, nil)
		if err == nil || ctx.Value(patientKey{}) == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return db, err
		}
	}
}
