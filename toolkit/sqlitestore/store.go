// Package sqlitestore keeps a toolkit's calls and grants in a SQLite file, which any number of processes
// on one machine can share.
package sqlitestore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// formatVersion is the database's user_version.
const formatVersion = 1

// A record is JSON, apart from the three large parts that come last. The other columns repeat what is searched.
const tables = `
CREATE TABLE calls (
	id TEXT PRIMARY KEY, revision INTEGER NOT NULL, state TEXT NOT NULL, key TEXT UNIQUE,
	expires INTEGER NOT NULL, size INTEGER NOT NULL, record BLOB NOT NULL, logged BLOB, arguments BLOB, value BLOB
);
CREATE INDEX calls_by_state ON calls (state);
CREATE TABLE grants (
	agent TEXT NOT NULL, subject TEXT NOT NULL, tool TEXT NOT NULL, granted INTEGER NOT NULL, PRIMARY KEY (agent, subject, tool)
) WITHOUT ROWID;`

// Store is a toolkit.Store.
type Store struct {
	// Changes made through durable wait for the disk. Those through quick survive a crash of the process.
	quick, durable *sql.DB
	// writing spares this process's writers SQLite's own waiting, which sleeps.
	writing sync.Mutex
}

var _ toolkit.Store = (*Store)(nil)

// Open opens a database, and creates it if need be. Whoever can write it can approve calls.
func Open(path string) (_ *Store, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	// Switching to a write-ahead log does not wait for other processes as other statements do.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	// Only if it is new: closing any descriptor of a file drops this process's SQLite locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	connect := func(synchronous string, connections int) *sql.DB {
		pragmas := url.Values{"_pragma": {"busy_timeout(30000)", "secure_delete(FAST)", "journal_size_limit(16777216)", "synchronous(" + synchronous + ")"}}
		db, _ := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: pragmas.Encode()}).String()) // fails only for an unknown driver
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		return db
	}
	s := &Store{quick: connect("NORMAL", 4), durable: connect("FULL", 1)}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

func (s *Store) prepare() error {
	var version int
	err := s.quick.QueryRow("PRAGMA user_version").Scan(&version)
	switch {
	case err != nil || version == formatVersion:
		return err
	case version != 0:
		return errors.New("it was written by a newer belljar")
	}
	_, err = s.durable.Exec(fmt.Sprintf("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT", tables, formatVersion))
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.quick.Close(), s.durable.Close()) }

// write reports whether a statement changed anything.
func (s *Store) write(ctx context.Context, durable bool, statement string, values ...any) (bool, error) {
	db := s.quick
	if durable {
		db = s.durable
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	// A write that was interrupted could have happened or not, and nobody would know which.
	result, err := db.ExecContext(context.WithoutCancel(ctx), statement, values...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func (s *Store) put(ctx context.Context, statement string, r toolkit.Record) (bool, error) {
	logged, arguments, value := []byte(r.Logged), []byte(r.Arguments), []byte(r.Value)
	r.Logged, r.Arguments, r.Value = nil, nil, nil
	text, err := tree.Marshal(r)
	if err != nil {
		return false, err
	}
	key := sql.NullString{String: r.Key, Valid: r.Key != ""}
	return s.write(ctx, r.Durable, statement, r.ID, r.Revision, string(r.State), key, r.Expires.UnixMilli(),
		len(text)+len(logged)+len(arguments)+len(value), []byte(text), logged, arguments, value)
}

// Create is as in toolkit.Store.
func (s *Store) Create(ctx context.Context, r toolkit.Record) (bool, error) {
	return s.put(ctx, "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING", r)
}

// Swap is as in toolkit.Store.
func (s *Store) Swap(ctx context.Context, r toolkit.Record) (bool, error) {
	return s.put(ctx, "UPDATE calls SET revision = ?2, state = ?3, key = ?4, expires = ?5, size = ?6, record = ?7, logged = ?8, arguments = ?9, value = ?10 "+
		"WHERE id = ?1 AND revision = ?2 - 1", r)
}

// Get is as in toolkit.Store.
func (s *Store) Get(ctx context.Context, id string) (toolkit.Record, error) {
	r, err := scan(s.quick.QueryRowContext(context.WithoutCancel(ctx), "SELECT record, logged, arguments, value FROM calls WHERE id = ?", id).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		err = toolkit.ErrUnknown
	}
	return r, err
}

func scan(row func(...any) error) (r toolkit.Record, err error) {
	var text []byte
	var parts [3][]byte
	if err = row(&text, &parts[0], &parts[1], &parts[2]); err == nil {
		err = json.Unmarshal(text, &r)
	}
	for i, to := range []*json.RawMessage{&r.Logged, &r.Arguments, &r.Value} {
		if len(parts[i]) > 0 {
			*to = parts[i]
		}
	}
	return r, err
}

func (s *Store) each(ctx context.Context, query string, values []any, row func(*sql.Rows) error) error {
	rows, err := s.quick.QueryContext(context.WithoutCancel(ctx), query, values...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// List is as in toolkit.Store.
func (s *Store) List(ctx context.Context, q toolkit.Query) (records []toolkit.Record, _ error) {
	query, values := "SELECT record, logged, arguments, NULL FROM calls WHERE true", []any{}
	if q.Brief {
		query = "SELECT record, NULL, NULL, NULL FROM calls WHERE true"
	}
	if len(q.States) > 0 {
		query += " AND state IN (?" + strings.Repeat(", ?", len(q.States)-1) + ")"
	}
	for _, state := range q.States {
		values = append(values, string(state))
	}
	if q.Key != "" {
		query, values = query+" AND key = ?", append(values, q.Key)
	}
	if query += " ORDER BY rowid DESC"; q.Limit > 0 {
		query, values = query+" LIMIT ?", append(values, q.Limit)
	}
	err := s.each(ctx, query, values, func(rows *sql.Rows) error {
		r, err := scan(rows.Scan)
		records = append(records, r)
		return err
	})
	return records, err
}

// Trim is as in toolkit.Store.
func (s *Store) Trim(ctx context.Context, now time.Time, room int64) error {
	if _, err := s.write(ctx, false, "DELETE FROM calls WHERE state = 'done' AND expires < ?", now.UnixMilli()); err != nil {
		return err
	}
	var edge sql.NullInt64
	err := s.quick.QueryRowContext(ctx, "SELECT max(place) FROM (SELECT rowid AS place, sum(size) OVER (ORDER BY rowid DESC) AS newer FROM calls) WHERE newer > ?", room).Scan(&edge)
	for _, statement := range []string{"DELETE FROM calls WHERE key IS NULL", "UPDATE calls SET size = size - length(value), value = NULL WHERE value IS NOT NULL"} {
		if err == nil && edge.Valid {
			_, err = s.write(ctx, false, statement+" AND state = 'done' AND rowid <= ?", edge)
		}
	}
	return err
}

// Grants is as in toolkit.Store.
func (s *Store) Grants(ctx context.Context, agent, subject string) (map[string]bool, error) {
	grants := map[string]bool{}
	return grants, s.each(ctx, "SELECT tool, granted FROM grants WHERE agent = ? AND subject = ?", []any{agent, subject}, func(rows *sql.Rows) error {
		var tool string
		var granted bool
		err := rows.Scan(&tool, &granted)
		grants[tool] = granted
		return err
	})
}

// SetGrant is as in toolkit.Store.
func (s *Store) SetGrant(ctx context.Context, agent, subject, tool string, granted bool) error {
	_, err := s.write(ctx, true, "INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?)", agent, subject, tool, granted)
	return err
}
