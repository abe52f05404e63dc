package transfer

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Role is what a column means.
type Role string

// The roles.
const (
	RoleEmail     Role = "email"
	RoleFirstName Role = "first-name"
	RoleFullName  Role = "full-name"
	// RoleStatus has a word for each state.
	RoleStatus Role = "status"
	// RoleSubscribed has yes for readers and no for those who left.
	RoleSubscribed Role = "subscribed"
	// RoleConfirmed has yes or a date for those who confirmed. It cannot show who left.
	RoleConfirmed Role = "confirmed"
	// These three have yes or a date in the rows that they are true of.
	RoleUnsubscribed Role = "unsubscribed"
	RoleBounced      Role = "bounced"
	RoleComplained   Role = "complained"
	// RoleRemarks is free text. A word such as "unsubscribed" counts, and any other note keeps its row out.
	RoleRemarks Role = "remarks"
	// RoleUnsure is for a column that may say who left, though the operator cannot tell how. It leaves everyone pending.
	RoleUnsure      Role = "unsure"
	RoleConsentDate Role = "consent-date"
	RoleEvidence    Role = "evidence"
	RoleIgnore      Role = "ignore"
)

// Roles are those that Options.Columns can give.
var Roles = []Role{RoleEmail, RoleFirstName, RoleFullName, RoleStatus, RoleSubscribed, RoleConfirmed,
	RoleUnsubscribed, RoleBounced, RoleComplained, RoleRemarks, RoleUnsure, RoleConsentDate, RoleEvidence, RoleIgnore}

var leavingRoles = map[Role]verdict{RoleUnsubscribed: unsubscribed, RoleBounced: bounced, RoleComplained: complained}

func (r Role) givesVerdict() bool {
	return leavingRoles[r] != silent || slices.Contains([]Role{
		RoleStatus, RoleSubscribed, RoleConfirmed, RoleRemarks, RoleUnsure,
	}, r)
}

// The parts that folded column names are made of.
const (
	when   = `at|on|date|time|timestamp|datetime|since|utc|gmt|am|seit|datum|zeitpunkt|le|depuis|fecha|el|desde`
	filler = when + `|is|has|was|hs|the|this|account|from|to|of|all|global|globally|e?mails?|marketing|newsletters?|lists?|campaigns|contact|subscriber|member|user|flag|status|yn|yesno|` +
		`ist|vom|von|der|est|de|du|la|des|del|d|correo`
	reason = `reason|type|grund|raison|motif|motivo`

	leaving = `unsub(?:scribed?|scription|bed)?|opt(?:ed)?out|b(?:lack|lock)list(?:ed)?|blocked|excluded|disabled|donot(?:e?mail|contact|send)|` +
		`abgemeldet|abmeld(?:ung|e)s?|ausgetragen|gesperrt|desabonn(?:ee?|ement)|desinscri(?:te?|ption)|baja|dad[oa]debaja|desuscrit[oa]`
	// A file with only such a column does not show who unsubscribed.
	removal   = `suppress(?:ed|ions?)|deleted|removed`
	bouncing  = `(?:hard)?bounce[ds]?|clean(?:ed|time)|undeliverable|unzustellbar|rebond|rebot(?:e|ad[oa])`
	complaint = `complain(?:ed|ts?)|spam(?:complaints?|report(?:ed)?)?|(?:marked|reported)(?:as)?spam|beschwerde|plainte|queja`

	joining = `subscribed|opt(?:ed)?in|consent(?:ed)?|accepts|active|newsletter|lettredinformations?|infolettre|` +
		`angemeldet|abonniert|einwilligung|aktiv|abonnee?|inscrite?|consentement|actif|suscrit[oa]|consentimiento|activ[oa]`
	confirming = `confirm(?:ed|ation)?|bestatig(?:t|ungs?)|confirmee?|confirmad[oa]|confirmacion`
	signingUp  = `subscri(?:be|ption|bersince)|sign(?:ed)?up|join(?:ed)?|anmeld(?:ung|e)s?|inscription|abonnement|suscripcion|alta`
	creating   = `creat(?:ed?|ion)|added|entered|regist(?:ered|ration|riert|ro)|erstellt|erstell(?:ungs)?|hinzugefugt|cree|ajoute?|creacion|creado`
)

