package rig

import (
	"context"
	_ "embed"
	"html"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
)

//go:embed cas.py
var casProgram string

// CASPassword is that of every name at a CAS server. The address of each is at example.edu.
const CASPassword = "campus password"

// CAS starts Debian's django-cas-server. It speaks version 3 under /cas, and only version 2 under /cas2.
func CAS(ctx context.Context) (*Service, error) {
	if _, err := os.Stat("/usr/lib/python3/dist-packages/cas_server"); err != nil {
		return nil, &MissingError{"django-cas-server", "python3-django-cas-server"}
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	// Another Python on the PATH would not see Debian's packages.
	s.command = func() *exec.Cmd {
		return exec.Command("/usr/bin/python3", "-c", casProgram, s.Address, s.Dir, CASPassword)
	}
	s.ready = s.checkListens
	return s, s.begin(ctx, nil)
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)

// LogInAtCAS fills in the form at a login address as a new browser, and returns where the server then sends that.
func LogInAtCAS(ctx context.Context, login url.URL, name string) (url.URL, error) {
	b := newBrowser()
	blank, err := b.submit(ctx, http.MethodGet, login, nil)
	if err != nil {
		return url.URL{}, err
	}
	form := url.Values{"username": {name}, "password": {CASPassword}}
	for _, field := range hiddenField.FindAllStringSubmatch(blank.text, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	answer, err := b.submit(ctx, http.MethodPost, login, form)
	if err != nil {
		return url.URL{}, err
	}
	return answer.redirect()
}
