package checklist

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/backend/agent"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/backend/internal/custody"
	"keyward/backend/network/edge"
	"keyward/backend/network/gateway"
	"keyward/internal/text"
)

const gatewayFlags = "--gateway-agent and --gateway-secret"

func unprotected(problem string) Finding {
	return fail(problem, "Give it a TLS certificate, or put a proxy with TLS in front and name that.").
		typed("Use --tls-cert and --tls-key, or --trusted-proxy.").curedBy(Protect)
}

func (s Setup) protected() bool { return s.Edge.TLSCert != "" || len(s.Edge.TrustedProxies) > 0 }

func (e examination) transport() []Finding {
	certificate, badCertificate := edge.LoadCertificate(e.Edge.TLSCert, e.Edge.TLSKey)
	_, badProxies := edge.ParseProxies(e.Edge.TrustedProxies)
	publicURL, badURL := edge.ParsePublicURL(e.Edge.PublicURL)
	findings := append(failed(Protect, badCertificate, badProxies), failed(SetPublicURL, badURL)...)
	switch {
	case e.protected():
	case edge.IsOutside(e.Listen):
		findings = append(findings,
			unprotected("the listener at "+e.Listen+" is open to other computers with neither TLS nor a declared proxy"))
	case publicURL != "":
		findings = append(findings, unprotected("the public URL leads here with neither TLS nor a declared proxy"))
	}
	if strings.HasPrefix(publicURL, "http:") {
		findings = append(findings, fail("the public URL is not https",
			"Turn TLS on, here or at the proxy, and change the public URL.").typed("It is --public-url.").curedBy(SetPublicURL))
	}
	if e.protected() && e.Edge.PublicURL == "" {
		findings = append(findings, warn("messages sent from here do not give a public address to reply to",
			"Give the public URL.").typed("It is --public-url.").curedBy(SetPublicURL))
	}
	if certificate != nil {
		const notice, cure = 14 * 24 * time.Hour, "Renew it. A running daemon takes up the new files by itself."
		switch leaf, now := certificate.Current().Leaf, e.Now(); {
		case now.Before(leaf.NotBefore):
			findings = append(findings, fail("the TLS certificate is not valid yet", "Check this computer's clock."))
		case now.After(leaf.NotAfter):
			findings = append(findings, fail("the TLS certificate ran out on "+text.Day(leaf.NotAfter), cure))
		case now.Add(notice).After(leaf.NotAfter):
			findings = append(findings, warn("the TLS certificate runs out on "+text.Day(leaf.NotAfter), cure))
		}
	}
	return findings
}

// ControlFindings say why the control API may not listen where it was asked to. They stop a daemon in any mode.
func (s Setup) ControlFindings() (findings []Finding) {
	const keepLocal = "Keep --control on 127.0.0.1 and forward the port over SSH"
	if edge.IsOutside(s.Control) && !s.Gateway.On() {
		findings = append(findings, fail("without the gateway the control API may listen only on this computer, not at "+s.Control, "").
			typed(keepLocal+", or give "+gatewayFlags+"."))
	}
	if edge.IsOutside(s.Control) && !s.protected() {
		findings = append(findings, unprotected("the control API's token would cross the network unencrypted"))
	}
	return findings
}

func (e examination) gateway() (findings []Finding) {
	faces := e.Edge.Outward(e.Listen)
	if faces && e.Unlimited {
		findings = append(findings, warn("requests have no rate limit", "").typed("Leave out --rate 0."))
	}
	if !e.Gateway.On() {
		if faces {
			findings = append(findings, warn("anyone who finds the listener can list its outward-facing agents and write to them",
				"If they are not meant for everyone, have a gateway ask for a key.").typed("Give "+gatewayFlags+".").curedBy(SetGateway))
		}
		return findings
	}
	_, badSkin := gateway.LoadSkin(e.Gateway.Skin)
	keys, badKeys := e.gatewayKeys()
	if findings = append(findings, failed(SetGateway, badSkin, badKeys)...); badKeys != nil {
		return findings
	}
	values, missing := keys.Values()
	for _, err := range missing {
		findings = append(findings, warn(err.Error(), "").typed("If it was withdrawn, leave out its --gateway-secret."))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if why := weakness(values[name].Reveal()); why != "" {
			findings = append(findings, fail(fmt.Sprintf("the gateway key %.200q is weak: %s", name, why),
				"Replace that secret with a long and random one.").
				typed("Use `keyward secret set`, with the output of `openssl rand -base64 24`."))
		}
	}
	return findings
}

func (e examination) gatewayKeys() (*gateway.Keys, error) {
	source := agent.Source{Profile: e.Profile}
	if e.install == nil {
		key, err := e.daemonKey()
		if err != nil {
			return nil, err
		}
		source.Headless = &custody.Headless{Key: key, Owner: e.Owner}
	}
	return gateway.OpenKeys(e.Gateway, source)
}

// daemonKey never makes one: a check writes nothing.
func (e examination) daemonKey() (*identity.EncryptionKey, error) {
	if !e.Profile.HasDaemonKey() {
		return nil, fault.New(fault.Locked, "this host has no daemon key to read the gateway's keys with").
			WithHint("Once their owner trusts its key, bring the agents here again.").
			WithCure("make the key", "daemons key").WithCure("trust it, on the owner's computer", "daemons trust")
	}
	return e.Profile.DaemonKey()
}
