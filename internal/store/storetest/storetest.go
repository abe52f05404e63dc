// Package storetest is the one suite that every driver of the store passes.
package storetest

import (
	"database/sql"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/store"
)

// Database is an empty database that belongs to one test.
type Database struct {
	// Open makes another handle, as another replica would.
	Open func() (store.Store, error)
	// SQL reaches past the store, as an operator would.
	SQL *sql.DB
	// LedgerRewrites are this database's own ways to change rows, beside UPDATE and DELETE.
	LedgerRewrites []string
}

var promises = []func(*testing.T, Database){
	everyFieldSurvivesARoundTrip,
	emptyFieldsComeBackEmpty,
	everyChangeIsStored,
	textIsStoredAndFoundAsGiven,

	aRefusedDecisionWritesNothing,
	aRefusedRowTakesTheRestWithIt,
	aWaiterSeesTheHoldersWorkAndALaterTime,
	locksInAnyOrderLoseNoUpdate,
	anUnchangedRecordIsNotWritten,

	duplicatesAreRefused,
	anAttemptEndsOnceAndKeepsItsDeadline,
	theLedgerIsAppendOnly,

	subscribersComeWithTheirOpenSignups,
	usersComeWithPendingAttemptsAndThoseOfTheKeys,
	talliesCountEachRequestOfTheWindowOnce,
	attemptsAndJobsAreLoadedByID,

	attemptsAreFoundByIDOrToken,
	liveAttemptsAreThoseACodeCouldBelongTo,
	pagesMissAndRepeatNothing,
	filtersPickTheSameInEveryListingAndInTheExport,
	whatIsMissingIsNotFound,

	aClaimTakesTheOldestDueJobsOfItsKind,
	aProbeTakesTheNewestUntriedJob,
	jobsWaitForTheirSender,
	anErasureFreesTheRestOfABatch,
	aMemberOfABatchThatIsGoneCanBeErased,
	competingClaimsShareNoJob,
	aJobWhoseLeaseRanOutComesBackInDoubt,
	onlyTheHolderRenewsALease,
	aJobInATransactionIsNotClaimed,
	aJobIsAddedOnceAndGoneWhenFinished,
	theAgendaNamesWorkThatIsDueSoon,
	anAgendaIsReusedUntilItIsOldOrTheProcessWrites,

	anErasureTakesOnePersonsRowsAndNoOthers,
	aFinishedJobCanBeQueuedAgainInTheSameTransaction,
	eachProviderHasItsOwnSyncStateUntilTheErasure,
	aWebhookIsSeenOnce,
	aMarkKeepsItsLatestValue,

	theFeedStartsWithItsMarkAndKeepsWhatItIsGiven,
	aReaderOfTheFeedMissesNoConcurrentChange,
	statsAddUpAcrossReplicas,
	actionsComeNewestFirst,
	jobsAreListedAndCountedByStateAndKind,
	aKeysNameIsFreeOnlyOnceItIsRevoked,

	attemptsAreFoundByTheirDeadline,
	pruningTakesOnlyWhatHasHadItsTime,
	aPrunedFeedKeepsThePlaceFromWhichItIsWhole,

	replicasAgreeOnOneDataKey,
	capturedMailIsTakenOnceAndOldestFirst,
	competingTakersShareNoMail,
	pruningKeepsTheNewestMail,

	storesOpenedTogetherMigrateOnce,
	aNewerSchemaIsRefused,
}

// Run tests each promise of store.Store on a database of its own.
func Run(t *testing.T, newDatabase func(*testing.T) Database) {
	for _, promise := range promises {
		name := runtime.FuncForPC(reflect.ValueOf(promise).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) {
			t.Parallel()
			promise(t, newDatabase(t))
		})
	}
}

// Store opens a handle that is closed when the test ends.
func (d Database) Store(t *testing.T) store.Store {
	t.Helper()
	db, err := d.Open()
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// Count counts the rows of "table" or "table WHERE ...".
func (d Database) Count(t *testing.T, from string) (n int) {
	t.Helper()
	check(t, d.SQL.QueryRow(`SELECT count(*) FROM `+from).Scan(&n))
	return n
}
