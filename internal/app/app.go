// Package app connects the packages of commands to each other, for the server and the command line alike.
package app

import (
	"log/slog"
	stdsync "sync"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/delivery"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/invite"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/restore"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	listmonksync "github.com/assent-mail/assent/internal/sync/listmonk"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/txn"
)

// Settings are the operator's choices that the commands need.
type Settings struct {
	// OptIn has the limits and policies. New fills in the parts that it refers to.
	OptIn optin.Options
	// File has the lists of the settings file. Call Lists.Load to add the stored ones.
	File      lists.File
	Languages lists.Languages
	Endpoints []events.Endpoint
	Retention time.Duration
	// UsesResend says that there is a key for Resend, whose suppression list then follows a lift.
	UsesResend bool
	// APIKey has every scope.
	APIKey string
	// Observe, if set, is told of each step of the funnel.
	Observe func(funnel.Count)
}

// App holds one of each. The API, the pages and the console are given the parts that they use.
type App struct {
	Commits      *txn.Runner
	RestoreGuard *store.RestoreGuard
	Lists        *lists.Catalog
	ListEditor   *lists.Editor
	*optin.Flows
	Invitations *invite.Invitations
	TestRuns    *sandbox.Runs
	Delivery    *delivery.Jobs
	// Contacts exists even if no list is synced, because Resend's webhooks can still report opt-outs.
	Contacts  *resendsync.Contacts
	Members   *listmonksync.Members
	Providers sync.Providers
	Feed      *events.Feed
	Webhooks  *events.Webhooks

	Proofs    *privacy.Proofs
	Records   *privacy.Records
	Reports   *privacy.Reports
	Eraser    *privacy.Eraser
	Retention *privacy.Retention
	// ReaderRequests are those that readers make themselves, for their report or their erasure.
	ReaderRequests *privacy.ReaderRequests

	Importer    *transfer.Importer
	Exporter    *transfer.Exporter
	RecoveryLog *restore.RecoveryLog
	Restorer    *restore.Restorer

	Outbox     *admin.Outbox
	APIKeys    *admin.APIKeys
	Audit      *admin.AuditLog
	SignIns    *admin.SignIns
	Statistics *admin.Statistics
	Repairs    *admin.Repairs
	Clock      *admin.Clock
}

// builder is an App with what its parts are made from.
type builder struct {
	App
	db       store.Store
	keys     *secret.Keys
	settings Settings
	log      *slog.Logger
}

// New starts an app. Close it before the store.
func New(db store.Store, keys *secret.Keys, settings Settings, log *slog.Logger) *App {
	if settings.Observe == nil {
		settings.Observe = func(funnel.Count) {}
	}
	b := &builder{db: db, keys: keys, settings: settings, log: log}
	b.Commits, b.RestoreGuard = txn.Start(db), &store.RestoreGuard{Entries: db}
	b.addLists()
	b.addFlows()
	b.addPrivacy()
	b.addTransferAndRestore()
	b.addAdmin()

	b.Commits.AfterLoad = admin.CorrectTimes
	b.Commits.Hooks = []func(*txn.Changes){
		sandbox.Hide,
		optin.HideOfferMail,
		b.Providers.QueueChanged,
		b.Contacts.ReconcileUnsynced,
		b.Delivery.QueueWelcomes,
		b.Delivery.HandOver,
		privacy.KeepUserAddresses,
		events.Publish,
		b.Invitations.Follow,
		b.RecoveryLog.WriteChanges,
		admin.CountReminders,
		b.Statistics.Count,
		b.Clock.Watch,
	}
	return &b.App
}

// Close waits for the transactions in flight. Later commands fail with store.ErrUnavailable.
func (a *App) Close() {
	a.Commits.Close()
	a.Flows.Close()
	a.APIKeys.Close()
}

func (b *builder) addLists() {
	b.Lists = lists.NewCatalog(b.settings.File, b.settings.Languages, b.Commits, b.log)
	b.ListEditor = &lists.Editor{Catalog: b.Lists, Store: b.db}
	// This is the first listener, so it has run before any provider learns of a list.
	loadSyncJobs := stdsync.OnceFunc(b.Commits.LoadSyncJobs)
	b.Lists.OnChange(func(next *lists.Snapshot) {
		if len(next.Synced) > 0 {
			loadSyncJobs()
		}
	})
}

