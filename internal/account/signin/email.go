package signin

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"dibs/internal/i18n"
	"dibs/internal/mail"
	"dibs/internal/sale"
)

// MailWindow is the time in which a mailbox's mails are counted. The buyer page asks for a mailed code for as long.
const MailWindow = 15 * time.Minute

const (
	codeLife = 10 * time.Minute
	// linkLife is longer than MailWindow, so somebody who uses up another's mails leaves them a link that works.
	linkLife = time.Hour
	// A mailbox gets maxMails in any MailWindow, and maxWrong wrong codes in a wrongWindow.
	maxMails    = 3
	maxWrong    = 20
	wrongWindow = 24 * time.Hour
	// backlogMinutes bounds the wait of a code in the outbox, so that it arrives with time to be typed.
	backlogMinutes = 5
)

var (
	errWrongCode = sale.Refuse(sale.CodeUnauthorized, "signin.wrongCode")
	errOldLink   = sale.Refuse(sale.CodeUnauthorized, "signin.oldLink")
)

// mailbox is an address that somebody gave, and whom it stands for.
type mailbox struct {
	sale *sale.Sale
	key  Key
	// address is where mail goes. For a stranger to the roster it is empty, and so is who.
	address string
	who     sale.Identity
}

// mailboxOf treats a stranger to the roster like anybody else, so that no answer tells the two apart.
func (s *Service) mailboxOf(ctx context.Context, saleID, typed string) (mailbox, error) {
	current, err := s.saleOffering(ctx, saleID, sale.WayEmail)
	if err != nil {
		return mailbox{}, err
	}
	address, err := sale.ParseAddress("email", typed)
	if err != nil {
		return mailbox{}, err
	}
	if !current.AllowsDomain(sale.DomainOf(address)) {
		return mailbox{}, refuseDomain(current)
	}
	plain := sale.Mailbox(address)
	box := mailbox{sale: current, key: Key{current.Key, s.Keys.secret("mailbox", current.Key, plain)}}
	if current.Audience != sale.AudienceRoster {
		box.address = plain
		box.who = identity(current, sale.WayEmail, plain, sale.Member{})
		return box, nil
	}
	member, err := s.Engine.MemberAt(ctx, saleID, address)
	if member.Buyer != "" {
		box.address = member.Email
		box.who = identity(current, sale.WayEmail, "", member)
	}
	return box, err
}

func refuseDomain(current *sale.Sale) error {
	return sale.Refuse(sale.CodeNotEligible, "signin.otherDomain",
		sale.Text("domains", strings.Join(current.EmailDomains, ", ")))
}

// AskForCode mails a code and a link, within the limits. It reports whether mail is slow or failing just now.
func (s *Service) AskForCode(
	ctx context.Context, saleID, typed, solution string, language i18n.Language,
) (delayed bool, err error) {
	box, err := s.mailboxOf(ctx, saleID, typed)
	if err != nil {
		return false, err
	}
	if err := s.Mail.CheckMayMail(box.sale); err != nil {
		return false, err
	}
	server, _ := s.Mail.Connection.Get()
	ask := &request{box: box, language: language, rate: server.Rate}
	if box.sale.LargestNumber() > 0 || solution != "" {
		work, err := s.Keys.check(box.sale, solution, s.Engine.Now())
		if err != nil {
			return false, err
		}
		ask.work = Key{box.sale.Key, work.challenge}
		ask.workExpires = work.expires
	}
	err = s.take(ctx, &step{records: []Key{box.key, ask.work}, mostCodes: ask.mostCodes(), apply: ask.apply})
	return err == nil && ask.delayed, err
}

// request asks for a code.
type request struct {
	box      mailbox
	language i18n.Language
	rate     int64
	// work is zero if none was asked for.
	work        Key
	workExpires time.Time

	delayed bool
}

func (r *request) mostCodes() int64 { return r.rate * backlogMinutes }

func (r *request) apply(b *Batch) error {
	if b.WaitingCodes >= r.mostCodes() {
		return &sale.Error{Code: sale.CodeBusy, RetryAfter: 10 * time.Second, Message: sale.NewMessage("signin.backlog")}
	}
	r.delayed = b.MailFails || b.WaitingCodes >= r.rate
	record := b.Stored[r.box.key]
	recent := since(record.Asked, b.Now.Add(-MailWindow))
	if len(recent) >= maxMails {
		return nil
	}
	if r.work != (Key{}) && !b.useUp(r.work, r.workExpires) {
		return nil
	}
	record.Asked = append(recent, b.Now)
	record.keepUntil(b.Now.Add(MailWindow))
	b.put(r.box.key, record)
	if r.box.address != "" {
		m := mail.NewMessage(r.box.sale.Key, "code-"+rand.Text(), mail.KindCode, r.box.who.Buyer, b.Now)
		m.Address = r.box.address
		m.Language = r.language
		b.Mail = append(b.Mail, m)
		b.WaitingCodes++
	}
	return nil
}

