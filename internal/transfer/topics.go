package transfer

import "regexp"

// topic is what a column that decides nothing is about, going by its name. It says how far its cells are trusted.
type topic int

const (
	// unknown can be about anything.
	unknown topic = iota
	// unrelated is about another channel or about paying, so that even "unsubscribed" in it means nothing here.
	unrelated
	// particulars are names, places, IDs and counts.
	particulars
	// labels are tags and groups.
	labels
	// notes are free text.
	notes
	// ofMail may hold a yes or no about wanting mail.
	ofMail
	// ofStatus is another status, of a kind that is not known.
	ofStatus
	// ofLeaving speaks of leaving in a way that is not understood.
	ofLeaving
	// garbled has a name that lost its accents to a wrong encoding.
	garbled
	// ofLists names the list that each row is on.
	ofLists
)

var (
	garbledName = regexp.MustCompile(`\x{fffd}|[ÃÂ][^\x00-\x7f]|\pL\?+\pL|\?\?|[A-Za-z][^\x00-\x7f\p{Ll}\p{Lo}\p{M}\p{Z}\p{Pd}’·][a-z]`)
	// In a column of such a name, it may be "no" that means that someone left.
	negatedName = lazily(`^(?:not|non|never|nicht)|mailable`)
	channelName = lazily(`sms|whatsapp|^push|push(?:opt|unsub|consent|status|subscri|notif)|phone(?:opt|unsub|consent|status|subscri)|donot(?:call|phone)`)
	// In a column of such a name, only "no" speaks against mail.
	verifiedName = named(`verified|valid(?:ated)?|deliverable|reachable|activated|enabled|approved`)
	// In a column of such a name, any word may be a refusal.
	permissionName = named(`permission|marketing|mailing|doubleoptin|doi|deliverability`)
	streetName     = lazily(`address[0-9]|addressline|street|strasse|straße`)
	// otherEmailName is another address of the same person.
	otherEmailName = exactly(`e?mail(?:add?ress?e?)?[2-9](?:value|address)?|(?:alt|alternat(?:iv)?e|second(?:ary)?|other|work|home|old|new)e?mail(?:address)?`)
	emailChannel   = lazily(`mail|newsletter`)
	postalAddress  = setOf(`city country zip zipcode postcode postalcode address street ciudad pais ville pays`)
)

// leavingName matches the folded name of a column or a file that speaks of leaving.
var leavingName = lazily(`unsub|opt(?:ed)?out|b(?:lack|lock)list|suppress|bounce|complain|spam|cancel|donot|dont(?:e?mail|send|contact)|^noe?mail|` +
	`quarantin|withdr[ae]w|revoked|remov|deceased|disabled|^(?:not|non|never)subscribed|unconfirmed|unverified|mailable|^(?:reason|grund|motif|motivo)$|` +
	`^(?:is|has|date|subscription)?(?:left|gone|inactive|stop(?:ped)?|invalid|archived|paused|pending|(?:on)?hold|end(?:ed)?|dn[cem]|` +
	`blocks?|frozen|muted|erased|trashed|exclude|skip)(?:` + when + `|email|status)?$|` +
	`abgemeldet|abmeld|abbestell|(?:^|[^n])kundig|widerruf|widerspr|sperr|ausgetr|austritt|verstorben|desabonn|desinscri|resili[ae][^n]|nepas|debaja|` +
	`desuscri|rebot|afge?meld|afmeld|uitgeschreven|uitschrij|opgezegd|disiscri|annullat|descadastr|avregistr|avanmal|avmeld|wypisa|rezygn|` +
	`odhlas|leiratkoz|dezabon|peruutet|διαγραφ|отпис|配信停止|退订`)

// madeOf matches a name that has one of the stems, and otherwise only stems and the words that qualify them.
func madeOf(stems, qualifiers string) pattern { return named(stems, stems, qualifiers) }

