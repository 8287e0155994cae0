package main

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"

	"dibs/internal/tools/client"
)

// doNotingResend also reports whether the request went out more than once. If a connection
// breaks, net/http sends one that has an Idempotency-Key again, and tells only of the last answer.
func doNotingResend(ctx context.Context, api *client.Client, r client.Request) (reply client.Reply, resent bool, err error) {
	var sendings atomic.Int64
	trace := &httptrace.ClientTrace{WroteHeaders: func() { sendings.Add(1) }}
	reply, err = api.Do(httptrace.WithClientTrace(ctx, trace), r)
	return reply, sendings.Load() > 1, err
}
