package deploy_test

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// deploy uses the package's own assent.toml.
func deploy(t *testing.T, db harness.Database, origin, limits string) *harness.Deployment {
	t.Helper()
	return harness.DeployEmpty(t, db, harness.Options{
		Config: read(t, checkout+"/deploy/debian/assent.toml") + "[limits]\nsurge_per_hour = 0\nchallenge = \"off\"\n" + limits,
		Env:    map[string]string{"ASSENT_ORIGIN": origin},
	})
}

func TestNginxLogsHoldNoTokenOrUnsubscribeLink(t *testing.T) {
	t.Parallel()
	for name, base := range map[string]string{"own host": "", "sub-path": "/news/assent"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := freeAddress()
			proxy := startNginx(t, address)
			v := newVisitor(proxy.secure+base, proxy.roots)
			d := deploy(t, harness.SQLite, v.origin, "")
			replica := serve(t, d, address)

			v.runBothFlows(t, func(email string) string { return d.SMTP.Wait(t, email).Link })
			link, leave := d.SMTP.Messages(ana)[0].Link, v.expectConfirmed(t, ana)["unsubscribe_url"].(string)
			v.do(t, http.MethodGet, leave, "").Expect(t, http.StatusOK)
			_, token, _ := strings.Cut(link, "token=")
			const pass = "letmeinplease"

			v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			for _, url := range []string{
				link, leave, v.origin + "/inbox?pass=" + pass, v.origin + "/console/?pass=" + pass,
				strings.Replace(link, "?", "%3F", 1), strings.Replace(link, "?", "&", 1),
				strings.Replace(leave, "/u/", "//U//", 1), strings.Replace(leave, "/u/", "/u%2F", 1),
			} {
				v.do(t, http.MethodGet, url, "")
				v.do(t, http.MethodGet, "/healthz", "", "Referer", url).Expect(t, http.StatusOK)
				v.do(t, http.MethodPost, url, strings.Repeat("x", 65<<10))
				v.do(t, http.MethodGet, url, "", "Cookie", strings.Repeat("x", 9<<10)).Expect(t, http.StatusBadRequest)
				v.do(t, http.MethodGet, strings.Replace(url, proxy.secure, proxy.plain, 1), "").Expect(t, http.StatusPermanentRedirect)
			}
			expect.NoError(t, replica.stop())
			for _, url := range []string{link, leave, "/console/?pass=" + pass} {
				v.do(t, http.MethodGet, url, "", "Referer", link).Expect(t, http.StatusBadGateway)
			}

			logs := proxy.stopAndReadLogs(t)
			for line := range strings.Lines(logs) {
				if strings.Contains(line, token) || strings.Contains(line, path.Base(leave)) || strings.Contains(line, pass) {
					t.Fatalf("nginx logged a secret: %s", line)
				}
			}
			for _, entry := range []string{`/api/newsletter/confirm" 303`, `/api/newsletter/confirm" 308`, `/u/" 200`, `/u/" 413`, `/u/" 502`} {
				if !strings.Contains(logs, `"`+base+entry) {
					t.Errorf("the log lacks %s:\n%s", entry, logs)
				}
			}
		})
	}
}

func TestNginxPassesOnTheVisitorsAddressAndNoOther(t *testing.T) {
	t.Parallel()
	address := freeAddress()
	proxy := startNginx(t, address)
	serve(t, deploy(t, harness.SQLite, proxy.secure, "ip_per_minute = 1\n"), address)

	v := newVisitor(proxy.secure, proxy.roots)
	v.subscribe(t, ana, "X-Forwarded-For", "203.0.113.1").Expect(t, http.StatusAccepted)
	v.subscribe(t, ben, "X-Forwarded-For", "203.0.113.2").Expect(t, http.StatusTooManyRequests)
}

// behindNginx puts a stand-in where Assent would be, so that each limit seen is nginx's own.
func behindNginx(t *testing.T, handler http.HandlerFunc) visitor {
	t.Helper()
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	proxy := startNginx(t, upstream.Listener.Addr().String())
	return newVisitor(proxy.secure, proxy.roots)
}

func TestNginxTakesLargeBodiesOnlyWhereTheyBelong(t *testing.T) {
	t.Parallel()
	v := behindNginx(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	for route, limit := range map[string]int64{
		"/api/newsletter/subscribe": 64 << 10, "/v1/exports": 64 << 10, "/v1/eligibility": 1 << 20,
		"/v1/imports": 2 << 30, "/console/import": 2 << 30,
	} {
		for _, route := range []string{route, "/assent" + route} {
			v.do(t, http.MethodPost, route, strings.Repeat("x", int(min(limit, 2<<20)))).Expect(t, http.StatusOK)
			if got := v.announce(t, route, limit); got != http.StatusContinue {
				t.Errorf("%s answers %d to %d bytes", route, got, limit)
			}
			if got := v.announce(t, route, limit+1); got != http.StatusRequestEntityTooLarge {
				t.Errorf("%s answers %d to more than %d bytes", route, got, limit)
			}
		}
	}
}

// announce asks whether a body of that size would be taken, and sends none.
func (v visitor) announce(t *testing.T, route string, size int64) (status int) {
	t.Helper()
	conn, err := tls.Dial("tcp", strings.TrimPrefix(v.origin, "https://"), v.client.Transport.(*http.Transport).TLSClientConfig)
	expect.NoError(t, err)
	defer conn.Close()
	expect.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: assent.example.org\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", route, size)
	_, err = fmt.Fscanf(conn, "HTTP/1.1 %d", &status)
	expect.NoError(t, err)
	return status
}

func TestNginxStreamsUploadsAndExports(t *testing.T) {
	t.Parallel()
	const beginning = "email\n"
	begun := make(chan struct{}, 2)
	// Neither an upload nor a reply ever ends, so a buffer would keep it back.
	v := behindNginx(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			if _, err := io.ReadFull(r.Body, make([]byte, len(beginning))); err == nil {
				begun <- struct{}{}
			}
			_, _ = io.Copy(io.Discard, r.Body)
			return
		}
		fmt.Fprint(w, beginning)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})

	for _, route := range []string{"/v1/imports", "/console/import"} {
		rest, upload := io.Pipe()
		defer upload.Close()
		go v.client.Post(v.origin+route, "text/csv", io.MultiReader(strings.NewReader(beginning), rest)) //nolint:errcheck // it is cut off
	}
	harness.Eventually(t, "both uploads have begun to arrive", func() bool { return len(begun) == 2 })

	for _, route := range []string{"/v1/exports", "/console/export"} {
		response, err := v.client.Get(v.origin + route)
		expect.NoError(t, err)
		_, err = io.ReadFull(response.Body, make([]byte, len(beginning)))
		expect.NoError(t, cmp.Or(err, response.Body.Close()))
	}
}
