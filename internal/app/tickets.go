package app

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"time"
)

// ticketKeyLife is how long new tickets are made with one key. The keys before and after it are accepted too.
const ticketKeyLife = 12 * time.Hour

// shareTickets lets a client resume a TLS 1.3 session on any node that has the same secrets. Such a session makes
// keys of its own, so whoever learns those secrets can read no traffic. That is not so in TLS 1.2, whose tickets
// therefore stay each node's own.
func shareTickets(config *tls.Config, secrets Secrets) {
	own := new(tls.Config)
	keeper := func(state tls.ConnectionState) *tls.Config {
		if state.Version < tls.VersionTLS13 {
			return own
		}
		period := time.Now().Unix() / int64(ticketKeyLife.Seconds())
		shared := new(tls.Config)
		shared.SetSessionTicketKeys([][32]byte{
			secrets.ticketKey(period), secrets.ticketKey(period - 1), secrets.ticketKey(period + 1),
		})
		return shared
	}
	config.WrapSession = func(state tls.ConnectionState, session *tls.SessionState) ([]byte, error) {
		return keeper(state).EncryptTicket(state, session)
	}
	config.UnwrapSession = func(ticket []byte, state tls.ConnectionState) (*tls.SessionState, error) {
		return keeper(state).DecryptTicket(ticket, state)
	}
}

// ticketKey needs both secrets, since the shop's login may know only one.
func (s Secrets) ticketKey(period int64) [32]byte {
	mac := hmac.New(sha256.New, []byte(s.AdminKey))
	_, _ = fmt.Fprintf(mac, "tls ticket %d %s", period, s.BuyerSecret)
	return [32]byte(mac.Sum(nil))
}