func (b *builder) addFlows() {
	options := b.settings.OptIn
	options.Store, options.Keys, options.Commits, options.Log = b.db, b.keys, b.Commits, b.log
	options.Lists, options.RestoreGuard, options.Observe = b.Lists, b.RestoreGuard, b.settings.Observe
	if b.settings.UsesResend {
		options.OnLift = func(tx *txn.Tx, of address.Address) { b.Contacts.QueueUnsuppress(tx, of) }
	}
	b.Flows = optin.New(options)
	b.Invitations = &invite.Invitations{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Log: b.log,
		Lists: b.Lists, Attempts: b.Attempts, RestoreGuard: b.RestoreGuard, Blocked: options.Blocked,
	}
	b.TestRuns = &sandbox.Runs{Store: b.db, Keys: b.keys, Commits: b.Commits}
	b.Delivery = &delivery.Jobs{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Log: b.log,
		Lists: b.Lists, Attempts: b.Attempts, Subscribers: b.Subscribers, Blocked: options.Blocked,
	}
	b.Contacts = &resendsync.Contacts{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Observe: b.settings.Observe, Subscribers: b.Subscribers,
	}
	b.Lists.OnChange(b.Contacts.Follow)
	b.Members = &listmonksync.Members{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Observe: b.settings.Observe, Subscribers: b.Subscribers,
	}
	b.Lists.OnChange(b.Members.Follow)
	b.Providers, b.Commits.SyncJobIDs = sync.Providers{b.Contacts, b.Members}, b.Members.JobIDs
	b.Feed = &events.Feed{Store: b.db, Lists: b.Lists, Attempts: b.Attempts}
	b.Webhooks = &events.Webhooks{Store: b.db, Commits: b.Commits, Feed: b.Feed, Endpoints: b.settings.Endpoints, Log: b.log}
}

func (b *builder) addPrivacy() {
	limits := b.settings.OptIn
	b.Proofs = &privacy.Proofs{Store: b.db, Keys: b.keys, Commits: b.Commits, Lists: b.Lists, Attempts: b.Attempts}
	b.Records = &privacy.Records{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Attempts: b.Attempts, Providers: b.Providers,
		Blocked: limits.Blocked, MailboxPerDay: limits.MailboxPerDay,
	}
	b.Reports = &privacy.Reports{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Attempts: b.Attempts, RestoreGuard: b.RestoreGuard,
		Providers: b.Providers,
	}
	b.Eraser = &privacy.Eraser{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Proofs: b.Proofs, Providers: b.Providers, Log: b.log,
	}
	b.ReaderRequests = &privacy.ReaderRequests{
		Store: b.db, Commits: b.Commits, Reports: b.Reports, Eraser: b.Eraser,
		Blocked: limits.Blocked, Cooldown: limits.Cooldown, MailsPerDay: limits.MailboxPerDay,
	}
	b.Retention = &privacy.Retention{
		Store: b.db, Commits: b.Commits, Attempts: b.Attempts, Lists: b.Lists,
		Period: b.settings.Retention, VerificationLifetime: limits.VerificationLifetime,
	}
}

func (b *builder) addTransferAndRestore() {
	b.Importer = &transfer.Importer{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Log: b.log,
		Lists: b.Lists, Subscribers: b.Subscribers, Topics: b.Contacts, RestoreGuard: b.RestoreGuard,
	}
	b.Exporter = &transfer.Exporter{Store: b.db, Lists: b.Lists, Subscribers: b.Subscribers, RestoreGuard: b.RestoreGuard}
	b.RecoveryLog = &restore.RecoveryLog{Keys: b.keys, Log: b.log}
	b.Restorer = &restore.Restorer{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Attempts: b.Attempts, Subscribers: b.Subscribers, Lists: b.Lists,
		Providers: b.Providers, Eraser: b.Eraser, Records: b.Records, Webhooks: b.Webhooks, RecoveryLog: b.RecoveryLog,
		Invitations: b.Invitations,
	}
}

func (b *builder) addAdmin() {
	b.Outbox = &admin.Outbox{Store: b.db, Attempts: b.Attempts, Allowance: b.Allowance, Delivery: b.Delivery, Log: b.log}
	b.APIKeys = &admin.APIKeys{
		Store: b.db, Keys: b.keys, Commits: b.Commits, Log: b.log,
		APIKey: b.settings.APIKey, Revoked: b.RecoveryLog.WriteRevocation,
	}
	b.APIKeys.Start()
	b.Audit = &admin.AuditLog{Store: b.db, Now: b.db.Now}
	b.SignIns = &admin.SignIns{Store: b.db, Commits: b.Commits, Log: b.log}
	b.Statistics = &admin.Statistics{Store: b.db, Observe: b.settings.Observe}
	b.Repairs = &admin.Repairs{Store: b.db, Commits: b.Commits, IsDamagedJob: b.Contacts.IsDamaged}
	b.Clock = &admin.Clock{Store: b.db, Commits: b.Commits, Lists: b.Lists, Providers: b.Providers, Log: b.log}
}
