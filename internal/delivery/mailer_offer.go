package delivery

import (
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/mail"
)

// composeOffer writes the mail of an attempt.OfferOnly. It holds neither the attempt's link nor its code.
func (m *Mailer) composeOffer(a *attempt.Attempt) (*mail.Message, error) {
	offer := mail.Offer{
		MessageID: a.Mail.MessageID.String(), To: a.Address.Wire(), Date: a.CreatedAt,
		Locale: a.Locale, ListName: a.Lists[0].Name,
	}
	offer.From, offer.ReplyTo = m.addressesOf(sendingList(a))
	for _, download := range m.Jobs.Lists.Current().Downloads(a.Offers) {
		offer.Downloads = append(offer.Downloads, mail.Download{Name: download.Name, URL: download.URL})
	}
	return m.Composer.Offer(offer)
}
