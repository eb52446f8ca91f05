package alarm

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func systemAlarm(deadline time.Time, ring func()) (stop func(), err error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	timer := os.NewFile(uintptr(fd), "alarm")
	stop = func() { _ = timer.Close() }
	due := unix.ItimerSpec{Value: unix.NsecToTimespec(deadline.UnixNano())}
	if err := unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &due, nil); err != nil {
		stop()
		return nil, err
	}
	go func() {
		defer timer.Close()
		var expirations [8]byte
		if _, err := timer.Read(expirations[:]); !errors.Is(err, os.ErrClosed) {
			ring()
		}
	}()
	return stop, nil
}
