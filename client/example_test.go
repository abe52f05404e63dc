package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/assent-mail/assent/client"
)

// Verify a user. The server here captures its mail, so the example can play the user too.
func Example() {
	url, stop := throwawayServer()
	defer stop()
	ctx := context.Background()

	assent, err := client.New(url, apiKey, nil)
	if err != nil {
		log.Fatal(err)
	}
	for range 2 { // a double click
		created, err := assent.CreateVerification(ctx, client.VerificationRequest{IdempotencyKey: "signup-42", UserID: "42", Email: "ada@example.org"})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(created.Status, "replayed:", created.Replayed)
	}

	mail, err := assent.WaitForMail(ctx, "ada@example.org")
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		switch verified, err := assent.ConsumeToken(ctx, client.Answer{Token: mail.Token()}); {
		case errors.Is(err, client.ErrAlreadyConsumed):
			fmt.Println("that link has been used")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println("user", verified.UserID, "reads", verified.Email)
		}
	}
	// Output:
	// pending replayed: false
	// pending replayed: true
	// user 42 reads ada@example.org
	// that link has been used
}

func ExampleClient_Events() {
	url, stop := throwawayServer()
	defer stop()
	ctx := context.Background()

	assent, err := client.New(url, apiKey, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := assent.Subscribe(ctx, client.Signup{Email: "ada@example.org", Consent: true, Lists: []string{"weekly"}}); err != nil {
		log.Fatal(err)
	}

	var handled int64 // store it in the transaction that applies the event
	for event, err := range assent.Events(ctx, handled) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Subscriber != nil {
			fmt.Println(event.Type, event.List, event.Subscriber.Email)
		}
		handled = event.Seq
	}
	fmt.Println("a position to go on from:", handled > 0)
	// Output:
	// subscription.requested weekly ada@example.org
	// a position to go on from: true
}

// A test run is safe on a live deployment, and needs only a key with the scope test.
func ExampleClient_OpenTestRun() {
	url, stop := throwawayServer()
	defer stop()
	ctx := context.Background()

	assent, err := client.New(url, apiKey, nil)
	if err != nil {
		log.Fatal(err)
	}
	run, err := assent.OpenTestRun(ctx, client.TestRunRequest{MailBudget: 1})
	if err != nil {
		log.Fatal(err)
	}
	created, err := assent.CreateVerification(ctx, client.VerificationRequest{UserID: run.UserID("ada"), Email: run.Email("ada"), Mode: client.ModeCode})
	if err != nil {
		log.Fatal(err)
	}
	mail, err := assent.WaitForTestMail(ctx, run.ID, run.Email("ada"))
	if err != nil {
		log.Fatal(err)
	}
	verified, err := assent.ConsumeCode(ctx, created.ID, client.Answer{Code: mail.Code})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verified.Status, assent.DeleteTestRun(ctx, run.ID))
	// Output: consumed <nil>
}

func ExampleWebhooks_Handler() {
	webhooks, err := client.NewWebhooks("whsec_c2VjcmV0IGZyb20gYXNzZW50LnRvbWw=")
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /hooks/assent", webhooks.Handler(func(_ *http.Request, event *client.Event) error {
		if v := event.Verification; v != nil && v.Status == client.VerificationConsumed {
			fmt.Println("user", v.UserID, "reads", v.Email)
		}
		return nil
	}))
}
