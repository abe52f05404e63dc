package resendtest

// Unknowns are the points on which Resend's documentation is silent or its
// users disagree. Callers must work whichever way each one is set.
type Unknowns struct {
	// IgnoreInlineTopics drops the topics of a create without a word.
	IgnoreInlineTopics bool
	// HideUntouchedTopics lists only the topics in which a contact has a saved
	// choice, not all of them with their defaults.
	HideUntouchedTopics bool
	// IgnoreUnknownTopics skips a topic ID that does not exist, where the whole
	// write would be refused.
	IgnoreUnknownTopics bool
	// IgnoreUnknownInlineSegments does the same for the segments of a create.
	IgnoreUnknownInlineSegments bool
	// RefuseSecondAdd answers 409 to adding a member to its segment again.
	RefuseSecondAdd bool
	// RefuseNonMemberRemoval answers 404 to removing a contact from a segment that it is not in.
	RefuseNonMemberRemoval bool
	// DeleteMissingSucceeds answers 200, not 404, to deleting a contact that is not there.
	DeleteMissingSucceeds bool
	// LookupIgnoresCase finds a contact under another letter case if none has the
	// exact one. A create still makes a second contact.
	LookupIgnoresCase bool
	// CursorMustBeMember refuses to page a segment from a contact that has left it.
	// A deleted contact is refused either way.
	CursorMustBeMember bool
	// ChangesFireContactUpdated fires contact.updated for topics and segments too.
	ChangesFireContactUpdated bool
	// NoOpsFireEvents fires the events of a write even if it changes nothing.
	NoOpsFireEvents bool
	// SuppressionUnsubscribes sets the global flag on a hard bounce or a complaint.
	SuppressionUnsubscribes bool
	// NoImports refuses the import routes, as for a team outside their beta.
	NoImports bool
	// NoSuppressionList refuses the suppression routes, as for a team outside their beta.
	NoSuppressionList bool
	// NoEventLog refuses the routes of a webhook's event log.
	NoEventLog bool
	// SkippedRowsJoin gives an import's segments and topics also to the contacts that it skips.
	SkippedRowsJoin bool
	// IgnoreImportTopics and IgnoreImportSegments drop those of an import without a word.
	IgnoreImportTopics, IgnoreImportSegments bool
	// HideBroadcastTopics leaves topic_id out of the list of broadcasts, as Resend's SDKs do.
	HideBroadcastTopics bool
}