// namedTopics gives a column the topic of the first pattern that matches its folded name.
var namedTopics = []struct {
	name  pattern
	topic topic
}{
	// Passing trouble, the details of an opt-out that another column shows, and billing.
	{lazily(`softbounce|bouncesoft|(?:url|link|token|reasonother|campaign(?:id|title|name))$|^activesubscription$|` +
		`(?:payment|financial|fulfill?ment|stripe|order|billing|marital|tax|charge|shipping|attendee|ticket|lead)status`), unrelated},
	{leavingName, ofLeaving},
	{listName, ofLists},
	{lazily(`note|comment|remark|memo|notiz|bemerk|anmerk|kommentar|remarque|nota[s]?$|observa|opmerk|uwagi`), notes},
	{madeOf(`tags?|labels?|groups?|groupmembership|listmembership|segments?|categor(?:y|ies)|interests?|tiers?|plan|attributes|metadata|data|lead|`+
		`etiquetas?|etiquettes?|groupes?|gruppen?|grupos?`, `custom|additional|name|type|subscription`), labels},
	{madeOf(`name|surname|nickname|prefix|suffix|title|salutation|initials|gender|sex|birthday|birth(?:date)?|dob|age|company|organi[sz]ation|job|`+
		`department|address|street|city|town|state|province|region|county|country|cc|zip|post(?:al)?code|location|latitude|longitude|`+
		`time?zone|gmtoff|dstoff|language|locale|currency|phone|telephone|tel|mobile|fax|website|photo|id|identifier|uuid|leid|euid|key|nr|no|#|ip|`+
		`referr(?:er|al|edby)|utm[a-z]*|rating|score|sent|sends|opens?|opened|clicks?|clicked|orders?|spent|revenue|amount|price|`+
		`updated|modified|changed|seen|login|activity|(?:member|customer)since|email(?:[0-9]|type)|domain|priority|private|sensitivity|`+
		`nachname|anrede|titel|firma|strasse|straße|plz|ort|stadt|land|telefon|geburtstag|sprache|nom(?:defamille)?|civilite|societe|`+
		`adresse|ville|pays|codepostal|apellidos?|empresa|direccion|ciudad|pais|telefono|idioma|achternaam|plaats|woonplaats|telefoon|`+
		`cognome|citta|sobrenome|cidade|telefone|nazwisko|miasto|efternamn|efternavn|etternavn`,
		`[0-9]|first|last|middle|family|given|additional|full|display|phonetic|user|home|work|business|other|default|shipping|billing|`+
			`customer|external|foreign|stripe|record|line|code|number|count|total|rate|type|label|value|formatted|unique`), particulars},
	{lazily(`status|statut|estado|stato|статус|ステータス|状態|状态|^(?:situacao|stav|tila|durum|allapot)$`), ofStatus},
	{verifiedName, ofMail},
	{permissionName, ofMail},
	{lazily(`html|paid|premium|^sent|[^n]sent$|open|click|count|total|deliver|track`), unknown},
	{lazily(`mail|newsletter|subscri|consent|marketing|optin|permission|confirm|verif|want|wish|receive|agree|contactable|enabled|allowed|gdpr|digest|` +
		`^(?:send|contactok|(?:can|may|okto)contact)$|conferma|bevestig|bekraft|bekreft|potwierd|potvrz|` +
		`werbung|einwillig|bestatig|dsgvo|abonn|rgpd|suscri|correo|boletin|nieuwsbrief|nyhetsbrev|iscri|zgoda|рассылк|подпис`), ofMail},
}

func topicOf(c *column) topic {
	switch {
	case garbledName.MatchString(c.name):
		return garbled
	case channelName.MatchString(c.key) && !emailChannel.MatchString(c.key):
		return unrelated
	case warningWords[c.key]:
		return ofLeaving
	}
	for _, candidate := range namedTopics {
		if candidate.name.MatchString(c.key) {
			return candidate.topic
		}
	}
	return unknown
}

// topicByCells corrects the topic that the name gave.
func (t *table) topicByCells(c *column) topic {
	switch {
	case c.role == RoleFirstName || c.role == RoleFullName:
		return particulars
	case c.role != "": // a date of consent, or its evidence
		return labels
	case stateName.MatchString(c.key) && len(t.deciding)+len(t.where(func(c *column) bool { return postalAddress[c.key] })) > 0:
		return particulars
	case stateName.MatchString(c.key):
		return unknown
	// The operator has said what it holds, so only a cell that speaks of leaving is asked about.
	case c.field != "" && (c.topic == unknown || c.topic == notes):
		return labels
	case c.topic == ofLists && !c.varies:
		return labels
	case c.topic == unknown && c.names*3 > c.sampled && c.phrases == 0:
		return particulars
	}
	return c.topic
}
