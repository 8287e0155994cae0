package api

import (
	"context"
	"net/http"
	"strings"
	"time"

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
	Buyer string `json:"buyer" doc:"Letter case, spaces, dashes and leading zeros are ignored where only one person fits."`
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
	upload[rosterUpload](s, op(http.MethodPost, roster, "upload-roster",
		"Add buyers from a CSV, text or XLSX file"), s.uploadRoster)
	listing(s, op(http.MethodGet, roster, "list-roster", "List the roster with its codes"), s.listRoster)
	operator(s, op(http.MethodDelete, roster+"/{buyer}", "remove-buyer",
		"Take a buyer off the roster; their orders stay"), s.removeMember)
	operator(s, op(http.MethodPost, roster+"/{buyer}/renew", "renew-code",
		"Give a buyer a new code, and end their tokens"), s.renewCode)

	signIn := op(http.MethodPost, "/v1/sales/{sale}/sign-in", "sign-in", "Exchange a roster's code for a token")
	signIn.Tags = []string{"Buyer"}
	direct[signInInput, body[signedIn]](s, signIn, s.signIn)
}

func (s *server) uploadRoster(r *http.Request, in lists.Upload) (lists.Result, error) {
	return s.lists.ImportRoster(r.Context(), r.PathValue("sale"), in)
}

func (s *server) removeMember(ctx context.Context, in *memberPath) (*struct{}, error) {
	return nil, s.admin.RemoveMember(ctx, in.Sale, in.Buyer)
}

func (s *server) renewCode(ctx context.Context, in *memberPath) (*body[member], error) {
	m, err := s.admin.RenewCode(ctx, in.Sale, in.Buyer)
	if err != nil {
		return nil, err
	}
	return reply(member{Buyer: m.Buyer, Name: m.Name, Code: m.Code})
}

func (s *server) listRoster(ctx context.Context, in *struct {
	SalePath
	ExportPage
	Buyer string `query:"buyer"`
}) (list[memberList], error) {
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return list[memberList]{}, err
	}
	after, err := readTextCursor(in.After)
	if err != nil {
		return list[memberList]{}, err
	}
	query := admin.TextPage{After: after, Only: in.Buyer, Limit: in.Limit + 1}
	return list[memberList]{
		format: in.Format,
		page: func(publicURL string) (memberList, error) {
			members, err := s.admin.Roster(ctx, state.Sale, query)
			members, next := trimPage(members, in.Limit, func(m sale.Member) string { return textCursor(m.Buyer) })
			view := func(m sale.Member) member {
				return member{Buyer: m.Buyer, Name: m.Name, Code: m.Code, Link: lists.Link(publicURL, in.Sale, m)}
			}
			return memberList{views(members, view), next}, err
		},
		export: func(publicURL string) lists.Export { return s.lists.Roster(state.Sale, query, publicURL) },
	}, nil
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	given, err := readBuyerBody[credentials](w, r)
	if err != nil {
		return err
	}
	saleID := r.PathValue("sale")
	buyer := strings.TrimSpace(given.Buyer)
	now := s.engine.Now()
	if err := sale.CheckBuyer("buyer", buyer); err != nil {
		return err
	}
	m, scope, err := s.engine.Member(r.Context(), saleID, buyer)
	if err != nil {
		return err
	}
	// A whole campus shares one address, so wrong guesses must not lock the owner out.
	// They need not, where the code is too long to be guessed at any rate.
	isRight := m.SignsInWith(given.Code)
	if !isRight || !sale.StrongCode(m.Code) {
		// Another spelling of the id gives no fresh tries.
		key := s.proxies.Client(r) + " " + saleID + " " + sale.LooseID(buyer)
		if wait := s.signIns.Take(key, now); wait > 0 {
			return &sale.Error{
				Code: sale.CodeRateLimited, RetryAfter: wait,
				Message: sale.NewMessage("roster.tooManyCodes"),
			}
		}
		if !isRight {
			return sale.Refuse(sale.CodeUnauthorized, "roster.wrongCode")
		}
		s.signIns.Return(key, now)
	}
	token, err := s.tokens.Issue(sale.Identity{Buyer: m.Buyer, Scope: scope})
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, jsonType, noStore, signedIn{token})
}
