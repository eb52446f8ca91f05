package app

// A Selection is one place where copied text can be held.
type Selection int

const (
	// Clipboard is what Paste reads.
	Clipboard Selection = iota
	// Primary is what a middle click reads on Linux.
	Primary
)

// A Board is the system's set of selections. The shell provides it.
type Board interface {
	// Selections lists those that this system has.
	Selections() []Selection
	Read(Selection) (string, error)
	Write(Selection, string) error
	// Withdraw stops offering text that this process still holds in the
	// selection, where the system can tell. It never disturbs another program's.
	Withdraw(Selection)
}
