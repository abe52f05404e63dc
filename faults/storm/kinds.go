package storm

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// lease is how long a replica keeps a job without renewing it.
const lease = 10 * time.Second

// part is what a fault breaks. Each part has one fault at a time.
type part string

const (
	aReplica    part = "replica"
	thePostgres part = "postgres"
	theNetwork  part = "network"
	theDisk     part = "disk"
	resend      part = "resend"
	resendMail  part = "resend's mail"
	theRelay    part = "relay"
	recipients  part = "recipients"
	notices     part = "notices"
	endpoint    part = "endpoint"
	listmonk    part = "listmonk"
	ownClock    part = "replica's clock"
	theClock    part = "database's clock"
	// The accounts are those that send the mail.
	resendAccount part = "account at resend"
	relayAccount  part = "account at the relay"
)

func (p part) isIn(setup rig.Setup) bool {
	switch p {
	case thePostgres, theNetwork:
		return setup.Postgres
	case theDisk:
		return !setup.Postgres
	case theRelay:
		return setup.SMTP
	case resendMail:
		return !setup.SMTP
	case listmonk:
		return setup.Mixed
	case ownClock: // On SQLite it is the database's.
		return setup.Mixed && setup.Postgres
	case theClock:
		return setup.WrongTimes
	case resendAccount:
		return setup.Mixed && !setup.SMTP
	case relayAccount:
		return setup.Mixed && setup.SMTP
	default:
		return true
	}
}

// kind is a fault. strike returns once what it broke is back.
type kind struct {
	name string
	part part
	// weight is how many of it are in each round of all the kinds.
	weight int
	strike func(*blow) error
}

// blow is one fault as it is dealt.
type blow struct {
	*rig.Rig
	ctx     context.Context
	replica *rig.Replica
	length  time.Duration
	// luck is from 0 to 1.
	luck float64
}

func (b *blow) wait() { rig.Sleep(b.ctx, b.length) }

var kinds = []kind{
	{"kill", aReplica, 3, func(b *blow) error { return b.restart(b.replica.Kill) }},
	{"sigterm", aReplica, 1, func(b *blow) error { return b.restart(b.replica.Terminate) }},
	{"freeze", aReplica, 1, freeze},

	{"postgres-crash", thePostgres, 2, crashPostgres},
	{"connections-cut", theNetwork, 1, often(func(b *blow) { b.Proxy.Cut() })},
	{"commit-reply-lost", theNetwork, 2, trouble(rig.Trouble{DropCommitReply: true})},
	{"commit-held-up", theNetwork, 1, trouble(rig.Trouble{HoldCommit: 300 * time.Millisecond})},
	{"network-hang", theNetwork, 1, trouble(rig.Trouble{Hang: true})},
	{"disk-full", theDisk, 3, fillDisk},

	{"replica-clock", ownClock, 3, while(
		func(b *blow) { b.replica.SetClock(b.jump(20*time.Second, 3*time.Hour, 400*24*time.Hour)) },
		func(b *blow) { b.replica.SetClock(0) })},
	{"database-clock", theClock, 10, setDatabaseClock},

	{"resend-down", resend, 1, func(b *blow) error {
		b.Resend.Refuse()
		b.wait()
		return b.Resend.Listen()
	}},
	{"resend-failing", resend, 1, outage(resendtest.Unavailable(), resendtest.BadGateway(), resendtest.ServerError().AfterEffect())},
	{"resend-hang", resend, 1, outage(resendtest.Stall(), resendtest.Stall().AfterEffect())},
	{"resend-reply-lost", resend, 1, outage(resendtest.Drop().AfterEffect())},
	{"resend-slow", resend, 1, while(func(b *blow) { b.Resend.SetLatency(50 * rig.UsualLatency) }, func(b *blow) { b.Resend.SetLatency(rig.UsualLatency) })},
	{"resend-throttle", resend, 1, while(func(b *blow) { b.Resend.SetRateLimit(2) }, func(b *blow) { b.Resend.SetRateLimit(rig.UsualRate) })},
	{"resend-quota", resendMail, 1, while(func(b *blow) { b.Resend.SetQuotas(1, 0) }, func(b *blow) { b.Resend.SetQuotas(0, 0) })},

	{"smtp-down", theRelay, 1, while(func(b *blow) { b.Relay.Stop() }, func(b *blow) { b.Relay.Resume() })},
	{"smtp-hang", theRelay, 1, while(func(b *blow) { b.Relay.Silence() }, func(b *blow) { b.Relay.Resume() })},
	{"smtp-throttle", theRelay, 1, while(func(b *blow) { b.Relay.RefuseSender("451 4.7.0 Too many messages") }, func(b *blow) { b.Relay.RefuseSender("") })},
	{"smtp-quota", theRelay, 1, while(func(b *blow) { b.Relay.RefuseMessage("554 5.7.0 Daily sending quota exceeded") }, func(b *blow) { b.Relay.RefuseMessage("") })},
	{"smtp-reply-lost", theRelay, 1, often(func(b *blow) { b.Relay.DropNextReply() })},
	{"recipient-refused", recipients, 1, often(func(b *blow) { b.Refusing.Store(true) })},

	{"resend-key-revoked", resendAccount, 1, while(func(b *blow) { b.Resend.RevokeKey(true) }, func(b *blow) { b.Resend.RevokeKey(false) })},
	{"resend-domain-lost", resendAccount, 1, while(func(b *blow) { b.Resend.SetDomains("other.example") }, func(b *blow) { b.Resend.SetDomains() })},
	{"smtp-account-closed", relayAccount, 1, while(
		func(b *blow) { b.Relay.RefuseSenderAddress(rig.Sender, "550 5.7.1 Account suspended") },
		func(b *blow) { b.Relay.RefuseSenderAddress(rig.Sender, "") })},

	{"listmonk-down", listmonk, 1, atListmonk(rig.ListmonkDown)},
	{"listmonk-key-revoked", listmonk, 1, atListmonk(rig.ListmonkRefusesKey)},
	{"listmonk-reply-lost", listmonk, 1, atListmonk(rig.ListmonkLosesReplies)},
	{"listmonk-slow", listmonk, 1, atListmonk(rig.ListmonkSlow)},

	{"webhooks-late", notices, 1, mishap(rig.Late)},
	{"webhooks-twice", notices, 1, mishap(rig.Twice)},
	{"webhooks-out-of-order", notices, 1, mishap(rig.OutOfOrder)},
	{"webhooks-never", notices, 1, mishap(rig.Never)},
	{"endpoint-down", endpoint, 1, while(func(b *blow) { b.Endpoint.Down.Store(true) }, func(b *blow) { b.Endpoint.Down.Store(false) })},
	{"endpoint-reply-lost", endpoint, 1, while(func(b *blow) { b.Endpoint.Mute.Store(true) }, func(b *blow) { b.Endpoint.Mute.Store(false) })},
}

