package transfer

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The words in this file do not prove that someone left, and so only ever lead to a question.
var (
	// Some warningWords are two words, run together.
	warningWords = setOf(`unsub unsubs removed leavers cancellations deleted banned inactive withdrew withdrawn revoked objected
		deceased died undeliverable unreachable unconfirmed unverified nonsubscribed dnc lapsed erasure dropouts excluded
		deactivated suspended nolonger nomore anymore nomail noemail notyet notuse passedaway tosender awaitingconfirmation struckthrough hiddensheet
		newsletterfalse subscribedfalse marketingfalse consentfalse confirmedfalse
		abbestellt abmelden gekundigt entfernt entfernen geloscht loschen gesperrt inaktiv verstorben widerrufen widerspruch
		ausgetreten austragen unbestatigt ehemalige nichtmehr nochnicht
		retiree supprime supprimee resilie decede decedee nepas neplus pasencore
		eliminado eliminada eliminar fallecido fallecida bajas
		opgezegd verwijderd overleden inactief rimosso cancellato inattivo removido inativo avregistrerad avanmald afmeldt avmeldt
		rezygnacja odhlasen отписан отписался отписалась 配信停止 退订 退会`)
	// vagueWords are also names, and are also said of otherSubjects.
	vagueWords = setOf(`remove removal left cancel cancelled canceled stop stopped quit gone former ex blocked refused declined denied
		dead bounce spam complaint junk cleaned invalid pending awaiting retire annule cancelado cancelada`)
	otherSubjects = setOf(`order orders parcel parcels package packages door porch gate floor bus payment card invoice booking voicemail
		review colleague student commande colis pedido paquete`)

	// A negation warns if one of the wishes is in its clause: "does not wish", "will keine Post".
	negations = setOf(`no not never dont doesnt didnt wont without nicht kein keine keinen ohne ne pas non jamais sans sin nunca nao niet geen`)
	wishes    = lazily(`^(?:e?mail|newsletter|marketing|consent|confirm|verif|subscrib|contact|send|writ|want|wish|interest|hear$|opt|doi$|` +
		`post$|werbung|mochte|erhalt|bestatig|veut|souhait|recev|quiere|desea|recib|envi[ao]|correo|vuole|ricev|nieuwsbrief)`)
	// One of these warns if "off" or "out" follows it: "wants out", "take her off".
	beforeOff = setOf(`want wants wanted ask asks asked take taken took come dropped`)
)

// warnsOfLeaving reports whether text may say that someone left or never confirmed.
// Amid names, a vague word that is only capitalised does not count, or "Left Bank Books" would.
func warnsOfLeaving(text string, amidNames bool) bool {
	if !strings.ContainsFunc(text, unicode.IsLetter) || strings.Contains(text, "://") ||
		strings.Contains(text, "@") && isAddress(text) {
		return false
	}
	if leaving, _ := leavingIn(fold(text)); leaving != silent {
		return true
	}
	for clause := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;.|%$", r) }) {
		if clauseWarns(clause, amidNames) {
			return true
		}
	}
	return false
}

func clauseWarns(clause string, amidNames bool) bool {
	words, previous := make([]string, 0, 8), ""
	for word := range strings.FieldsFuncSeq(clause,
		func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) && r != '\'' && r != '’' }) {
		folded := fold(word)
		if warningWords[folded] || warningWords[previous+folded] {
			return true
		}
		previous = folded
		if !amidNames || word == strings.ToLower(word) || word == strings.ToUpper(word) {
			words = append(words, folded)
		}
	}
	first := func(set map[string]bool) int {
		return slices.IndexFunc(words, func(word string) bool { return set[word] })
	}
	verb := first(beforeOff)
	warns := first(vagueWords) >= 0 || first(negations) >= 0 && slices.ContainsFunc(words, wishes.MatchString) ||
		verb >= 0 && (slices.Contains(words[verb:], "off") || slices.Contains(words[verb:], "out"))
	return warns && first(otherSubjects) < 0
}

var camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// titleWarns reads the name of a file or a sheet, or a title, both as a note and as a column's name.
func titleWarns(title string) bool {
	stem := strings.TrimSuffix(path.Base(title), path.Ext(title))
	return warnsOfLeaving(camelHump.ReplaceAllString(title, "$1 $2"), false) || leavingName.MatchString(fold(stem))
}
