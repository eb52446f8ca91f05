package adf

import (
	"slices"
	"strings"

	"keyward/backend/config"
	"keyward/backend/jsonv"
	"keyward/backend/merge"
)

// Content names a secret by its ciphertext, and so says nothing of its value.
func (r Row) Content() merge.Content {
	switch {
	case r.Purpose == "":
		return merge.Content{}
	case r.Algorithm == "plain":
		return merge.Content{Print: merge.Unprintable}
	default:
		return merge.Content{Print: merge.PrintOf(slices.Concat(r.Salt, r.Value))}
	}
}

// Content leaves out the former names, which follow from the secret's own past.
func (n Note) Content() merge.Content {
	if len(n.Value) == 0 && n.Expires == "" {
		return merge.Content{}
	}
	return merge.Content{Print: merge.PrintOf(slices.Concat([]byte(n.Expires), n.Salt, n.Value))}
}

// SettingContent is that of one of a config's items.
func SettingContent(key string, value *jsonv.Value) (content merge.Content) {
	if value == nil {
		return content
	}
	if key == config.InstructionsItem && value.Kind() == jsonv.String {
		content.Lines = merge.LinesOf([]byte(value.Str()))
	}
	content.Print = merge.PrintOf(value.Canonical())
	return content
}

// Content is absent for the zero entry.
func (m MetaEntry) Content() merge.Content {
	if m.Key == "" {
		return merge.Content{}
	}
	return merge.Content{Print: merge.PrintOf([]byte(m.Value))}
}

// BelongsToCopy marks the meta keys that describe one file, or repeat its config, and so are never compared or merged.
func BelongsToCopy(key string) bool {
	return IsIdentityMeta(key) || strings.HasPrefix(key, "adf_runtime_turn_checkpoint") ||
		slices.Contains([]string{"", "adf_name", "adf_handle", "adf_created_at", "adf_updated_at", "adf_effective_runtime"}, key)
}

// ProtectionContent is absent for a file with none.
func ProtectionContent(protection string) merge.Content {
	if protection == "" || protection == "none" {
		return merge.Content{}
	}
	return merge.Content{Print: merge.PrintOf([]byte(protection))}
}

func fileContent(stored any, found opened) merge.Content {
	content := merge.Content{Print: printOfStored(stored)}
	if found.state == Intact && len(found.appended) == 0 {
		text, _ := record{found.value}.bytes(0)
		content.Lines = merge.LinesOf(text)
	}
	return content
}

// storedContent is for the kinds that are in no Snapshot.
func (r *Reader) storedContent(item Item) (content merge.Content, _ error) {
	query := map[Kind]string{
		FileItem:       `SELECT content FROM adf_files WHERE path = ? COLLATE BINARY LIMIT 1`,
		ProtectionItem: `SELECT protection FROM adf_files WHERE path = ? COLLATE BINARY LIMIT 1`,
		MetaItem:       `SELECT value FROM adf_meta WHERE key = ? COLLATE BINARY LIMIT 1`,
	}[item.Kind]
	visit := func(row record) error {
		switch item.Kind {
		case FileItem:
			found, _ := r.inForce().openAll(filesTable, "content", item.Name, row[0])
			content = fileContent(row[0], found)
		case ProtectionItem:
			content = ProtectionContent(row.loose(0))
		default:
			content = MetaEntry{Key: item.Name, Value: row.loose(0)}.Content()
		}
		return nil
	}
	err := r.conn.unlimited(func() error { return r.conn.each(query, visit, item.Name) })
	return content, err
}

// keyItems are the contents of the secrets and their notes.
func keyItems(rows []Row, notes []Note) map[Item]merge.Content {
	items := map[Item]merge.Content{}
	for _, row := range rows {
		if !strings.HasPrefix(row.Purpose, "crypto:") {
			items[Item{SecretItem, row.Purpose}] = row.Content()
		}
	}
	for _, note := range notes {
		if content := note.Content(); content.Print != merge.Absent {
			items[Item{NoteItem, note.Purpose}] = content
		}
	}
	return items
}

func settingItems(tree *jsonv.Value) map[Item]merge.Content {
	items := map[Item]merge.Content{}
	for key, item := range config.Items(tree) {
		items[Item{SettingItem, key}] = SettingContent(key, item.Value)
	}
	return items
}
