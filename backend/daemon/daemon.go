// Package daemon serves agents over HTTP: a listener for other agents, and a
// control API for the operator. `keyward serve` and the window's switch to receive both start one.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"keyward/backend/adf"
	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/backend/network/relay"
	"keyward/backend/profile"
	"keyward/backend/timers"
	"keyward/backend/voice"
)

// The defaults, which are ADF Studio's ports.
const (
	DefaultListen  = "127.0.0.1:7295"
	DefaultControl = "127.0.0.1:7385"
	DefaultRate    = 100
)

// Options say what is served and where.
type Options struct {
	Profile *profile.Profile
	// Paths are files and folders. With none, it serves the profile's own fleet.
	Paths []string
	// Owner is whose receipt a file needs, on a daemon that has no identity.
	Owner identity.DID
	// Listen and Control are host:port. An empty Control means no control API.
	Listen, Control string
	// Edge and Gateway stand ahead of both listeners.
	Edge    edge.Settings
	Gateway gateway.Settings
	// Rate is the requests a second from one address, and 0 for no limit. This computer gets 100 times as many.
	Rate int
	// Wake has timers fire, and a message start its agent.
	Wake bool
	Log  *slog.Logger
	// Now, if set, is the clock that messages, timers, cookies and bans are judged by.
	Now func() time.Time
}

// Daemon is running until Stop.
type Daemon struct {
	Options
	// Address and ControlAddress are the URLs that it listens at.
	Address, ControlAddress string

	headless          *custody.Headless
	edge              edge.Edge
	gateway           *gateway.Gateway
	public            bool
	roster            roster
	offers            *relay.Offers
	voice             *voice.Hub
	memory            memory
	clock             *timers.Clock
	started           time.Time
	port, controlPort uint16
	outward           bool
	ctx               context.Context
	servers           []*http.Server
	stop              context.CancelFunc
	running, upkeep   sync.WaitGroup
	naming            naming
	// announced are the handles that the announcement gives.
	announcement *profile.Announcement
	announced    map[identity.DID]string
	// problems are the folders' errors that have been logged.
	problems []fleet.Problem
}

// Start opens its ports only once every file has been looked at. A file that cannot be served does not stop it.
// In public mode an unsafe setting does, with an error that wraps checklist.Unsafe.
func Start(options Options) (*Daemon, error) {
	d := &Daemon{Options: options, started: time.Now(), announcement: options.Profile.NewAnnouncement()}
	if d.Now == nil {
		d.Now = time.Now
	}
	for _, step := range []func() error{d.checkSafety, d.chooseKeys, d.prepareFront, d.loadHandles} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	meshPort, controlPort, err := d.openPorts()
	if err != nil {
		return nil, err
	}
	var control http.Handler
	if controlPort != nil {
		if control, err = d.controlHandler(); err != nil {
			return nil, errors.Join(err, meshPort.Close(), controlPort.Close())
		}
	}
	d.ctx, d.stop = context.WithCancel(context.Background())
	d.offers = relay.NewOffers(d.stateOf, d.Log)
	d.voice = &voice.Hub{Life: d.ctx, Log: d.Log, Now: d.Now, Check: d.checkAgent}
	d.clock = timers.NewClock(d.Now, d.ring)
	unsettled := d.rescan()
	d.serve(meshPort, d.meshHandler())
	if controlPort != nil {
		d.serve(controlPort, control)
	}
	d.upkeep.Go(func() { d.keepUp(unsettled) })
	d.Log.Info("listening", "listen", d.Address, "control", d.ControlAddress, "public_mode", d.public, "gateway", d.gateway != nil)
	return d, nil
}

