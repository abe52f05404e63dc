package sqlstore

import "context"

// DataKey implements store.Keyring.
func (s *Store) DataKey(ctx context.Context, candidate []byte) (wrapped []byte, err error) {
	err = s.driver.Write(ctx, Query{
		SQL: `INSERT INTO data_key (id, wrapped) VALUES (1, $1)
			ON CONFLICT (id) DO UPDATE SET wrapped = data_key.wrapped RETURNING wrapped`,
		Args: []any{candidate},
		Row:  func(scan Scan) error { return scan(&wrapped) },
	})
	return wrapped, err
}

// RewrapDataKey implements store.Keyring.
func (s *Store) RewrapDataKey(ctx context.Context, wrapped []byte) error {
	return s.driver.Write(ctx, Query{SQL: `UPDATE data_key SET wrapped = $1 WHERE id = 1`, Args: []any{wrapped}})
}