func while(start, end func(*blow)) func(*blow) error {
	return func(b *blow) error {
		start(b)
		b.wait()
		end(b)
		return nil
	}
}

func often(strike func(*blow)) func(*blow) error {
	const times = 5
	return func(b *blow) error {
		for range times {
			strike(b)
			rig.Sleep(b.ctx, b.length/times)
		}
		return nil
	}
}

func trouble(t rig.Trouble) func(*blow) error {
	return while(func(b *blow) { b.Proxy.Set(t) }, func(b *blow) { b.Proxy.Set(rig.Trouble{}) })
}

func mishap(m rig.Mishap) func(*blow) error {
	return while(func(b *blow) { b.Notices.Set(m) }, func(b *blow) { b.Notices.Set(rig.OnTime) })
}

func atListmonk(t rig.ListmonkTrouble) func(*blow) error {
	return while(func(b *blow) { b.Listmonk.Set(t) }, func(b *blow) { b.Listmonk.Set(rig.ListmonkWell) })
}

func outage(anyOf ...resendtest.Fault) func(*blow) error {
	return while(func(b *blow) { b.Resend.StartOutage(anyOf[int(b.luck*float64(len(anyOf)))]) }, func(b *blow) { b.Resend.EndOutage() })
}

func (b *blow) restart(end func() error) error {
	err := end()
	rig.Sleep(b.ctx, b.length/4)
	return errors.Join(err, b.replica.Start(b.ctx))
}

func freeze(b *blow) error {
	err := b.replica.Freeze()
	rig.Sleep(b.ctx, lease+b.length)
	return errors.Join(err, b.replica.Wake())
}

// jump is one of these, forwards or backwards.
func (b *blow) jump(sizes ...time.Duration) time.Duration {
	pick := int(b.luck * float64(2*len(sizes)))
	return sizes[pick/2] * time.Duration(1-pick%2*2)
}

// setDatabaseClock jumps by less than Assent notices, by less than it repairs, or by more than a link lives.
func setDatabaseClock(b *blow) error {
	err := b.SetDatabaseClock(b.ctx, b.jump(5*time.Second, 20*time.Second, 3*time.Hour))
	b.wait()
	return errors.Join(err, b.SetDatabaseClock(b.ctx, 0))
}

func crashPostgres(b *blow) error {
	err := b.Cluster.Crash()
	rig.Sleep(b.ctx, b.length/4)
	return errors.Join(err, b.Cluster.Start(b.ctx))
}

// fillDisk leaves less room than SQLite's log takes, or a little more, so that a write stops in the middle.
func fillDisk(b *blow) error {
	log, err := os.Stat(b.SQLitePath() + "-wal")
	room := int64(1)
	if err == nil { // a clean stop removes it
		room += int64(b.luck * 1.1 * float64(log.Size()))
	}
	err = b.replica.LimitFiles(room)
	b.wait()
	return errors.Join(err, b.replica.LimitFiles(0))
}
