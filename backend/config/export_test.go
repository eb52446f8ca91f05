package config

import "strings"

// Row is a setting of the table, for tests.
type Row struct {
	Path          string
	Keys, Choices []string
	Holds, Reach  bool
}

func Rows() (rows []Row) {
	for _, row := range table {
		shape := row.takes &^ needed
		rows = append(rows,
			Row{row.path, strings.Fields(row.keys), strings.Fields(row.choices), shape == object || shape == list, row.reach})
	}
	return rows
}
