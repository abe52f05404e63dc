package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	modeSignup = "signup"
	modeCycle  = "cycle"
	modeSeed   = "seed"
	modeBurst  = "burst"
	modeTiming = "timing"

	modeEligibility = "eligibility"
	modeRoutes      = "routes"
	modeSync        = "sync"
)

const modeHelp = `signup: post new addresses for -seconds and wait for their mail
cycle:  sign up, wait for the mail, follow its link and confirm, for -seconds
seed:   run -count cycles, to fill a server with confirmed subscribers
burst:  post -count signups to an Assent that mails through the fake at -resend
timing: compare Assent's signup latency for -count addresses in each state
eligibility: time Assent's check of 1,000 random addresses, of the -count that -run seeded
routes: time Assent's other routes, one call at a time, on the -count that -run seeded
sync:   confirm -count readers, and time opt-outs to the fake at -resend while their syncs wait
`

// defaultCounts has an entry for every mode.
var defaultCounts = map[string]int{
	modeSignup: 0, modeCycle: 0, modeSeed: 100_000, modeBurst: 10_000, modeTiming: 1000,
	modeEligibility: 100_000, modeRoutes: 100_000, modeSync: 10_000,
}

// keyedModes call Assent's private API.
var keyedModes = []string{modeTiming, modeEligibility, modeRoutes, modeSync}

const maxAddresses = 5_000_000

type options struct {
	server, smtp, resend  netip.AddrPort
	replica               netip.AddrPort
	target, mode, run     string
	list, collection, key string
	clients, seconds      int
	max, count, pid       int
	drain, cooldown       time.Duration
	latency               time.Duration
	scatter               bool
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	server := flags.String("url", "", "the running server, as http://127.0.0.1:PORT (loopback only)")
	replica := flags.String("replica", "", "a second server on the same database, like -url; it gets half of the connections")
	smtp := flags.String("smtp", "2525", "where the SMTP sink listens: PORT or HOST:PORT (loopback only)")
	resend := flags.String("resend", "2526", "burst, sync: where the Resend fake listens, like -smtp; its API key is "+resendKey)
	flags.StringVar(&o.target, "target", "assent", "assent, assent-verify, listmonk or pocketbase")
	flags.StringVar(&o.mode, "mode", modeSignup, modeHelp)
	flags.IntVar(&o.clients, "clients", 64, "concurrent clients, 1 to 1024")
	flags.IntVar(&o.seconds, "seconds", 8, "signup, cycle: how long clients start new work, 1 to 600")
	flags.IntVar(&o.max, "max", 1_000_000, "signup, cycle: most addresses to use, 1 to 5000000")
	flags.IntVar(&o.count, "count", 0, "addresses, up to 5000000 (default: seed, eligibility and routes 100000, burst and sync 10000, timing 1000)")
	flags.IntVar(&o.pid, "pid", 0, "the server's process ID, to report its peak resident memory (Linux)")
	flags.DurationVar(&o.drain, "drain", 30*time.Second, "longest wait for outstanding mail or a sync, up to 10m")
	flags.DurationVar(&o.cooldown, "cooldown", time.Minute, "timing: the server's cooldown, up to 10m")
	flags.DurationVar(&o.latency, "latency", 0, "burst, sync: how long the Resend fake takes to answer")
	flags.StringVar(&o.run, "run", uniqueRun(), "RUN in the addresses uRUNxN@load.test")
	flags.BoolVar(&o.scatter, "scatter", false, "start each address with a hash, so that they fall all over an index, as real ones do")
	flags.StringVar(&o.list, "list", "", "listmonk: the list's UUID; assent: the list's key (default weekly)")
	flags.StringVar(&o.collection, "collection", "users", "pocketbase: the auth collection")
	flags.StringVar(&o.key, "key", "", "assent-verify, timing, eligibility, routes, sync: the API key")
	err := flags.Parse(args)
	if err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q; see -h", flags.Arg(0))
	}

	if o.server, err = parseServer(*server); err != nil {
		return o, fmt.Errorf("-url: %w", err)
	}
	if o.replica, err = parseServer(cmp.Or(*replica, *server)); err != nil {
		return o, fmt.Errorf("-replica: %w", err)
	}
	if o.smtp, err = parseLoopback(*smtp); err != nil {
		return o, fmt.Errorf("-smtp: %w", err)
	}
	if o.resend, err = parseLoopback(*resend); err != nil {
		return o, fmt.Errorf("-resend: %w", err)
	}
	if o.count == 0 {
		o.count = defaultCounts[o.mode]
	}
	return o, o.check()
}

func (o options) check() error {
	switch _, known := defaultCounts[o.mode]; {
	case !known:
		return errors.New("-mode must be signup, cycle, seed, burst, timing, eligibility, routes or sync")
	case o.clients < 1, o.clients > 1024, o.seconds < 1, o.seconds > 600:
		return errors.New("-clients or -seconds is out of range; see -h")
	case o.max < 1, o.max > maxAddresses, o.count < 0, o.count > maxAddresses:
		return errors.New("-max or -count is out of range; see -h")
	case o.drain <= 0, o.drain > 10*time.Minute, o.cooldown <= 0, o.cooldown > 10*time.Minute:
		return errors.New("-drain or -cooldown is out of range; see -h")
	case !regexp.MustCompile(`^[a-z0-9]{1,32}$`).MatchString(o.run):
		return errors.New("-run must be 1 to 32 lower-case letters or digits")
	case o.mode == modeBurst && o.target != "assent" && o.target != "assent-verify":
		return errors.New("-mode burst needs -target assent or assent-verify")
	case slices.Contains(keyedModes, o.mode) && (o.target != "assent" || o.key == ""):
		return fmt.Errorf("-mode %s needs -target assent and -key", o.mode)
	}
	return nil
}

func uniqueRun() string { return strconv.FormatInt(time.Now().UnixMilli(), 36) }

func (o options) address(run string, n int) string {
	address := fmt.Sprintf("u%sx%d@load.test", run, n)
	if o.scatter {
		return fmt.Sprintf("%08x.%s", crc32.ChecksumIEEE([]byte(address)), address)
	}
	return address
}

func (o options) assentList() string { return cmp.Or(o.list, "weekly") }

// mailAddress is where this run receives the server's mail.
func (o options) mailAddress() netip.AddrPort {
	if o.mode == modeBurst {
		return o.resend
	}
	return o.smtp
}

func parseServer(raw string) (netip.AddrPort, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" || u.Port() == "" || u.User != nil || (u.Path != "" && u.Path != "/") {
		return netip.AddrPort{}, errors.New("must look like http://127.0.0.1:PORT")
	}
	return parseLoopback(u.Host)
}

// parseLoopback reads PORT or HOST:PORT and refuses all but loopback, so that
// the load cannot be aimed at someone else's server. It resolves no names.
func parseLoopback(raw string) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(raw)
	if err != nil {
		host, port = "localhost", raw
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddrPort(net.JoinHostPort(host, port))
	if err != nil || !address.Addr().IsLoopback() {
		return netip.AddrPort{}, fmt.Errorf("%q is not a loopback address and port", raw)
	}
	return address, nil
}
