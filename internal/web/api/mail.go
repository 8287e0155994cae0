package api

import (
	"context"
	"net/http"
)

type invitation struct {
	Buyers []string `json:"buyers,omitempty" doc:"Up to 1,000 to mail, even if they were before. By default, all who have not been sent their current link."`
}

type invited struct {
	Queued    int `json:"queued"`
	NoAddress int `json:"no_address" doc:"How many were left out, since the roster has no address for them."`
}

type mailCounts struct {
	Sent    int64 `json:"sent"`
	Waiting int64 `json:"waiting" doc:"At most. It includes events that may turn out to need no mail."`
	Failed  int64 `json:"failed" doc:"Refused by the server for good, or tried for a day."`
	Dropped int64 `json:"dropped" doc:"No longer true when their turn came."`
	Repeats int64 `json:"repeats" doc:"May have arrived twice, since a node or the mail server failed while they were sent."`
}

func (s *server) mailRoutes() {
	operator(s, op(http.MethodPost, "/sales/{sale}/roster/invite", "invite-roster", "Mail personal links"), s.invite)
	operator(s, op(http.MethodGet, "/sales/{sale}/mail", "count-mail", "Count a sale's mail"), s.countMail)
	operator(s, op(http.MethodPost, "/sales/{sale}/mail/resend", "resend-mail", "Send failed mail again"), s.resendMail)
}

func (s *server) invite(ctx context.Context, in *struct {
	SalePath
	Body *invitation
}) (*body[invited], error) {
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return nil, err
	}
	result, err := s.mail.Invite(ctx, state.Sale, valueOr(in.Body, invitation{}).Buyers)
	if err != nil {
		return nil, err
	}
	noteCount(ctx, result.Queued)
	return reply(invited(result))
}

func (s *server) countMail(ctx context.Context, in *SalePath) (*body[mailCounts], error) {
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return nil, err
	}
	counts, err := s.mail.Counts(ctx, state.Sale)
	if err != nil {
		return nil, err
	}
	return reply(mailCounts(counts))
}

func (s *server) resendMail(ctx context.Context, in *SalePath) (*body[resent], error) {
	state, err := s.admin.Sale(ctx, in.Sale)
	if err != nil {
		return nil, err
	}
	count, err := s.mail.Resend(ctx, state.Sale)
	if err != nil {
		return nil, err
	}
	noteCount(ctx, count)
	return reply(resent{count})
}
