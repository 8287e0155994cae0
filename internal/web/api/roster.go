package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/admin"
	"dibs/internal/lists"
	"dibs/internal/sale"
)

// One address may get a buyer's code wrong signInBurst times, and then once every signInGap.
const (
	signInBurst = 10
	signInGap   = time.Minute
)

type member struct {
	Buyer string `json:"buyer"`
	Name  string `json:"name"`
	Code  string `json:"code"`
	Link  string `json:"link,omitempty" doc:"In a list, the personal link."`
}

type memberList struct {
	Roster []member `json:"roster" nullable:"false"`
	Next   *string  `json:"next"`
}

type memberPath struct {
	SalePath
	Buyer string `path:"buyer"`
}

type rosterUpload struct {
	SalePath
	UploadInput
}

type credentials struct {
	Buyer string `json:"buyer"`
	Code  string `json:"code" doc:"Letter case, spaces and dashes are ignored."`
}

type signInInput struct {
	SalePath
	Body credentials
}

type signedIn struct {
	Token string `json:"token" doc:"Valid for this sale alone, for 30 days."`
}

func (s *server) rosterRoutes() {
	const roster = "/sales/{sale}/roster"
	upload[rosterUpload](s, op(http.MethodPost, roster, "upload-roster", "Add buyers from a CSV, text or XLSX file"),
		func(r *http.Request, in lists.Upload) (lists.Result, error) {
			return s.lists.ImportRoster(r.Context(), r.PathValue("sale"), in)
		})
	listing(s, op(http.MethodGet, roster, "list-roster", "List the roster with its codes"), s.listRoster)
	operator(s, op(http.MethodDelete, roster+"/{buyer}", "remove-buyer", "Take a buyer off the roster; their orders stay"),
		func(ctx context.Context, in *memberPath) (*struct{}, error) {
			return nil, s.engine.RemoveMember(ctx, in.Sale, in.Buyer)
		})
	operator(s, op(http.MethodPost, roster+"/{buyer}/renew", "renew-code", "Give a buyer a new code, and end their tokens"),
		func(ctx context.Context, in *memberPath) (*body[member], error) {
			m, err := s.engine.RenewCode(ctx, in.Sale, in.Buyer)
			return &body[member]{member{Buyer: m.Buyer, Name: m.Name, Code: m.Code}}, err
		})
	direct[signInInput, body[signedIn]](s, huma.Operation{
		OperationID: "sign-in", Method: http.MethodPost, Path: "/v1/sales/{sale}/sign-in", Summary: "Exchange a roster's code for a token", Tags: []string{"Buyer"},
	}, s.signIn)
}

func (s *server) listRoster(ctx context.Context, in *struct {
	SalePath
	ExportPage
	Buyer string `query:"buyer"`
}) (list[memberList], error) {
	state, err := s.engine.Sale(ctx, in.Sale)
	if err != nil {
		return list[memberList]{}, err
	}
	page := admin.TextPage{After: in.After, Only: in.Buyer, Limit: in.Limit + 1}
	return list[memberList]{in.Format, func(publicURL string) (memberList, error) {
		members, err := s.engine.Roster(ctx, state.Sale, page)
		members, next := cut(members, in.Limit, func(m sale.Member) string { return textCursor(m.Buyer) })
		return memberList{views(members, func(m sale.Member) member { return member{m.Buyer, m.Name, m.Code, lists.Link(publicURL, in.Sale, m)} }), next}, err
	}, func(publicURL string) lists.Export { return s.lists.Roster(state.Sale, page, publicURL) }}, readTextCursor(&page.After)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	given, err := buyerBody[credentials](w, r)
	if err != nil {
		return err
	}
	saleID, buyer, now := r.PathValue("sale"), strings.TrimSpace(given.Buyer), s.engine.Now()
	if err := sale.CheckBuyer("buyer", buyer); err != nil {
		return err
	}
	m, pass, err := s.engine.Member(r.Context(), saleID, buyer)
	if err != nil {
		return err
	}
	// A whole campus shares one address, so wrong guesses must not lock the owner out.
	// They need not, where the code is too long to be guessed at any rate.
	right := m.HasCode(given.Code)
	if !right || !sale.StrongCode(m.Code) {
		key := s.proxies.Client(r) + " " + saleID + " " + buyer
		if wait := s.signIns.Take(key, now); wait > 0 {
			return &sale.Error{
				Code: sale.CodeRateLimited, RetryAfter: wait,
				Message: sale.NewMessage("roster.tooManyCodes"),
			}
		}
		if !right {
			return sale.Refuse(sale.CodeUnauthorized, "roster.wrongCode")
		}
		s.signIns.Return(key, now)
	}
	token, err := s.tokens.Issue(sale.Identity{Buyer: buyer, Scope: pass})
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, jsonType, noStore, signedIn{token})
}
