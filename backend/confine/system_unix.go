//go:build unix

package confine

import (
	"io/fs"
	"syscall"
)

// onlyFolder keeps an open from following a link, or waiting on a pipe, that has taken a folder's place.
const onlyFolder = syscall.O_DIRECTORY | syscall.O_NOFOLLOW

// asItIs does the same for a file.
const asItIs = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

const stopSignal, continueSignal = syscall.SIGSTOP, syscall.SIGCONT

func identityOf(info fs.FileInfo) identity { return identity(info.Sys().(*syscall.Stat_t).Ino) }

func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// ownSession keeps a child from the signals of the owner's terminal, and from the terminal itself.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func supported() error { return nil }
