package confine

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"keyward/backend/confine/internal/first"
)

const (
	hostName   = "sandbox"
	nameServer = "127.0.0.53"
	// direct keeps a program's own servers, such as its tests', from being sought through the proxy.
	direct = "localhost,127.0.0.1,::1"
)

// network listens inside the sandbox's empty network, from outside. The first process makes the sockets, and this one binds
// them: as the namespace's owner it may take port 443, which nothing inside may.
type network struct {
	ask       asker
	opened    []io.Closer
	resolving sync.WaitGroup
}

// open returns the variables that lead to the proxy.
func (n *network) open(ask asker, proxy *Proxy) (variables []string, err error) {
	if n.ask = ask; proxy == nil {
		return nil, nil
	}
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	var taken []netip.AddrPort
	for _, host := range proxy.Hosts {
		addresses := []netip.Addr{loopback}
		if literal, err := netip.ParseAddr(strings.Trim(host.Name, "[]")); err == nil {
			addresses[0] = literal.Unmap()
		} else if host.Name == "localhost" {
			addresses = append(addresses, netip.IPv6Loopback())
		}
		for _, address := range addresses {
			at := netip.AddrPortFrom(address, host.Port)
			if slices.Contains(taken, at) {
				continue
			}
			taken = append(taken, at)
			// Where this fails, as without IPv6, the host is still reached through the proxy's port.
			if listener, err := n.listen(at, len(taken)); err == nil {
				go proxy.ServeDirect(listener, host.Port)
			}
		}
	}
	listener, err := n.listen(netip.AddrPortFrom(loopback, 0), 0)
	if err != nil {
		return nil, unavailable("cannot listen for the proxy: %w", err)
	}
	go proxy.Serve(listener)
	n.refuseNames(proxy.Sought)
	return append(proxy.Environment(listener.Addr().String(), bundleFile), "NO_PROXY="+direct, "no_proxy="+direct), nil
}

func (n *network) bound(at netip.AddrPort, kind, alias int) (*os.File, error) {
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if at.Addr().Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	descriptor, err := n.ask(first.Message{Kind: first.Socket, Numbers: [3]int{family, kind}})
	if err != nil {
		return nil, err
	}
	if at.Addr().Is4() && !at.Addr().IsLoopback() {
		adopt(descriptor, at.Addr(), alias)
	}
	if err = unix.Bind(descriptor, address); err == nil && kind == unix.SOCK_STREAM {
		err = unix.Listen(descriptor, unix.SOMAXCONN)
	}
	if err != nil {
		_ = unix.Close(descriptor)
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), at.String()), nil
}

// adopt gives the loopback device of a socket's network one more address.
func adopt(socket int, address netip.Addr, alias int) {
	if request, err := unix.NewIfreq(fmt.Sprintf("lo:%d", alias)); err == nil && request.SetInet4Addr(address.AsSlice()) == nil {
		_ = unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request)
	}
}

func (n *network) listen(at netip.AddrPort, alias int) (net.Listener, error) {
	socket, err := n.bound(at, unix.SOCK_STREAM, alias)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	listener, err := net.FileListener(socket)
	if err == nil {
		n.opened = append(n.opened, listener)
	}
	return listener, err
}

// refuseNames answers every look-up with "no such name", and tells the name. A client that ignores proxies gets no further,
// and its owner would otherwise not learn which host to allow. No question leaves the sandbox.
func (n *network) refuseNames(sought func(string)) {
	socket, err := n.bound(netip.AddrPortFrom(netip.MustParseAddr(nameServer), 53), unix.SOCK_DGRAM, 0)
	if err != nil {
		return
	}
	defer socket.Close()
	server, err := net.FilePacketConn(socket)
	if err != nil {
		return
	}
	n.opened = append(n.opened, server)
	n.resolving.Go(func() {
		for packet := make([]byte, 1500); ; {
			length, client, err := server.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:length]) != nil || len(query.Questions) != 1 {
				continue
			}
			host := Host{Name: strings.ToLower(strings.TrimSuffix(query.Questions[0].Name.String(), "."))}
			if host.isPlainName() && host.Name != hostName && !strings.HasSuffix(host.Name, ".arpa") {
				sought(host.Name)
			}
			header := dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true, RCode: dnsmessage.RCodeNameError}
			answer, _ := (&dnsmessage.Message{Header: header, Questions: query.Questions}).Pack()
			_, _ = server.WriteTo(answer, client)
		}
	})
}

func (n *network) close() {
	closeAll(n.opened)
	n.resolving.Wait()
}

// isPlainName is false for an address, and for anything that /etc/hosts would misread.
func (h Host) isPlainName() bool {
	_, err := netip.ParseAddr(h.Name)
	return err != nil && h.Name != "" && h.Name != "localhost" && strings.Trim(h.Name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}
