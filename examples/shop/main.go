// Command shop is a small shop in front of Dibs, with a pretend login and pretend money.
//
//	go run ./examples/shop
//
// Only this file is special to the example: it starts a throwaway Dibs. The
// others use nothing but the HTTP API, as your own shop would.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"dibs/internal/app"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8090", "address to serve the shop on")
	hold := flag.Int("hold", 60, "seconds that a buyer has to pay")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *listen, *hold)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "shop:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, listen string, hold int) (err error) {
	node, err := app.StartThrowaway(ctx, "127.0.0.1:0", slog.Default())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -listen", err)
	}
	address := "http://" + listener.Addr().String()
	api := dibs{url: node.URL, adminKey: node.Secrets.AdminKey, buyerSecret: node.Secrets.BuyerSecret}
	s, err := openShop(ctx, api, address, hold)
	if err != nil {
		return err
	}
	fmt.Printf("The shop is open at %s. Pay late, once the pair has gone to somebody else, to see a refund.\n", address)
	server := &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
