package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// MailServer is a Mailpit. Its Address takes mail, and it keeps that over restarts.
type MailServer struct {
	*Service
	api string
}

// Mailpit starts a server that passes no mail on, with more flags.
func Mailpit(ctx context.Context, flags ...string) (*MailServer, error) {
	program, err := Find("mailpit", "mailpit, from conda-forge")
	if err != nil {
		return nil, err
	}
	api, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	m := &MailServer{Service: s, api: "http://" + api + "/api/v1"}
	flags = append([]string{
		"--smtp", s.Address, "--listen", api, "--database", filepath.Join(s.Dir, "mail.db"), "--max", "0",
		"--disable-version-check", "--smtp-disable-rdns", "--enable-chaos", "--quiet",
	}, flags...)
	s.quit = os.Kill // It has stored whatever it has accepted.
	s.command = func() *exec.Cmd { return exec.Command(program, flags...) }
	s.ready = func(ctx context.Context) error {
		if _, err := m.Count(ctx); err != nil {
			return err
		}
		return s.checkListens(ctx)
	}
	return m, s.begin(ctx, nil)
}

func (m *MailServer) call(ctx context.Context, method, path, body string, answer any) error {
	req, err := http.NewRequestWithContext(ctx, method, m.api+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", path, resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(answer)
}

// Mail is a message that has arrived. Only Read gives its Text, HTML and Header.
type Mail struct {
	ID, MessageID, Subject string
	To                     []struct{ Address string }
	Text, HTML             string
	Inline                 []struct{ ContentType, ContentID string }
	Header                 http.Header
}

var sixDigits = regexp.MustCompile(`\b\d{6}\b`)

// Code returns the sign-in code in the subject, or "".
func (m Mail) Code() string { return sixDigits.FindString(m.Subject) }

// Count says how many messages have arrived.
func (m *MailServer) Count(ctx context.Context) (int, error) {
	var page struct{ Total int }
	err := m.call(ctx, http.MethodGet, "/messages?limit=1", "", &page)
	return page.Total, err
}

// List returns all messages, oldest first.
func (m *MailServer) List(ctx context.Context) ([]Mail, error) {
	var page struct{ Messages []Mail }
	err := m.call(ctx, http.MethodGet, "/messages?limit=1000000", "", &page)
	slices.Reverse(page.Messages)
	return page.Messages, err
}

// To returns the newest messages to an address, newest first.
func (m *MailServer) To(ctx context.Context, address string) ([]Mail, error) {
	var page struct{ Messages []Mail }
	err := m.call(ctx, http.MethodGet, "/search?query="+url.QueryEscape("to:"+address), "", &page)
	return page.Messages, err
}

// Read returns a whole message.
func (m *MailServer) Read(ctx context.Context, id string) (mail Mail, err error) {
	if err := m.call(ctx, http.MethodGet, "/message/"+id, "", &mail); err != nil {
		return mail, err
	}
	err = m.call(ctx, http.MethodGet, "/message/"+id+"/headers", "", &mail.Header)
	return mail, err
}

// RefuseRecipients answers every recipient with an SMTP code, until AcceptRecipients.
func (m *MailServer) RefuseRecipients(ctx context.Context, code int) error {
	triggers := fmt.Sprintf(`{"Recipient": {"ErrorCode": %d, "Probability": 100}}`, code)
	return m.call(ctx, http.MethodPut, "/chaos", triggers, new(any))
}

// AcceptRecipients ends the refusals.
func (m *MailServer) AcceptRecipients(ctx context.Context) error {
	return m.call(ctx, http.MethodPut, "/chaos", `{"Recipient": {"ErrorCode": 451, "Probability": 0}}`, new(any))
}
