package demo

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"dibs/internal/tools/client"
	"dibs/internal/web"
)

//go:embed shoe.svg
var shoe []byte

const checkoutPage = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Pretend checkout</title><style>%s main { max-width: 26rem; margin: 12vh auto; }</style>
<main class="card"><h1>Pretend checkout</h1><p>Your shop's own payment page goes here. No money moves.</p>
<p lang="zh">这里是模拟收银台，不会真的扣款。</p><form method="post"><button class="primary">Pretend to pay · 模拟支付</button></form></main>`

// startCheckout stands in for a shop's own site, and returns its address.
func startCheckout(ctx context.Context, node *client.Client) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	picture := web.NewBody("image/svg+xml", shoe)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /shoe.svg", func(w http.ResponseWriter, r *http.Request) {
		picture.Serve(w, r, web.OneSecond)
	})
	mux.HandleFunc("GET /pay/{order}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, checkoutPage, web.BaseStyle)
	})
	mux.HandleFunc("POST /pay/{order}", func(w http.ResponseWriter, r *http.Request) {
		path := "/orders/" + url.PathEscape(r.PathValue("order")) + "/confirm"
		if _, err := client.Admin[struct{}](r.Context(), node, http.MethodPost, path, ""); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		http.Redirect(w, r, node.URL+"/s/spring-drop", http.StatusSeeOther)
	})
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), nil
}
