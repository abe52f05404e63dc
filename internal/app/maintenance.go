package app

import (
	"log/slog"
	"time"

	"github.com/assent-mail/assent/internal/maintenance"
)

// Maintenance returns the scheduler of a server's background tasks.
func (a *App) Maintenance(log *slog.Logger) *maintenance.Scheduler {
	return &maintenance.Scheduler{Commits: a.Commits, Log: log, Tasks: []*maintenance.Task{
		{Name: "repairing times", Step: a.Clock.RepairAfterClockChange},
		{Name: "dropping held mail", Every: time.Minute, Step: a.Allowance.DropHeld},
		{Name: "releasing held mail", Step: a.Allowance.ReleaseHeld},
		{Name: "expiring attempts", Step: a.Retention.ExpireOverdue},
		{Name: "sending reminders", Step: a.Signups.SendReminders},
		{Name: "inviting", Step: a.Invitations.Work},
		{Name: "looking for a surge", Every: time.Minute, Step: a.Allowance.WarnOfSurge},
		{Name: "ending test runs", Every: time.Minute, Step: a.TestRuns.DeleteExpired},
		{Name: "pruning attempts", Every: time.Minute, Step: a.Retention.PruneAttempts},
		{Name: "pruning signups", Every: time.Minute, Step: a.Retention.PruneSubscribers},
		{Name: "pruning jobs", Every: time.Hour, Step: a.Retention.PruneDeadJobs},
		{Name: "pruning records", Every: time.Minute, Step: a.Retention.PruneRecords},
	}}
}
