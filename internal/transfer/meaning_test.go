package transfer

import "testing"

var asConfirmed = Options{Status: []string{"confirmed"}}

const mailchimp = "Courriel,MEMBER_RATING,OPTIN_TIME,CONFIRM_TIME,"

func TestColumnsAreReadByWhatTheyMean(t *testing.T) {
	check(t, []example{
		{name: "MailerLite", options: asConfirmed, want: "a confirmed Ann Marie 2025-09-17T07:16:57Z",
			content: "Subscriber,Sent,Opens,Subscribed,Name,Last name\na@,1,0,2025-09-17 07:16:57,Ann Marie,Lee"},
		{name: "Kit, whose state is a region", want: "a confirmed 2024-07-22T14:31:55Z; b unsubscribed; c complained",
			content: "email,created_at,status,city,state\na@,2024-07-22 14:31:55 UTC,active,Reno,NV\nb@,2024-01-01,cancelled,,\nc@,,complained,,"},
		{name: "beehiiv", want: "a confirmed; b unsubscribed 2024-02-03; c pending; d bounced",
			content: "subscriber_id,email,status,premium?,unsubscribed_at\n1,a@,active,No,\n2,b@,inactive,No,2024-02-03\n3,c@,validating,No,\n4,d@,invalid,No,"},
		{name: "Sendy's table", want: "a confirmed Ann 2023-11-14T22:13:20Z; b unsubscribed; c bounced; d complained; e pending",
			content: "name,email,unsubscribed,bounced,bounce_soft,complaint,confirmed,timestamp\nDr. Ann Lee,a@,0,0,2,0,1,1700000000\n,b@,1,0,0,0,1,\n,c@,0,1,0,0,1,\n,d@,0,0,0,1,1,\n,e@,0,0,0,0,0,"},
		{name: "Klaviyo", want: "a confirmed 2022-01-02; b pending; c bounced; d unsubscribed",
			content: "Email,Email Marketing Consent,Email Marketing Consent Timestamp,SMS Marketing Consent,Email Suppressions\n" +
				"a@,SUBSCRIBED,2022-01-02T00:00:00Z,UNSUBSCRIBED,[]\nb@,NEVER_SUBSCRIBED,,,[]\n" +
				`c@,SUBSCRIBED,,,"[{""reason"": ""HARD_BOUNCE""}]"` + "\nd@,UNSUBSCRIBED,,,[]"},
		{name: "HubSpot", want: "a confirmed; b unsubscribed; c bounced",
			content: "Email Domain,Email,Unsubscribed from all email,Email hard bounce reason,Lead Status\nx.org,a@,false,,New\nx.org,b@,true,,\nx.org,c@,false,Unknown user,"},
		{name: "Mailjet", want: "a confirmed; b unsubscribed", content: "email,is_excluded_from_campaigns\na@,f\nb@,t"},
		{name: "Shopify", want: "a confirmed; b unsubscribed", content: "Email,Accepts Email Marketing,Accepts SMS Marketing\na@,yes,no\nb@,no,yes"},
		{name: "German", want: "a confirmed Jörg 2024-04-03; b unsubscribed",
			content: "Name;Vorname;E-Mail-Adresse;Angemeldet am;Abgemeldet\nLang;Jörg;a@;03.04.2024;nein\n;;b@;01.01.2020;ja"},
		{name: "French", want: "a confirmed Zoé 2024-02-03; b unsubscribed",
			content: "Prénom;Adresse e-mail;Date d'inscription;Statut\nZoé;a@;3 février 2024;Abonné\n;b@;;Désabonné"},
		{name: "Spanish", want: "a confirmed Inés 2023-12-25; b unsubscribed 2024-02-01",
			content: "Nombre,Correo electrónico,Fecha de alta,Fecha de baja\nInés,a@,25/12/2023,\n,b@,01/01/2020,01/02/2024"},
		{name: "date columns", want: "a confirmed 2024-01-02; b unsubscribed 2024-03-04; c bounced 2024-05-06; d pending",
			content: "email,confirmedAt,unsubscribedAt,bouncedAt\na@,2024-01-02,NULL,\nb@,2024-01-02,2024-03-04,\nc@,2024-01-02,,2024-05-06\nd@,,,"},
		{name: "ticks", options: asConfirmed, want: "a confirmed; b pending", content: "Who,Newsletter\na@,x\nb@,"},
		{name: "a bare list", options: asConfirmed, want: "a confirmed; b confirmed Bo; bad 3", content: "a@\nBo <b@>\nnobody"},
		{name: "a second address", want: "a confirmed", content: "Referred by,Email,Status\nb@,a@,active"},
		{name: "a blank state", want: "a confirmed; b pending", content: "email,status\na@,active\nb@,"},
		{name: "a blank answer", want: "a confirmed; b pending", content: "email,unsubscribed\na@,false\nb@,"},
		{name: "paused at Buttondown", want: "a confirmed; b pending", content: "secondary_id,email,subscriber_type\n1,a@,paused\n2,b@,blocked"},
		{name: "Mailchimp by name", file: "subscribed_email_audience_export_1.csv", want: "a confirmed 2023-03-04",
			content: mailchimp + "LAST_CHANGED\na@,2,2023-03-03,2023-03-04,2024-01-01"},
		{name: "a name that says they left", file: "unsubscribed-2024.csv", want: "a unsubscribed", content: "email\na@"},
	})
}

