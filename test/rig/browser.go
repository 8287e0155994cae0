package rig

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// FollowNoRedirect is the CheckRedirect of a client that wants to see where it is sent.
func FollowNoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// browser keeps cookies, follows no redirect, and stays on this machine.
type browser struct{ client *http.Client }

func newBrowser() browser {
	jar, _ := cookiejar.New(nil) // It fails only for bad options.
	return browser{&http.Client{Jar: jar, CheckRedirect: FollowNoRedirect, Transport: &http.Transport{DisableKeepAlives: true}}}
}

// page is a provider's answer to a browser.
type page struct{ location, text string }

func (b browser) submit(ctx context.Context, method string, address url.URL, form url.Values) (page, error) {
	if address.Hostname() != "127.0.0.1" {
		return page{}, fmt.Errorf("%q is not on this machine", address.String())
	}
	req, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return page{}, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := b.client.Do(req)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("the provider answers %s: %s", resp.Status, text)
	}
	return page{resp.Header.Get("Location"), string(text)}, err
}

// redirect returns where the page sends the browser.
func (p page) redirect() (url.URL, error) {
	if p.location == "" {
		return url.URL{}, fmt.Errorf("the browser is sent nowhere: %s", p.text)
	}
	next, err := url.Parse(p.location)
	if err != nil {
		return url.URL{}, err
	}
	return *next, nil
}

// Visit opens a provider's address in a new browser, and returns where that is then sent.
func Visit(ctx context.Context, address url.URL) (url.URL, error) {
	answer, err := newBrowser().submit(ctx, http.MethodGet, address, nil)
	if err != nil {
		return url.URL{}, err
	}
	return answer.redirect()
}

// LoginHint is the parameter that tells a provider with no login form whose browser it is.
const LoginHint = "login_hint"

// VisitAs is Visit by somebody whom the OpenID provider or WeChat's stand-in knows already.
func VisitAs(ctx context.Context, login url.URL, name string) (url.URL, error) {
	query := login.Query()
	query.Set(LoginHint, name)
	login.RawQuery = query.Encode()
	return Visit(ctx, login)
}
