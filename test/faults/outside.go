package main

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"sync"

	"dibs/internal/app"
	"dibs/test/rig"
	"dibs/test/rig/cashier"
)

const (
	mailSender  = "office@example.edu"
	mailRate    = 30_000
	paymentRate = 200
)

// outside has the services that other people run.
type outside struct {
	inbox    *rig.MailServer
	relay    *rig.Drand
	cashiers []*cashier.Cashier
	// notifications counts those that the cashiers have yet to send.
	notifications sync.WaitGroup

	// login is the CAS server. WeChat's login is one of the providers.
	mail, login, openID, providers, drand *part
	// addresses lead straight to them.
	addresses outsideAddresses
}

// outsideAddresses say how a node reaches the outside services.
type outsideAddresses struct {
	smtp, cas, issuer, drand string
	// clientID and clientSecret are Dibs's at the OpenID provider.
	clientID, clientSecret string
	cashiers               cashier.Addresses
	chainFile              string
}

func (r *run) startOutside(ctx context.Context) error {
	inbox, err := rig.Mailpit(ctx)
	if err != nil {
		return err
	}
	o := &outside{inbox: inbox, mail: r.add("mail", "mail", inbox.Service)}
	cas, err := rig.CAS(ctx)
	if err != nil {
		return err
	}
	o.login = r.add("login", "login", cas)
	openID, err := rig.OpenID()
	if err != nil {
		return err
	}
	r.undo = append(r.undo, openID.Stop)
	o.openID = r.addLocal("openid", "openid")
	relay, err := rig.StartDrand(o.login.Dir)
	if err != nil {
		return err
	}
	r.undo = append(r.undo, relay.Close)
	o.relay = relay
	o.drand = r.addLocal("drand", "drand")

	stripe, weChat, alipay := cashier.Stripe(), cashier.WeChat(), cashier.Alipay()
	o.cashiers = []*cashier.Cashier{stripe, weChat, alipay}
	o.providers = r.addLocal("providers", "providers")
	for _, c := range o.cashiers {
		r.undo = append(r.undo, c.Close)
		c.Set(cashier.Misbehave(&o.notifications, 2*hold))
		c.Set(func(rules *cashier.Rules) { rules.Site = func() string { return r.anyNode().url() } })
	}
	o.addresses = outsideAddresses{
		smtp: "smtp://" + inbox.Address, cas: "http://" + cas.Address + "/cas", drand: relay.URL, chainFile: relay.ChainFile,
		issuer: openID.Issuer(), clientID: openID.ClientID, clientSecret: openID.ClientSecret,
		cashiers: cashier.Addresses{Stripe: stripe.URL, WeChat: weChat.URL, Alipay: alipay.URL},
	}
	r.outside = o
	return nil
}

// linkOutside adds a proxy for each outside service to a node's links, and returns the addresses that lead through them.
func (w *world) linkOutside(links *[]*rig.Proxy) (outsideAddresses, error) {
	o, linked := w.outside, w.outside.addresses
	reroute := func(to *part, address *string) error {
		direct, err := url.Parse(*address)
		if err != nil {
			return err
		}
		proxy, err := w.addProxy(links, to, *direct)
		if err != nil {
			return err
		}
		*address = proxy.URL.String()
		return nil
	}
	err := errors.Join(
		reroute(o.mail, &linked.smtp),
		reroute(o.login, &linked.cas),
		reroute(o.openID, &linked.issuer),
		reroute(o.drand, &linked.drand),
		reroute(o.providers, &linked.cashiers.Stripe),
		reroute(o.providers, &linked.cashiers.WeChat),
		reroute(o.providers, &linked.cashiers.Alipay),
	)
	return linked, err
}

// environ sets up a process. Unlike flags, variables do not stop a release that knows nothing of them.
func (a outsideAddresses) environ() []string {
	return append(a.cashiers.Environ(paymentRate),
		"DIBS_PUBLIC_URL="+rig.PublicSite,
		"DIBS_SMTP="+a.smtp,
		"DIBS_MAIL_FROM="+mailSender,
		"DIBS_MAIL_RATE="+strconv.Itoa(mailRate),
		"DIBS_CAS_URL="+a.cas,
		"DIBS_OIDC_ISSUER="+a.issuer,
		"DIBS_OIDC_CLIENT_ID="+a.clientID,
		"DIBS_OIDC_CLIENT_SECRET="+a.clientSecret,
		"DIBS_BEACON_URL="+a.drand,
		"DIBS_BEACON_CHAIN="+a.chainFile,
	)
}

// configure is environ for a node in this process.
func (a outsideAddresses) configure(cfg *app.Config) {
	cfg.Providers = a.cashiers.Providers(paymentRate)
	cfg.PublicURL = rig.PublicSite
	cfg.SMTP, cfg.MailFrom, cfg.MailRate = a.smtp, mailSender, mailRate
	cfg.CASURL = a.cas
	cfg.OIDCIssuer, cfg.OIDCClientID, cfg.OIDCClientSecret = a.issuer, a.clientID, a.clientSecret
	cfg.Beacon = app.Beacon{BeaconURL: []string{a.drand}, BeaconChain: a.chainFile}
}