// since returns the times that are after one.
func since(times []time.Time, oldest time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(t time.Time) bool { return !t.After(oldest) })
}

func (r *Record) keepUntil(t time.Time) {
	if t.After(r.ExpiresAt) {
		r.ExpiresAt = t
	}
}

// ByEmail exchanges a mailed code, or the secret of a mailed link, for a token. Neither is used up by that.
func (s *Service) ByEmail(ctx context.Context, saleID, typed, code string, language i18n.Language) (string, error) {
	box, err := s.mailboxOf(ctx, saleID, typed)
	if err != nil {
		return "", err
	}
	code = strings.Join(strings.FieldsFunc(norm.NFKC.String(code), isSeparator), "")
	isLink := len(code) == stampDigits+2*secretBytes
	if isLink && !s.Keys.linkWorks(box, strings.ToLower(code), s.Engine.Now()) {
		return "", errOldLink
	}
	isRight := func(askedAt time.Time) bool {
		return same(s.Keys.code(box.who, box.address, askedAt), code) && box.address != ""
	}
	err = s.take(ctx, &step{records: []Key{box.key}, apply: func(b *Batch) error {
		if !isLink {
			if err := b.tryCode(box.key, isRight); err != nil {
				return err
			}
		}
		b.remember(contactOf(box.who, box.address, language))
		return nil
	}})
	if err != nil {
		return "", err
	}
	return s.issue(sale.WayEmail, box.who)
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// tryCode counts a wrong code against a mailbox, and takes none once there were too many.
func (b *Batch) tryCode(key Key, isRight func(askedAt time.Time) bool) error {
	record := b.Stored[key]
	if b.Now.Sub(record.WrongSince) >= wrongWindow {
		record.Wrong = 0
		record.WrongSince = b.Now
	}
	unlocksAt := record.WrongSince.Add(wrongWindow)
	if record.Wrong >= maxWrong {
		wait := unlocksAt.Sub(b.Now)
		return &sale.Error{Code: sale.CodeRateLimited, RetryAfter: wait, Message: sale.NewMessage("signin.useLink")}
	}
	live := since(record.Asked, b.Now.Add(-codeLife))
	if slices.ContainsFunc(live, isRight) {
		return nil
	}
	// With no code to guess there is nothing to count, so made-up addresses leave no rows.
	if len(live) > 0 {
		record.Wrong++
		record.keepUntil(unlocksAt)
		b.put(key, record)
	}
	return errWrongCode
}

// proofOf lists what a mailed secret stands for. A new personal code or address ends the secrets from before.
func proofOf(who sale.Identity, address, when string) []string {
	return []string{who.Buyer, strconv.FormatInt(who.Scope.CodeID, 10), address, when}
}

func (k Keys) code(who sale.Identity, address string, askedAt time.Time) string {
	sum := k.sum("code", who.Scope.Sale, proofOf(who, address, strconv.FormatInt(askedAt.UnixMicro(), 10))...)
	return fmt.Sprintf("%06d", binary.BigEndian.Uint64(sum)%1_000_000)
}

// linkSecret begins with the time at which it expires.
func (k Keys) linkSecret(who sale.Identity, address string, expires time.Time) string {
	stamp := formatStamp(expires)
	return stamp + k.secret("link", who.Scope.Sale, proofOf(who, address, stamp)...)
}

func (k Keys) linkWorks(box mailbox, secret string, now time.Time) bool {
	expires := readStamp(secret)
	return same(k.linkSecret(box.who, box.address, expires), secret) && box.address != "" && now.Before(expires)
}

// MailSecrets is mail.Secrets. As in a personal link, the fragment has only letters and digits, and marks its end.
func (k Keys) MailSecrets(s *sale.Sale, m mail.Message, member sale.Member, now time.Time) (code, fragment string, works bool) {
	if s.Audience != sale.AudienceRoster {
		member = sale.Member{Email: m.Buyer}
	}
	who := identity(s, sale.WayEmail, m.Buyer, member)
	works = s.Offers(sale.WayEmail) && member.Email == m.Address && now.Sub(m.CreatedAt) < codeLife
	secret := k.linkSecret(who, m.Address, m.CreatedAt.Add(linkLife))
	return k.code(who, m.Address, m.CreatedAt), fmt.Sprintf("m%xx%xz", m.Address, secret), works
}
