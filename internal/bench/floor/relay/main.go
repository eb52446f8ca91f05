// Relay is the least that stands between a client and a TLS server and can read what passes: the standard library's reverse proxy.
package main

import (
	"fmt"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"

	. "keyward/internal/bench/floor"
)

func main() {
	proxy := httputil.NewSingleHostReverseProxy(Must(url.Parse(os.Args[1])))
	server := httptest.NewUnstartedServer(proxy)
	server.EnableHTTP2 = os.Args[2] == "HTTP/2.0"
	server.StartTLS()
	proxy.Transport = server.Client().Transport // every test server has the same certificate
	fmt.Println(server.URL)
	Must(io.Copy(io.Discard, os.Stdin))
}
