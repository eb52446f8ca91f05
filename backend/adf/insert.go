package adf

import "errors"

// insertAll prepares its statement once, since that costs more than running it.
func insertAll[Item any](c *conn, insert string, items []Item, columns func(Item) []any) (err error) {
	if len(items) == 0 {
		return nil
	}
	statement, err := c.sql.PrepareContext(c.running, insert)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, statement.Close()) }()
	for _, item := range items {
		if _, err := statement.ExecContext(c.running, columns(item)...); err != nil {
			return err
		}
	}
	return nil
}
