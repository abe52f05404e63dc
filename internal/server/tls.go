package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/httplimit"
)

// serveTLS puts TLS over the listener, and starts what goes with it. That ends with ctx, and nothing waits for it,
// as an order for a certificate cannot be interrupted.
func (s *Server) serveTLS(ctx context.Context) net.Listener {
	s.http.ErrorLog = log.New(withoutHandshakes{s.http.ErrorLog.Writer()}, "", 0)
	go s.certificate.Run(ctx)
	if host, port, _ := net.SplitHostPort(s.config.Listen); port == "443" {
		go s.redirectToHTTPS(ctx, net.JoinHostPort(host, "80"))
	}
	return tls.NewListener(s.listener, s.certificate.TLSConfig())
}

// redirectToHTTPS serves those who type the host's name. Nothing else needs port 80, so another program may have it.
func (s *Server) redirectToHTTPS(ctx context.Context, address string) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		s.log.Warn("plain HTTP is not redirected to HTTPS", "error", err)
		return
	}
	plain := &http.Server{
		ReadTimeout: 5 * time.Second, WriteTimeout: 5 * time.Second, MaxHeaderBytes: 8 << 10, ErrorLog: s.http.ErrorLog,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			target := *s.Origin
			target.Path, target.RawQuery = r.URL.Path, r.URL.RawQuery
			w.Header().Set("Cache-Control", "no-store")
			http.Redirect(w, r, target.String(), http.StatusPermanentRedirect)
		}),
	}
	plain.SetKeepAlivesEnabled(false)
	context.AfterFunc(ctx, func() { _ = plain.Close() })
	_ = plain.Serve(new(httplimit.Connections).Watch(plain, listener)) // It ends when it is closed.
}

// withoutHandshakes drops net/http's line for each failed handshake, which it offers no way to turn off. Port
// scanners cause thousands a day, and each has a visitor's IP address.
type withoutHandshakes struct{ io.Writer }

func (w withoutHandshakes) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		return len(line), nil
	}
	return w.Writer.Write(line)
}
