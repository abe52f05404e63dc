// A small app that has Assent verify its users, and follows their newsletter consent in the feed.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"html/template"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/assent-mail/assent/client"
)

//go:embed pages.html
var pagesFile string

var pages = template.Must(template.New("").Funcs(template.FuncMap{"newKey": rand.Text}).Parse(pagesFile))

type app struct {
	assent *client.Client
	users  *users
}

func main() {
	assent, err := client.New(cmp.Or(os.Getenv("ASSENT_URL"), "http://127.0.0.1:8080"), os.Getenv("ASSENT_API_KEY"), nil)
	if err != nil {
		log.Fatal(err)
	}
	a := &app{assent, newUsers()}
	go a.followFeed(context.Background())

	http.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { show(w, http.StatusOK, "home", a.users.all()) })
	http.HandleFunc("POST /signup", a.signUp)
	// Mail scanners follow links, so the GET only shows a button.
	http.HandleFunc("GET /verify", func(w http.ResponseWriter, r *http.Request) { show(w, http.StatusOK, "verify", r.FormValue("token")) })
	http.HandleFunc("POST /verify", a.verify)

	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("listening on http://%s", listener.Addr())
	server := http.Server{Handler: http.NewCrossOriginProtection().Handler(http.DefaultServeMux), ReadTimeout: 10 * time.Second}
	log.Fatal(server.Serve(listener))
}

func (a *app) signUp(w http.ResponseWriter, r *http.Request) {
	user := a.users.add(r.PostFormValue("email"))
	// The key was made with the form, so a double click sends one mail.
	asked := client.VerificationRequest{IdempotencyKey: r.PostFormValue("key"), UserID: user.ID, Email: user.Email}
	if r.PostFormValue("newsletter") != "" {
		asked.Subscribe = &client.Checkbox{Lists: []string{"weekly"}, FormVersion: "2026-09", Source: "signup"}
	}
	if _, err := a.assent.CreateVerification(r.Context(), asked); err != nil {
		fail(w, err)
		return
	}
	show(w, http.StatusOK, "message", "Check your inbox")
}

func (a *app) verify(w http.ResponseWriter, r *http.Request) {
	verification, err := a.assent.ConsumeToken(r.Context(), client.Answer{IdempotencyKey: r.PostFormValue("key"), Token: r.PostFormValue("token")})
	if err != nil {
		fail(w, err)
		return
	}
	a.users.noteVerification(verification)
	show(w, http.StatusOK, "message", "Your address is verified")
}

func fail(w http.ResponseWriter, err error) {
	switch refused, _ := errors.AsType[*client.Error](err); {
	case errors.Is(err, client.ErrAlreadyConsumed):
		show(w, http.StatusOK, "message", "That link has been used")
	case errors.Is(err, client.ErrExpired), errors.Is(err, client.ErrNotFound), refused != nil && refused.Field == "token":
		show(w, http.StatusGone, "message", "That link no longer works")
	case errors.Is(err, client.ErrInvalidField) && refused.Field == "email":
		show(w, http.StatusUnprocessableEntity, "message", "That is not an email address")
	default:
		log.Print(err)
		show(w, http.StatusServiceUnavailable, "message", "That did not work")
	}
}

func show(w http.ResponseWriter, status int, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// One of the pages has a token in its URL.
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "strict-origin")
	w.WriteHeader(status)
	if err := pages.ExecuteTemplate(w, page, data); err != nil {
		log.Print(err)
	}
}
