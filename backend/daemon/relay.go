package daemon

import "net/http"

func (d *Daemon) addRelayRoute(*http.ServeMux) {}
