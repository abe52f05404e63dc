// Command bench puts load on a running double opt-in or email verification
// server on loopback, receives its mail, and prints one line of JSON.
//
//	go run ./bench -url http://127.0.0.1:8080 -mode cycle
//
// Start Assent with ASSENT_CONFIG=bench/assent.toml and
// ASSENT_SMTP_URL=smtp://127.0.0.1:2525?tls=none. For a burst, replace the
// latter with ASSENT_RESEND_BASE_URL=http://127.0.0.1:2526 and
// ASSENT_RESEND_API_KEY=re_bench. The flag -h lists the modes.
//
// The modes routes and sync send webhooks, and need
// ASSENT_RESEND_WEBHOOK_SECRET=whsec_YXNzZW50LXRlc3Qtc2lnbmluZy1rZXkh. For sync,
// use bench/sync.toml and set both the SMTP and the Resend variables. It leaves
// its backlog behind, so give each run a copy of the database.
//
// "bench relay" adds a delay between the server and its database.
//
// The exit status is 1 after an error, a lost or repeated mail or a mail without
// a link, and 2 if the run could not start.
package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"runtime/debug"
)

func main() {
	// The server shares these cores, so spend memory to save their time.
	debug.SetGCPercent(800)

	if len(os.Args) > 1 && os.Args[1] == "relay" {
		exitOn(relay(os.Args[2:]))
		return
	}
	result, err := measure(os.Args[1:])
	exitOn(err)
	exitOn(json.NewEncoder(os.Stdout).Encode(result))
	if !result.clean() {
		os.Exit(1)
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func measure(args []string) (*report, error) {
	opts, err := parseOptions(args)
	if err != nil {
		return nil, err
	}
	if opts.pid != 0 {
		if _, err := peakRSS(opts.pid); err != nil {
			return nil, fmt.Errorf("-pid: %w", err)
		}
	}
	target, err := newTarget(opts)
	if err != nil {
		return nil, err
	}
	mailbox, err := net.Listen("tcp", opts.mailAddress().String())
	if err != nil {
		return nil, err
	}
	defer mailbox.Close()

	result := newRun(opts, target).execute(mailbox)
	if opts.pid != 0 {
		if result.PeakRSS, err = peakRSS(opts.pid); err != nil {
			result.addError(fmt.Errorf("the server is gone: %w", err))
		}
	}
	return result, nil
}
