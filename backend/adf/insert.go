package adf

import (
	"slices"
	"strings"
)

// insertAll adds several rows with each statement, since preparing one costs more than running it.
func insertAll[Item any](c *conn, insert, tuple string, items []Item, columns func(Item) []any) error {
	// The driver's search for each argument grows with their number.
	const rowsAtOnce = 16
	for some := range slices.Chunk(items, rowsAtOnce) {
		var args []any
		for _, item := range some {
			args = append(args, columns(item)...)
		}
		if err := c.exec(insert+tuple+strings.Repeat(", "+tuple, len(some)-1), args...); err != nil {
			return err
		}
	}
	return nil
}
