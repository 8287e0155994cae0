package rig

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"dibs/internal/tools/client"
)

// PublicSite appears in links and redirects. No request is sent there.
const PublicSite = "https://dibs.test"

// Send takes a request to some node, and follows no redirect.
type Send func(client.Request) (client.Reply, error)

// Trip is a browser on its way to a provider of sign-ins and back.
type Trip struct {
	Sale, Cookie string
	// Login is the address at the provider, and Back the one to which that has sent the browser.
	Login, Back url.URL
}

// BrowserGet is a request for a page of Dibs.
func BrowserGet(path, cookie string) client.Request {
	return client.Request{Method: http.MethodGet, Path: path, Header: http.Header{"Cookie": {cookie}}}
}

// redirected sends a request whose answer must be a redirect, and returns that answer's header.
func (send Send) redirected(request client.Request) (http.Header, error) {
	reply, err := send(request)
	if err == nil && reply.Status != http.StatusSeeOther {
		err = fmt.Errorf("%s answers %d: %s", request.Path, reply.Status, reply.Body)
	}
	return reply.Header, err
}

// BeginTrip goes as far as learning the provider's address.
func BeginTrip(send Send, sale, way string) (Trip, error) {
	// A trip that begins under another name is first sent to the public address.
	moved, err := send.redirected(BrowserGet("/v1/sales/"+sale+"/sign-in/"+way, ""))
	if err != nil {
		return Trip{}, err
	}
	begun, err := send.redirected(BrowserGet(strings.TrimPrefix(moved.Get("Location"), PublicSite), ""))
	if err != nil {
		return Trip{}, err
	}
	cookie, _, _ := strings.Cut(begun.Get("Set-Cookie"), ";")
	login, err := page{location: begun.Get("Location")}.redirect()
	return Trip{Sale: sale, Cookie: cookie, Login: login}, err
}

// Return is the request by which the browser comes back.
func (t Trip) Return() client.Request { return BrowserGet(t.Back.RequestURI(), t.Cookie) }

// End comes back, which must lead to the sale with a token.
func (t Trip) End(send Send) (token string, err error) {
	ended, err := send.redirected(t.Return())
	if err != nil {
		return "", err
	}
	location := ended.Get("Location")
	token, isAtSale := strings.CutPrefix(location, PublicSite+"/s/"+t.Sale+"#token=")
	if !isAtSale {
		return "", fmt.Errorf("the browser is sent to %s", location)
	}
	return token, nil
}
