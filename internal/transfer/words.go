package transfer

import "strings"

// verdict is what a cell says of its row. Of several, the highest counts, so that the stricter state always wins.
type verdict int

const (
	silent verdict = iota
	// notLeft is an empty cell in a column that marks who left.
	notLeft
	// undecided leaves it to the operator's --status.
	undecided
	// notJoined is an empty cell in a column that shows who joined or confirmed.
	notJoined
	// active is a status word, which may be about a membership and not about mail.
	active
	// unticked is an empty cell where every other cell says that its person wants mail.
	unticked
	// joined is a yes to mail.
	joined
	pending
	// unclear is a note that is not understood, which keeps its row out.
	unclear
	unsubscribed
	bounced
	complained
)

var stateVerdicts = map[State]verdict{
	Confirmed: active, Pending: pending, Unsubscribed: unsubscribed, Bounced: bounced, Complained: complained,
}

// stateWords are folded, and in English, German, French and Spanish.
var stateWords = wordsFor(map[verdict]string{
	undecided: `enabled implied express marketingcontact softbounce softbounced soft`,
	active: `active subscribed subscribe confirmed optedin optin cold
		aktiv angemeldet abonniert bestatigt bestaetigt eingetragen
		actif abonne abonnee inscrit inscrite confirme confirmee
		activo activa suscrito suscrita subscrito confirmado confirmada alta`,
	pending: `pending unconfirmed notconfirmed unverified notverified unactivated notactivated awaitingconfirmation pendingconfirmation validating needsattention
		nonsubscribed notsubscribed neversubscribed transactional nonmarketingcontact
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

const (
	otherYeses = ` sim tak ano kylla evet igen da ναι да はい 是`
	otherNoes  = ` nee nao nie nej nei hayir nem nu οχι нет いいえ 否`
)

var (
	yesWords = setOf(`yes y true t 1 x on ✓ ✔ ✅ ☑ ja j wahr oui vrai si verdadero` + otherYeses)
	noWords  = setOf(`no n false f 0 off never nein falsch non faux falso` + otherNoes)
	// handWritten are the answers that no tool in a known language writes, so the column's name may not be known either.
	handWritten = setOf(`x ✓ ✔ ✅ ☑ ✗ ✘ ❌ * †` + otherYeses + otherNoes)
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

// leavingStems are looked for anywhere in folded text, so each must be too long to turn up by chance.
var leavingStems = map[verdict][]string{
	unsubscribed: strings.Fields(`unsubscrib unsubbed optedout optout donotcontact donotmail donotemail blacklist blocklist suppressed
		suppression offthelist offourlist offmylist removeme removefromlist nomoremail nomoreemail stopsending
		abgemeldet abmeldung ausgetragen desabonn desinscri debaja desuscri afgemeld uitgeschreven disiscri descadastr wypisan`),
	bounced:    strings.Fields(`bounced bounces hardbounce unzustellbar rebotad`),
	complained: strings.Fields(`complained complaints spamcomplaint markedasspam`),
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
