package app

import (
	"context"
	"net"
	"net/http"

	"dibs/internal/tools/rehearse"
)

// rehearse sends a crowd to the node's own handler, by a loopback port that needs no certificate.
func (n *Node) rehearse(ctx context.Context, crowd rehearse.Crowd) (*rehearse.Report, error) {
	// Each buyer may keep two connections and one for a visit, and both ends of each are in this process. They get up
	// to half the places.
	const socketsPerBuyer = 6
	crowd.Connections = min(crowd.Connections, n.conns.Status().Most/2/socketsPerBuyer)
	release, err := n.conns.SetAside(ctx, crowd.Connections*socketsPerBuyer)
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: n.handler, ReadTimeout: requestTimeout}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	return rehearse.Run(ctx, rehearse.Options{
		URLs:        []string{"http://" + listener.Addr().String()},
		AdminKey:    n.Secrets.AdminKey,
		BuyerSecret: n.Secrets.BuyerSecret,
		Crowd:       crowd,
	})
}
