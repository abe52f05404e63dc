// Package service holds Assent's commands and queries. Every edge calls these same ones.
//
// # One command
//
// A command checks its input (input.go), names what it touches (scope.go), and
// gives the committer a function (commit.go). The store locks and loads the
// scope, and the function applies the rule packages to that state (state.go).
// The feed and the funnel are read off what it changed (changes.go), and all is
// stored in one transaction. The function does no I/O, and may run again.
//
// A signup goes through signup.go, admit.go and issue.go, which queues its mail.
// A worker sends that by mail.go or batch.go. The reader's click goes through
// link.go and confirm.go, which appends to the ledger and calls on sync.go to tell Resend.
//
// # The files
//
// A name also stands for the files that start with it.
//
//	Commits          commit, group, scope, state, marks, changes
//	Signing up       signup, admit, issue, lists, wording, surge, eventime, sleep
//	Verifying        verification
//	Confirming       find, link, confirm, welcome
//	Leaving          unsubscribe, suppression, erase
//	Mail             mail, batch, handover
//	Resend           sync, bulk, reconcile, and hear for its webhooks
//	An app's events  feed, and endpoint for its webhooks
//	Reading          queries, history, proof, stats, audit
//	Moving lists     import, export
//	Operating        jobs, keys, signin, actions, testrun
//	Background       chores, retention
//	Recovering       trace, restore
package service
