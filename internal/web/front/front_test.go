package front

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

const patience = 30 * time.Second

// echo answers with all that it was asked.
func echo(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	r.Header.Del("Cache-Control") // The server adds one for Pragma.
	answer := fmt.Sprintln(r.Method, r.Host, r.URL, r.Header, string(body), err)
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("X-Text", r.URL.Query().Get("text"))
	switch r.URL.Path {
	case "/panic":
		panic("on purpose")
	case "/empty":
		w.WriteHeader(http.StatusNoContent)
	case "/large":
		answer = strings.Repeat("x", 100_000)
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	case "/last":
		w.Header().Set("Connection", "close")
	}
	_, _ = io.WriteString(w, answer) //nolint:gosec // It is plain text.
}

type testServer struct {
	*http.Server
	front   *Listener
	address string
}

func start(t testing.TB, handler http.HandlerFunc, withFront bool) testServer {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := testServer{address: listener.Addr().String(), Server: &http.Server{
		Handler: handler, ReadTimeout: patience, IdleTimeout: patience, ErrorLog: log.New(io.Discard, "", 0),
	}}
	if withFront {
		s.front = Listen(listener, s.Server, func(r *http.Request) bool { return r.URL.Path != "/long" })
		listener = s.front
	}
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s testServer) send(t testing.TB, text string) *net.TCPConn {
	conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, text)
	return conn.(*net.TCPConn)
}

// answers returns what a client makes of all that a connection gives.
func answers(conn net.Conn) (all []string) {
	reader := bufio.NewReader(conn)
	for {
		resp, err := http.ReadResponse(reader, nil)
		if err != nil {
			return all
		}
		body, _ := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		all = append(all, fmt.Sprint(resp.Status, resp.Close, resp.Header["X-Text"], string(body)))
	}
}

func FuzzItAnswersAsTheServerDoes(f *testing.F) {
	const get, post = "GET / HTTP/1.1\r\nHost: a\r\n", "POST /?q HTTP/1.1\r\nHost: a\r\n"
	for _, seed := range []string{
		get + "\r\n",
		post + "Content-Length: 2\r\n\r\n{}",
		post + "Content-Length: 2\r\n\r\n{}\r\n",
		post + "Content-Length: 2\r\nContent-Length: 3\r\n\r\n{}",
		post + "Content-Length: 9000\r\n\r\n" + strings.Repeat("x", 9000),
		post + "Content-Length: 9223372036854775807\r\n\r\n",
		post + "Content-Length : 2\r\n\r\n{}",
		post + "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
		post + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n{}",
		get + "Cookie: " + strings.Repeat("x", 3000) + "\r\n\r\n",
		get + "Cookie: " + strings.Repeat("x", 9000) + "\r\n\r\n",
		get + "Connection: close\r\n\r\n",
		get + "X: 1\r\nx: 2\r\n\r\n",
		get + "X: 1\r\n 2\r\n\r\n",
		get + "X Y: 1\r\n\r\n",
		"\r\n" + get + "\r\n",
		get + "Host: b\r\n\r\n",
		get + "X: \x01\r\n\r\n",
		"GET / HTTP/1.1\nHost: a\n\n",
		"GET / HTTP/1.1\r\n\r\n",
		"GET / HTTP/1.0\r\n\r\n",
		"GET http://b/ HTTP/1.1\r\n\r\n",
		"GET /?text=a%0d%0aSet-Cookie:%20b HTTP/1.1\r\nHost: a\r\n\r\n",
		"OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n",
		"nonsense\r\n\r\n",
	} {
		f.Add(seed)
	}
	for _, path := range []string{"/long", "/empty", "/large", "/last", "/panic"} {
		f.Add("GET " + path + " HTTP/1.1\r\nHost: a\r\n\r\n")
	}
	plain, fronted := start(f, echo, false), start(f, echo, true)
	f.Fuzz(func(t *testing.T, request string) {
		var got [2][]string
		for i, s := range []testServer{plain, fronted} {
			conn := s.send(t, get+"\r\n"+request+get+"\r\n")
			_ = conn.CloseWrite()
			got[i] = answers(conn)
		}
		if want := fmt.Sprintf("%q", got[0]); fmt.Sprintf("%q", got[1]) != want || len(got[0]) == 0 {
			t.Errorf("got %.300q\nwant %.300q", got[1], got[0])
		}
	})
}

func TestAShortRequestNeverReachesTheServer(t *testing.T) {
	s := start(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, "%T", w) }, true)
	for path, want := range map[string]string{"/": "*front.response", "/long": "*http.response"} {
		conn := s.send(t, "POST "+path+" HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 2\r\n\r\n")
		_, _ = io.WriteString(conn, "{}")
		if got := answers(conn); len(got) != 1 || !strings.HasSuffix(got[0], want) {
			t.Errorf("%s gives %q", path, got)
		}
	}
}

func TestAHandlerHearsThatItsClientHungUp(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n{}"
	for _, request := range []string{"GET / HTTP/1.1\r\nHost: a\r\n\r\n", post, post + "\r\n"} {
		heard := make(chan struct{})
		s := start(t, func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			close(heard)
		}, true)
		_ = s.send(t, request).Close()
		select {
		case <-heard:
		case <-time.After(patience):
			t.Fatalf("after %q it did not", request)
		}
	}
}

func TestStoppingAnswersTheOpenRequestAndClosesTheIdle(t *testing.T) {
	begun, finish := make(chan struct{}), make(chan struct{})
	s := start(t, func(http.ResponseWriter, *http.Request) {
		close(begun)
		<-finish
	}, true)
	idle := s.send(t, "")
	busy := s.send(t, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	<-begun
	_ = s.front.Close()
	if _, err := io.ReadAll(idle); err != nil {
		t.Errorf("the idle connection gives %v", err)
	}
	close(finish)
	s.front.Drain(t.Context())
	if got := answers(busy); len(got) != 1 || !strings.HasPrefix(got[0], "200 OKtrue") {
		t.Errorf("the open request gets %q", got)
	}
}
