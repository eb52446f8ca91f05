package writes

// exempt are the functions with a site that no kill can test here, each with the reason.
var exempt = map[string]string{
	"backend/confine seatbelt.start":        "only on macOS, and only scratch files",
	"backend/confine seatbelt.close":        "only on macOS, and only scratch files",
	"backend/internal/durable linkOrRename": "only where a system or a drive has no files without a name",
	"backend/workspace place.replace":       "it removes its temporary file only after an error",
	"backend/workspace replaceWithLink":     "it removes its temporary link only after an error",
	"cmd/keyward openTerminal":              "it opens /dev/tty",
}
