package transfer

import (
	"regexp"
	"strings"
)

// verdict is what a cell says of its row. Of several, the highest counts, so that leaving always wins.
type verdict int

const (
	silent verdict = iota
	// notLeft is an empty cell in a column that marks who left.
	notLeft
	// undecided leaves it to the operator's --status.
	undecided
	// notJoined is an empty cell in a column that marks who joined.
	notJoined
	active
	pending
	unsubscribed
	bounced
	complained
)

var stateVerdicts = map[State]verdict{Confirmed: active, Pending: pending, Unsubscribed: unsubscribed, Bounced: bounced, Complained: complained}

// stateWords are folded, and in English, German, French and Spanish.
var stateWords = wordsFor(map[verdict]string{
	undecided: `enabled softbounce softbounced soft`,
	active: `active subscribed subscribe confirmed optedin optin cold
		aktiv angemeldet abonniert bestatigt bestaetigt eingetragen
		actif abonne abonnee inscrit inscrite confirme confirmee
		activo activa suscrito suscrita subscrito confirmado confirmada alta`,
	pending: `pending unconfirmed notconfirmed unverified notverified unactivated awaitingconfirmation pendingconfirmation validating needsattention
		nonsubscribed notsubscribed neversubscribed transactional
		unbestatigt unbestaetigt nichtbestatigt ausstehend
		enattente nonconfirme nonconfirmee aconfirmer nonabonne nonabonnee
		pendiente sinconfirmar noconfirmado noconfirmada nosuscrito nosuscrita`,
	unsubscribed: `unsubscribed unsubscribe unsub unsubbed optedout optout cancelled canceled removed deleted left
		blocklisted blacklisted blocked suppressed usersuppressed manualsuppression donotcontact donotmail donotemail inactive disabled archived
		abgemeldet ausgetragen abbestellt gekundigt gesperrt geloscht inaktiv
		desabonne desabonnee desinscrit desinscrite bloque bloquee supprime supprimee inactif
		baja debaja dadodebaja dadadebaja desuscrito desuscrita cancelado cancelada bloqueado bloqueada eliminado eliminada inactivo inactiva`,
	bounced: `bounced bounce hardbounce hardbounced hard cleaned undeliverable unreachable invalid invalidemail
		unzustellbar gebounced bereinigt rebond rejete rejetee invalide nettoye rebotado rebotada rebote invalido`,
	complained: `complained complaint spam spamcomplaint spamreport markedasspam markedspam reportedspam junk abuse
		beschwerde spambeschwerde plainte queja`,
})

// doubtfulWords mean "gone" in some tools and "quiet" or "unconfirmed" in others, so --map may overrule them.
var doubtfulWords = setOf(`inactive inaktiv inactif inactivo inactiva disabled archived`)

// These words have such a meaning only in one tool's files.
var (
	buttondownWords = wordsFor(map[verdict]string{
		active:  `regular premium gifted trialed churning churned pastdue paused`,
		pending: `unpaid upcoming blocked`,
	})
	listmonkWords = wordsFor(map[verdict]string{pending: `disabled`})
)

var (
	yesWords = setOf(`yes y true t 1 x on ✓ ✔ ✅ ☑ ja j wahr oui vrai si verdadero`)
	noWords  = setOf(`no n false f 0 off never nein falsch non faux falso`)
)

func wordsFor(lists map[verdict]string) map[string]verdict {
	words := map[string]verdict{}
	for meaning, list := range lists {
		for word := range strings.FieldsSeq(list) {
			words[word] = meaning
		}
	}
	return words
}

// leavingStems are looked for in free text, so each must be too long to turn up by chance.
var leavingStems = map[verdict][]string{
	unsubscribed: {"unsubscrib", "unsubbed", "optedout", "optout", "donotcontact", "donotmail", "donotemail", "blacklist", "blocklist", "suppressed", "suppression",
		"offthelist", "offourlist", "offmylist", "removeme", "removefromlist", "nomoremail", "nomoreemail", "stopsending",
		"d\ufffdsabonn", "d\ufffdsinscri", // what is left of the French words in a file that is not UTF-8
		"abgemeldet", "abmeldung", "ausgetragen", "desabonn", "desinscri", "debaja", "desuscri"},
	bounced:    {"bounced", "bounces", "hardbounce", "unzustellbar", "rebotad"},
	complained: {"complained", "complaints", "spamcomplaint", "markedasspam"},
}

// leavingIn finds a word for leaving anywhere in folded text, and says whether the text starts with it.
func leavingIn(folded string) (found verdict, first bool) {
	for meaning := unsubscribed; meaning <= complained; meaning++ {
		for _, stem := range leavingStems[meaning] {
			if i := strings.Index(folded, stem); i >= 0 {
				return meaning, i == 0
			}
		}
	}
	return silent, false
}

// remarkIn is what a cell of notes or tags says of leaving.
func remarkIn(cell string) verdict {
	// Dates and most IDs start with a digit and have no space before a letter. Skipping them halves the time.
	if len(cell) < 4 || strings.Contains(cell, "://") || cell[0] <= '9' && cell[0] >= '0' && !hasLongWord(cell) {
		return silent
	}
	folded := fold(cell)
	found, _ := leavingIn(folded)
	if found == silent && terseRemarks[folded] {
		return stateWords[folded]
	}
	return found
}

var terseRemarks = setOf(`unsub bounce spam complaint cleaned undeliverable unreachable junk removed deleted blocked inactive cancelled canceled abbestellt inaktiv baja`)

func hasLongWord(text string) bool {
	letters := 0
	for i := range len(text) {
		if letters++; text[i] < 'A' {
			letters = 0
		} else if letters == 4 {
			return true
		}
	}
	return false
}

// Klaviyo writes each suppression as a JSON object.
var reasonInJSON = regexp.MustCompile(`["']reason["']: *["']([^"']+)`)
