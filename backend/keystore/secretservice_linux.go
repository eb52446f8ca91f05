package keystore

import (
	"errors"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"
	secrets "github.com/zalando/go-keyring/secret_service"
)

// go-keyring looks only in the collection called login, or in the default one until that appears.
// So reading and deleting ask the Secret Service itself, which searches them all.
const (
	secretsName      = "org.freedesktop.secrets"
	secretsPath      = "/org/freedesktop/secrets"
	secretsInterface = "org.freedesktop.Secret.Service"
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
	greet(bus)
	collection, err := defaultCollection(bus)
	if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown" {
		return errors.New("no keyring service is running")
	}
	if err == nil && collection == "/" {
		if open, locked, _ := search(bus, map[string]string{"service": keychainService}); len(open)+len(locked) == 0 {
			return errors.New("the keyring service has no default keyring")
		}
	}
	// Any other failure is a keychain that is there but unwell, which the call itself reports.
	return nil
}

func defaultCollection(bus *dbus.Conn) (path dbus.ObjectPath, err error) {
	err = bus.Object(secretsName, secretsPath).Call(secretsInterface+".ReadAlias", 0, "default").Store(&path)
	return path, err
}

// greet spends a connection's first call, which gnome-keyring may handle before it has registered the caller.
// It then answers that there is no keyring, and some other calls make it abort.
func greet(bus *dbus.Conn) { _, _ = defaultCollection(bus) }

// connect gives the connection that go-keyring uses too. It greets each time, since the service may have been restarted.
func connect() (*secrets.SecretService, error) {
	service, err := secrets.NewSecretService()
	if err == nil {
		greet(service.Conn)
	}
	return service, err
}

func (osKeychain) Set(account, value string) error {
	if _, err := connect(); err != nil {
		return err
	}
	return keyring.Set(keychainService, account, value)
}

func (osKeychain) Get(account string) (string, error) {
	service, items, err := find(account)
	if err != nil {
		return "", err
	}
	session, err := service.OpenSession()
	if err != nil {
		return "", err
	}
	defer func() { _ = service.Close(session) }()
	stored, err := service.GetSecret(items[0], session.Path())
	if err != nil {
		return "", err
	}
	return string(stored.Value), nil
}

// Delete also removes the copies in other collections, as a copied keyring file brings.
func (osKeychain) Delete(account string) error {
	service, items, err := find(account)
	for _, item := range items {
		err = errors.Join(err, service.Delete(item))
	}
	if err != nil {
		return err
	}
	_, locked, err := search(service.Conn, attributesOf(account))
	if len(locked) > 0 {
		return errors.New("a locked keyring still has a copy")
	}
	return err
}

// wouldPrompt reports whether reading an item would ask the person to unlock something.
func (osKeychain) wouldPrompt(account string) bool {
	service, err := connect()
	if err != nil {
		return false
	}
	open, closed, err := locate(service.Conn, account)
	return err == nil && len(open) == 0 && len(closed) > 0
}

// find returns one readable item or more, unlocking what it must.
func find(account string) (*secrets.SecretService, []dbus.ObjectPath, error) {
	service, err := connect()
	if err != nil {
		return nil, nil, err
	}
	open, closed, err := locate(service.Conn, account)
	for ; err == nil && len(open) == 0; closed = closed[1:] {
		if len(closed) == 0 {
			return nil, nil, keyring.ErrNotFound
		}
		if err = service.Unlock(closed[0]); err == nil {
			open, _, err = search(service.Conn, attributesOf(account))
		}
	}
	return service, open, err
}

// locate gives an account's readable items, and what else may hold it. If no item is found, that
// is every locked collection, since a service need not tell what is in those.
func locate(bus *dbus.Conn, account string) (open, closed []dbus.ObjectPath, err error) {
	if open, closed, err = search(bus, attributesOf(account)); err != nil || len(open)+len(closed) > 0 {
		return open, closed, err
	}
	var collections []dbus.ObjectPath
	if err := bus.Object(secretsName, secretsPath).StoreProperty(secretsInterface+".Collections", &collections); err != nil {
		return nil, nil, err
	}
	for _, collection := range collections {
		var locked bool
		if err := bus.Object(secretsName, collection).StoreProperty("org.freedesktop.Secret.Collection.Locked", &locked); err != nil {
			return nil, nil, err
		}
		if locked {
			closed = append(closed, collection)
		}
	}
	return nil, closed, nil
}

// attributesOf are those that go-keyring writes.
func attributesOf(account string) map[string]string {
	return map[string]string{"service": keychainService, "username": account}
}

func search(bus *dbus.Conn, attributes map[string]string) (open, locked []dbus.ObjectPath, err error) {
	err = bus.Object(secretsName, secretsPath).Call(secretsInterface+".SearchItems", 0, attributes).Store(&open, &locked)
	return open, locked, err
}