func TestStatusNeverRaisesARow(t *testing.T) {
	check(t, []example{
		{name: "opt-outs", options: asConfirmed, want: "a confirmed; b unsubscribed; c pending; d bounced",
			content: "email,status\na@,enabled\nb@,blocklisted\nc@,unconfirmed\nd@,cleaned"},
		{name: "Mailchimp's leavers", options: asConfirmed, want: "a unsubscribed; b complained", content: mailchimp + "UNSUB_TIME,UNSUB_REASON\na@,2,,,,\nb@,2,,,,SPAM"},
		{name: "Mailchimp's customers", file: "nonsubscribed_1.csv", options: asConfirmed, want: "a pending", content: mailchimp + "LAST_CHANGED\na@,2,,,"},
		{name: "it lowers", options: Options{Status: []string{"pending"}}, want: "a pending; b unsubscribed", content: "email,status\na@,active\nb@,unsubscribed"},
		{name: "against the name", file: "unsubscribed.csv", options: asConfirmed, content: "a@", wantError: "speaks of people who left"},
		{name: "against the title", options: asConfirmed, content: "Unsubscribed in May\n\nemail\na@", wantError: "speaks of people who left"},
		{name: "against a heading", options: asConfirmed, content: "a@\nb@\nUnsubscribed:\nc@", wantError: "“Unsubscribed:” mean in “a heading”"},
		{name: "by a mapping", options: Options{Map: []string{"Unsubscribed=confirmed"}}, content: "a@", wantError: "--map cannot"},
		{name: "by a mapping of yes", options: Options{Map: []string{"yes=confirmed"}}, want: "a unsubscribed", content: "email,status,unsubscribed\na@,yes,yes"},
	})
}

func TestNothingIsGuessed(t *testing.T) {
	const notes, odd = "email,Notes\na@,likes cats\nb@,Asked to be unsubscribed", "email,Opted out of email: Offers\na@,false\nb@,true"
	check(t, []example{
		{name: "no state", content: "email,name\na@,Ann", wantError: `--status "list.csv=confirmed"`},
		{name: "only bounces", content: "email,bounced_at\na@,\nb@,2024-01-01", wantError: `--status "list.csv=confirmed"`},
		{name: "only confirmations", content: "email,confirmed\na@,yes", wantError: `--status "list.csv=confirmed"`},
		{name: "an empty column", content: "email,unsubscribed\na@,", wantError: `--status "list.csv=confirmed"`},
		{name: "listmonk", content: "uuid,email,attributes,status\n1,a@,{},enabled\n2,b@,{},blocklisted", wantError: `--status "list.csv=confirmed"`},
		{name: "Mailchimp renamed", content: mailchimp + "LAST_CHANGED\na@,2,,,", wantError: `--status "list.csv=confirmed"`},
		{name: "a word", options: asConfirmed, content: "email,status\na@,active\nb@,Paused", wantError: "“Paused” mean in “status”"},
		{name: "a word, mapped", options: Options{Map: []string{"paused=pending", "-1=bounced", "1=confirmed"}}, want: "a confirmed; b pending; c bounced",
			content: "email,status\na@,1\nb@,Paused\nc@,-1"},
		{name: "a word in a flag", content: "email,unsubscribed\na@,no\nb@,maybe", wantError: "“maybe”"},
		{name: "an address for a word", content: "email,status\na@,active\nb@,c@", wantError: "[address]"},
		{name: "a column", options: asConfirmed, content: odd, wantError: `--column "Opted out of email: Offers=unsubscribed"`},
		{name: "a column, explained", options: Options{Columns: []string{"opted out of email: offers=unsubscribed"}}, content: odd, want: "a confirmed; b unsubscribed"},
		{name: "a wish", options: asConfirmed, content: "email,Wants mail\na@,yes\nb@,no", wantError: `"Wants mail=subscribed"`},
		{name: "another status", options: asConfirmed, content: "email,status,Account\na@,active,fine\nb@,active,Cancelled", wantError: "holds status words"},
		{name: "a negated column", options: asConfirmed, content: "email,not unsubscribed\na@,no", wantError: "says who left"},
		{name: "a mistyped column", options: Options{Status: []string{"confirmed"}, Columns: []string{"gone=unsubscribed"}}, content: "a@", wantError: "no file has"},
		{name: "notes", options: asConfirmed, content: notes, wantError: `"Notes=remarks"`},
		{name: "notes, explained", options: Options{Status: []string{"confirmed"}, Columns: []string{"notes=remarks"}}, content: notes, want: "b unsubscribed; bad 2"},
		{name: "states with no header", options: asConfirmed, content: "a@,active\nb@,unsubscribed", wantError: `"column 2=status"`},
		{name: "two addresses", options: asConfirmed, content: "Work,Home\na@,b@", wantError: `"Work=email"`},
	})
}

func TestAnOptOutBesideAnActiveStatusIsNotPassedOver(t *testing.T) {
	examples := []example{
		{name: "plain words", content: "email,status,notes\na@,active,Asked to be taken off the list", wantError: "off the list=unsubscribed"},
		{name: "French from Excel", content: "email,status,notes\na@,active,d\xe9sabonn\xe9", wantError: "holds status words"},
		{name: "a verified flag", content: "email,status,email_verified\na@,active,no", wantError: `"email_verified=confirmed"`},
	}
	for _, name := range []string{"DNC", "On Hold", "end_date", "Werbewiderspruch", "Afgemeld", "disiscritto"} {
		examples = append(examples, example{name: name, content: "email,status," + name + "\na@,active,1", wantError: name + "=unsubscribed"})
	}
	check(t, examples)
}

func TestNoPartOfACellRunsWhereSemicolonsSeparate(t *testing.T) {
	for cell, want := range map[string]string{"x;=1+1;@y": "x;'=1+1;'@y", `x;"=1"`: `x;'"=1"`, "=a;'-b": "'=a;''-b", "a; b;": "a; b;"} {
		if got := guard(cell); got != want || unguard(got) != cell {
			t.Errorf("%q is written as %q and read as %q", cell, got, unguard(got))
		}
	}
}
