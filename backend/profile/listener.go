package profile

// Listener is what the window's listener is started with. It names the gateway's key, and never holds it.
type Listener struct {
	// Address is HOST:PORT.
	Address string `json:"address"`
	// TLSCert and TLSKey are PEM files.
	TLSCert      string `json:"tlsCert"`
	TLSKey       string `json:"tlsKey"`
	TrustedProxy string `json:"trustedProxy"`
	PublicURL    string `json:"publicUrl"`
	// GatewayAgent is the file that holds the key, as the secret named GatewaySecret.
	GatewayAgent  string `json:"gatewayAgent"`
	GatewaySecret string `json:"gatewaySecret"`
}
