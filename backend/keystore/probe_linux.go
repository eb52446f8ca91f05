package keystore

import (
	"errors"

	"github.com/godbus/dbus/v5"
)

func (osKeychain) Probe() error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return errors.New("there is no session bus")
	}
	defer func() { _ = bus.Close() }()
	if err := bus.Auth(nil); err != nil {
		return errors.New("the session bus belongs to another user")
	}
	if err := bus.Hello(); err != nil {
		return errors.New("the session bus hung up")
	}
	service := bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets")
	var collection dbus.ObjectPath
	err = service.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection)
	if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown" {
		return errors.New("no keyring service is running")
	}
	if err == nil && collection == "/" {
		return errors.New("the keyring service has no default keyring")
	}
	// Any other failure is a keychain that is there but unwell, which the call itself reports.
	return nil
}
