package testkit

import (
	"flag"
	"net"
	"strconv"
	"testing"
)

// ReservedAddress is one on loopback for a program that must be told its port. A connection holds that port until the test ends,
// so the system gives it to nobody else, while a server that asks for it by number still gets it.
func ReservedAddress(t testing.TB) string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	near, far := Must(net.Dial("tcp", listener.Addr().String())), Must(listener.Accept())
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	OK(t, listener.Close())
	return far.LocalAddr().String()
}

// PlanRandomRun sets rapid's flags, except those that were given. The short run has one seed, and `make stress` a new one each time.
func PlanRandomRun(t TB, checks, steps int) {
	for name, value := range map[string]string{
		"checks": strconv.Itoa(checks), "steps": strconv.Itoa(steps), "seed": strconv.Itoa(Stressed(1, 0)), "nofailfile": "true",
	} {
		if setting := flag.Lookup("rapid." + name); setting.Value.String() == setting.DefValue {
			OK(t, setting.Value.Set(value))
		}
	}
}
