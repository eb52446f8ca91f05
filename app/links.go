package app

import (
	"net/url"
	"time"

	"github.com/pkg/browser"

	"keyward/backend/fault"
)

// LinksService hands a web address to the person's browser. The window itself never leaves its page.
type LinksService struct{}

// OpenLink opens an address that the page has shown in full.
func (*LinksService) OpenLink(address string) error {
	return guardErr(func() error { return openInBrowser(address) })
}

// openInBrowser does not go through Wails, which silently drops an address with a bracket or a tilde.
func openInBrowser(address string) error {
	// Any other scheme would let a stranger's text choose which program starts.
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") || parsed.Host == "" {
		return fault.New(fault.Refused, "only web addresses are opened")
	}
	ended := make(chan error, 1)
	go func() { ended <- browser.OpenURL(parsed.String()) }()
	select {
	case err = <-ended:
	case <-time.After(2 * time.Second): // some openers last as long as the browser
	}
	if err != nil {
		return fault.New(fault.Failed, "no browser could be started").WithHint("Copy the address, and paste it into your browser.")
	}
	return nil
}