// pattern is compiled when it is first used: together they take megabytes, and most processes import nothing.
type pattern func() *regexp.Regexp

func lazily(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (p pattern) MatchString(text string) bool { return p().MatchString(text) }

// named matches a name made of one stem and any of the words that leave its meaning as it is.
func named(stems string, more ...string) pattern {
	around := filler
	for _, words := range more {
		around += "|" + words
	}
	return lazily(`^(?:` + around + `)*(?:` + stems + `)(?:` + around + `)*$`)
}

func exactly(names string) pattern { return lazily(`^(?:` + names + `)$`) }

var (
	emailName = exactly(`(?:primary|subscriber|contact|your)?e?mail(?:add?ress?e?)?(?:1(?:value)?)?|adressee?mail|adresse(?:decourriel|electronique)|courriel|` +
		`(?:adres|indirizzo|enderecode)e?mail|epost(?:add?ress?e?)?|` +
		`(?:direccionde)?correo(?:electronico)?|direcciondee?mail`)
	listName = exactly(`(?:mailing)?(?:lists?|listen?|listas?|audience|verteiler)(?:name|id|key)?`)
	lastName = exactly(`lastname|surname|familyname|lname|nachname|achternaam|cognome|apellidos?|sobrenome|nazwisko|efternamn`)
	// A merge field of this name is more often a region than a status.
	stateName   = exactly(`state|estado|etat`)
	reasonName  = lazily(reason)
	removalName = lazily(removal)
	// The "on" of "confirmation" is not that of "confirmed on".
	datedName   = lazily(`(?:` + strings.Replace(when, "|on|", "|[^i]on|", 1) + `)$|^(?:date|fecha)`)
	changedName = lazily(`modified|updated|changed|lastactiv`)

	// consentDates are in order of how near each comes to the moment of agreeing.
	consentDates = []pattern{
		named(confirming + `|doubleoptin|doi`), named(joining + `|` + signingUp), named(creating),
		exactly(`date|datum|fecha|timestamp`),
	}
)

// namedRoles gives a column the role of the first pattern that matches its folded name.
var namedRoles = []struct {
	name pattern
	role Role
}{
	{emailName, RoleEmail},
	{exactly(`(?:first|given|fore|f)name|first|vorname|prenom|nombre(?:depila)?|voornaam|imie|fornamn|fornavn`), RoleFirstName},
	{exactly(`(?:full|subscriber|contact|your)?name|nombrecompleto|nomcomplet|naam|nome|namn|navn`), RoleFullName},
	{exactly(`(?:optin|confirm(?:ed|ation)?|sign(?:ed)?up|subscri(?:be|ption)|consent|doi)?ip(?:add?ress?e?)?|adresseip|direccionip|` +
		`(?:signup|optin|subscriber)?source|(?:emailmarketing)?consent(?:method|source|text)`), RoleEvidence},
	{named(leaving+`|`+removal, reason), RoleUnsubscribed},
	{named(bouncing, reason), RoleBounced},
	{named(complaint), RoleComplained},
	{exactly(`(?:` + besideStatus + `)*(?:status|state|statut|etat|estado|stato)(?:` +
		besideStatus + `|d[eui]?l?a?)*|subscribertype`), RoleStatus},
	{named(confirming), RoleConfirmed},
	{named(joining), RoleSubscribed},
	{named(signingUp + `|` + creating + `|doubleoptin|doi`), RoleConsentDate},
	{consentDates[3], RoleConsentDate},
}

// besideStatus are the words beside "status" that leave it one of getting mail.
const besideStatus = `e?mail|subscriber|subscription|contacto?|member|list[ea]?n?|newsletter|marketing|consent|optin|global(?:e|er)?|overall|general|` +
	`abo|abonnement|abonne|inscription|suscripcion|suscriptor`

// roleByName is empty for a name that says nothing.
func roleByName(folded string) Role {
	for _, candidate := range namedRoles {
		if candidate.name.MatchString(folded) {
			return candidate.role
		}
	}
	return ""
}
