package signin

import (
	"context"
	"sync"
	"time"

	"dibs/internal/sale"
	"dibs/internal/settings"
)

// noteCall keeps track of a provider's health, and returns what the buyer is told.
func (s *Service) noteCall(ctx context.Context, way sale.Way, err error) error {
	p := s.providers[way]
	switch {
	case err == nil:
		p.failure.Store(nil)
		return nil
	case sale.CodeOf(err) != "" || ctx.Err() != nil:
		return err
	}
	reason := settings.Reason(err)
	if p.failure.Swap(&reason) == nil {
		s.Log.Warn("a provider of sign-ins fails", "way", way, "error", reason)
	}
	return sale.Refuse(sale.CodeUnavailable, "signin.providerDown")
}

// Failure says why the last call to a provider from this node failed, or is empty.
func (s *Service) Failure(way sale.Way) string {
	if reason := s.providers[way].failure.Load(); reason != nil && s.IsSetUp(way) {
		return *reason
	}
	return ""
}

// Test tries a provider, and says in plain words what is wrong.
func (s *Service) Test(ctx context.Context, way sale.Way, callback string) error {
	if !s.IsSetUp(way) {
		return settings.ErrUnset
	}
	err := s.providers[way].test(ctx, callback)
	s.providers[way].noteTest(err)
	if err != nil {
		return settings.Explain(err)
	}
	return nil
}

// probeTimeout keeps a page from waiting long for a provider that is silent.
const probeTimeout = 3 * time.Second

// Probe brings Failure up to date for every provider that is set up. A buyer who cannot reach one never comes back
// to tell.
func (s *Service) Probe(ctx context.Context, baseURL string) {
	var probing sync.WaitGroup
	for way, p := range s.providers {
		if p.isSetUp() {
			probing.Go(func() {
				brief, cancel := context.WithTimeout(ctx, probeTimeout)
				defer cancel()
				p.noteTest(p.test(brief, baseURL+CallbackPath(way)))
			})
		}
	}
	probing.Wait()
}

func (p *provider) noteTest(err error) {
	if err == nil {
		p.failure.Store(nil)
	} else {
		p.failure.Store(new(settings.Reason(err)))
	}
}
