package signin

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"dibs/internal/account/token"
	"dibs/internal/i18n"
	"dibs/internal/sale"
)

const (
	// TripLife is how long a buyer may take at a provider.
	TripLife = 30 * time.Minute
	// providerTimeout bounds a call to a provider, and providerConnections the calls to one at a time.
	providerTimeout     = 10 * time.Second
	providerConnections = 64
	// maxAnswer bounds what is read from a provider.
	maxAnswer = 1 << 20
)

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxConnsPerHost = providerConnections
	transport.MaxIdleConnsPerHost = providerConnections
	// A ticket or a client's secret must not be passed on to wherever a redirect leads.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: providerTimeout, CheckRedirect: stay}
}

// protocol is how one kind of provider is spoken to. An error that is no refusal says that the provider fails.
type protocol interface {
	isSetUp() bool
	// loginURL returns where to send the buyer.
	loginURL(ctx context.Context, t trip) (string, error)
	// person asks whom the query of the buyer's return stands for.
	person(ctx context.Context, t trip, query url.Values) (person, error)
	// test tries the connection with no buyer.
	test(ctx context.Context, callback string) error
}

// person is whom a provider vouches for.
type person struct {
	id string
	// isAddress says that the id is the address.
	isAddress bool
	// address is empty unless it is verified, and domain is the one that the provider vouches for.
	address, domain string
	groups          []string
	// skipsDomains is set by a provider that knows only its own people.
	skipsDomains bool
}

type provider struct {
	protocol
	// failure is why the last call from this node failed, or nil.
	failure atomic.Pointer[string]
}

// trip is one buyer's way to a provider and back. Nothing of it is stored: its state is signed, and tied to a secret
// in the browser's cookie, so any node can finish it.
type trip struct {
	state, callback string
	// nonce and verifier follow from the state, and only Dibs can work them out.
	nonce, verifier string
	// wantsGroups says that the sale has some.
	wantsGroups bool
}

// Visit is a browser's request at either end of a trip.
type Visit struct {
	Way sale.Way
	// Browser is the secret in its cookie, and Callback the address to which the provider sends it back.
	Browser, Callback string
}

func (k Keys) newState(current *sale.Sale, v Visit, language i18n.Language, now time.Time) string {
	return k.signState(current.Key, v, strings.Join([]string{
		formatStamp(now.Add(TripLife)), rand.Text(), string(language), current.ID,
	}, "."))
}

func (k Keys) signState(key sale.Key, v Visit, text string) string {
	return text + "." + k.secret("state", key, string(v.Way), v.Browser, text)
}

func (k Keys) tripOf(key sale.Key, v Visit, state string) trip {
	return trip{
		state: state, callback: v.Callback,
		nonce:    k.secret("nonce", key, state),
		verifier: hex.EncodeToString(k.sum("verifier", key, state)),
	}
}

// State is what a trip's state says of itself, before it has been checked.
type State struct {
	// SaleID is empty if the state is malformed.
	SaleID   string
	language i18n.Language
	expires  time.Time
	signed   string
}

// ReadState takes a state apart.
func ReadState(text string) State {
	parts := strings.Split(text, ".")
	if len(parts) != 5 || !sale.ValidID(parts[3]) {
		return State{}
	}
	return State{
		SaleID: parts[3], language: i18n.Match(parts[2]), expires: readStamp(parts[0]),
		signed: strings.Join(parts[:4], "."),
	}
}

var errForeignTrip = sale.Refuse(sale.CodeUnauthorized, "signin.foreignTrip")

// Begin returns the provider's address to send a buyer to.
func (s *Service) Begin(ctx context.Context, saleID string, v Visit, language i18n.Language) (string, error) {
	current, p, err := s.providerOf(ctx, saleID, v.Way)
	if err != nil {
		return "", err
	}
	state := s.Keys.newState(current, v, language, s.Engine.Now())
	t := s.Keys.tripOf(current.Key, v, state)
	t.wantsGroups = len(current.Groups) > 0
	address, err := p.loginURL(ctx, t)
	if err != nil {
		return "", s.noteCall(ctx, v.Way, err)
	}
	return address, nil
}

func (s *Service) providerOf(ctx context.Context, saleID string, way sale.Way) (*sale.Sale, *provider, error) {
	current, err := s.saleOffering(ctx, saleID, way)
	if err == nil && !s.IsSetUp(way) {
		err = sale.Refuse(sale.CodeUnavailable, "signin.notSetUp")
	}
	return current, s.providers[way], err
}

// Finish exchanges the query of a buyer's return for a token. A state works once.
func (s *Service) Finish(ctx context.Context, v Visit, query url.Values) (string, error) {
	text := StateIn(query)
	state := ReadState(text)
	if state.SaleID == "" || v.Browser == "" {
		return "", errForeignTrip
	}
	current, p, err := s.providerOf(ctx, state.SaleID, v.Way)
	if err != nil {
		return "", err
	}
	if !same(s.Keys.signState(current.Key, v, state.signed), text) || s.Engine.Now().After(state.expires) {
		return "", errForeignTrip
	}
	vouched, err := p.person(ctx, s.Keys.tripOf(current.Key, v, text), query)
	if err := s.noteCall(ctx, v.Way, err); err != nil {
		return "", err
	}
	who, err := s.identityOf(ctx, current, v.Way, vouched)
	if err != nil {
		return "", err
	}
	who.Groups = groupsForToken(current, vouched.groups)
	used := Key{current.Key, s.Keys.secret("trip", current.Key, text)}
	err = s.take(ctx, &step{records: []Key{used}, apply: func(b *Batch) error {
		if !b.useUp(used, state.expires) {
			return errForeignTrip
		}
		b.remember(contactOf(who, vouched.address, state.language))
		return nil
	}})
	if err != nil {
		return "", err
	}
	return s.issue(v.Way, who)
}

func (s *Service) identityOf(ctx context.Context, current *sale.Sale, way sale.Way, p person) (sale.Identity, error) {
	if sale.CheckBuyer("buyer", p.id) != nil {
		return sale.Identity{}, sale.Refuse(sale.CodeUnauthorized, "signin.noID")
	}
	if !p.skipsDomains && !current.AllowsDomain(p.domain) {
		return sale.Identity{}, refuseDomain(current)
	}
	if current.Audience != sale.AudienceRoster {
		if p.isAddress {
			p.id = sale.Mailbox(p.id)
		}
		return identity(current, way, p.id, sale.Member{}), nil
	}
	member, err := s.Engine.MemberNamed(ctx, current.ID, p.id)
	if err == nil && member.Buyer == "" {
		err = sale.Refuse(sale.CodeNotEligible, "signin.notOnRoster", sale.Text("id", p.id))
	}
	return identity(current, way, "", member), err
}

// maxGroupBytes keeps a token short enough for an address and a header.
const maxGroupBytes = 1000

// groupsForToken keeps all of a person's groups if they are few, since the sale may get more. Otherwise it keeps the
// ids of those that the sale has now.
func groupsForToken(current *sale.Sale, names []string) sale.Cells {
	if all := token.Groups(names); len(all) <= maxGroupBytes {
		return all
	}
	isForeign := func(g sale.Group) bool { return !slices.ContainsFunc(names, g.IsCalled) }
	return sale.JoinCells(sale.GroupIDs(slices.DeleteFunc(slices.Clone(current.Groups), isForeign)))
}

// CallbackPath returns where a provider sends buyers back, for every sale.
func CallbackPath(way sale.Way) string { return "/v1/sign-in/" + string(way) }
