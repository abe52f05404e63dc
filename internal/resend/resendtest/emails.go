package resendtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
)

const (
	maxBatch   = 100
	testDomain = "resend.dev"
)

var ownerOnly = flaw{http.StatusForbidden, "validation_error",
	"You can only send testing emails to your own email address. To send emails to other recipients, please verify a domain."}

func (f *Fake) sendOne(c *call) reply {
	var e email
	if refused := decode(c, &e); refused != nil {
		return *refused
	}
	if flaw := f.validate(&e); flaw != nil {
		return flaw.reply()
	}
	if !f.mayWrite(&e) {
		return ownerOnly.reply()
	}
	if refused := f.spendQuota(len(e.recipients)); refused != nil {
		return *refused
	}
	return jsonReply(http.StatusOK, f.accept(&e))
}

func (f *Fake) sendBatch(c *call) reply {
	mode := c.Header.Get("X-Batch-Validation")
	if !slices.Contains([]string{"", "strict", "permissive"}, mode) {
		return invalid("The `x-batch-validation` header must be strict or permissive.").reply()
	}
	permissive := mode == "permissive"
	var batch []email
	if refused := decode(c, &batch); refused != nil {
		return *refused
	}
	if len(batch) == 0 || len(batch) > maxBatch {
		return invalid("A batch must have between 1 and %d emails.", maxBatch).reply()
	}

	var valid []*email
	var errors []object
	recipients := 0
	for i := range batch {
		e := &batch[i]
		switch flaw := f.validate(e); {
		case flaw != nil && permissive:
			errors = append(errors, object{"index": i, "message": flaw.message})
		case flaw != nil:
			return flaw.reply()
		case !permissive && !f.mayWrite(e):
			return ownerOnly.reply()
		default:
			valid = append(valid, e)
			recipients += len(e.recipients)
		}
	}
	if refused := f.spendQuota(recipients); refused != nil {
		return *refused
	}

	data := make([]object, len(valid))
	for i, e := range valid {
		data[i] = f.accept(e)
	}
	answer := object{"data": data}
	if len(errors) > 0 {
		answer["errors"] = errors
	}
	return jsonReply(http.StatusOK, answer)
}

func decode(c *call, target any) *reply {
	if !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") || json.Unmarshal(c.body, target) != nil {
		return new(refusal(http.StatusBadRequest, "validation_error", "The request body must be JSON of the documented shape."))
	}
	return nil
}

// mayWrite keeps Resend's shared test sender to the account's owner.
func (f *Fake) mayWrite(e *email) bool {
	return domainOf(e.sender) != testDomain || !slices.ContainsFunc(e.recipients, func(to string) bool {
		return domainOf(to) != testDomain && !strings.EqualFold(to, f.options.Owner)
	})
}

// accept gives the mail an ID, which does not mean that it is sent.
func (f *Fake) accept(e *email) object {
	id := uuid.NewString()
	tags := make(map[string]string, len(e.Tags))
	for _, tag := range e.Tags {
		tags[tag.Name] = tag.Value
	}
	for _, to := range e.recipients {
		mail := Mail{
			ID: id, To: to, From: e.From, Subject: e.Subject, Text: e.Text, HTML: e.HTML,
			Tags: tags, Headers: e.Headers, SentAt: f.now(),
		}
		// Resend publishes no list of reasons, so these two are made up.
		switch {
		case !f.mayWrite(e):
			f.reportFailure(mail, "recipient_not_allowed")
		case e.TopicID != "" && !f.optedIn(f.byAddress[to], e.TopicID):
			f.reportFailure(mail, "opted_out_of_topic")
		default:
			f.dispatch(mail)
		}
	}
	return object{"id": id}
}