// chooseKeys settles whether this is one of the owner's installs, or a daemon with only its own key.
func (d *Daemon) chooseKeys() error {
	install, err := d.Profile.InstallIfAny()
	if err != nil {
		return err
	}
	if err := d.Owner.Check(); d.Owner != "" && err != nil {
		return fault.New(fault.Refused, "the owner's DID cannot be used: %w", err).
			WithCure("print it, on the owner's computer", "identity show")
	}
	if install != nil && d.Owner != "" && d.Owner != install.OwnerDID {
		return fault.New(fault.Usage, "this profile has the identity %s, and so serves that owner's agents", install.OwnerDID).
			WithHint("If that is you, leave out --owner. Otherwise set %s to a folder of the daemon's own, "+
				"and copy %s into it if there is one, so that the daemon stays trusted.", profile.HomeVariable, d.Profile.DaemonKeyPath())
	}
	for _, path := range d.Paths {
		if _, err := adf.Resolve(path); err != nil {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && install == nil && d.Owner == "" {
			return fault.New(fault.Usage, "%s is a folder, and anyone who can put a file in it could have it served", path).
				WithHint("Add --owner with the owner's DID, so that only approved files are served; or name the files one by one.")
		}
	}
	if len(d.Paths) == 0 { // the window, which needs no daemon key
		_, err := d.Profile.Install()
		return err
	}
	key, err := d.Profile.DaemonKey()
	if err != nil {
		return err
	}
	d.Log.Info("daemon key", "public_key", key.Recipient().String(), "fingerprint", key.Recipient().Fingerprint(),
		"file", d.Profile.DaemonKeyPath())
	if install == nil {
		d.headless = &custody.Headless{Key: key, Owner: d.Owner}
		d.Log.Info("this daemon has no phrase: it receives and verifies messages, but cannot sign or decrypt unless an agent allows it")
	}
	return nil
}

func (d *Daemon) openPorts() (meshPort, controlPort net.Listener, err error) {
	if meshPort, d.Address, err = d.listen(d.Listen); err != nil {
		return nil, nil, err
	}
	d.port, d.outward = addressOf(meshPort).Port(), d.Edge.Outward(meshPort.Addr().String())
	if d.Control != "" {
		if controlPort, d.ControlAddress, err = d.listen(d.Control); err != nil {
			return nil, nil, errors.Join(err, meshPort.Close())
		}
		d.controlPort = addressOf(controlPort).Port()
	}
	return meshPort, controlPort, nil
}

func addressOf(port net.Listener) netip.AddrPort {
	return netip.MustParseAddrPort(port.Addr().String())
}

func (d *Daemon) listen(address string) (port net.Listener, url string, err error) {
	const maxConnections = 512
	port, err = new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		cause := errors.Unwrap(err)
		if call, ok := errors.AsType[*os.SyscallError](err); ok {
			cause = call.Err // the call's name tells a person nothing
		}
		return nil, "", fault.New(fault.Failed, "cannot listen at %s: %w", address, cause).
			WithHint("An address is HOST:PORT. If the port is taken, ADF Studio or another Keyward may be serving there: " +
				"stop it, or choose another port.")
	}
	reached := port.Addr()
	if tcp, ok := reached.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() { // a recipient swaps this for the address that it sees
		reached = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: tcp.Port}
	}
	if port = netutil.LimitListener(port, maxConnections); d.edge.Certificate != nil {
		return d.edge.Certificate.Secure(port), "https://" + reached.String(), nil
	}
	return port, "http://" + reached.String(), nil
}

func (d *Daemon) serve(port net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: d.front(handler), ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 20 * time.Second,
		IdleTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	d.servers = append(d.servers, server)
	d.running.Go(func() {
		if err := server.Serve(port); !errors.Is(err, http.ErrServerClosed) {
			d.Log.Error("stopped listening", "error", err)
		}
	})
}

func (d *Daemon) paths() []string {
	paths, problems := fleet.Of(d.Profile).Files(d.Paths)
	for _, problem := range problems {
		if !slices.Contains(d.problems, problem) {
			d.Log.Error("cannot look for agents", "path", problem.Path, "error", problem.Message)
		}
	}
	d.problems = problems
	return paths
}

func (d *Daemon) source(path string) agent.Source {
	return agent.Source{Path: path, Profile: d.Profile, Headless: d.headless}
}

// Stop answers the requests that are under way, and closes every file.
func (d *Daemon) Stop() {
	const patience = 5 * time.Second
	d.stop()
	d.clock.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, server := range d.servers {
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}
	d.running.Wait()
	d.upkeep.Wait()
	d.announcement.Withdraw()
	d.voice.Wait()
	for _, member := range d.roster.members() {
		member.Close()
	}
	d.Log.Info("stopped")
}
