package view_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/pages/view"
)

const preferencesPath = "/u/signed"

func preferenceStates() map[string]view.Preferences {
	all := lists(3)
	weekly, releases, events := all[0], all[1], all[2]
	states := map[string]view.Preferences{
		"own":           {Own: weekly, Subscribed: all[:2], Open: all[2:]},
		"all":           {Subscribed: all[:2], Open: all[2:]},
		"left-own":      {Own: weekly, Subscribed: all[1:], Open: all[:1], Done: view.Leave, DoneList: weekly},
		"left-another":  {Own: weekly, Subscribed: all[:1], Open: all[1:], Done: view.Leave, DoneList: releases},
		"left-all":      {Own: weekly, Open: all[:1], LeftAll: true, Done: view.LeaveAll},
		"had-left":      {Own: weekly, Open: all[:1]},
		"had-left-all":  {Own: weekly, LeftAll: true},
		"asked-to-join": {Own: weekly, Open: all[1:], LeftAll: true, Done: view.Join, DoneList: events},
		"had-joined":    {Own: weekly, Subscribed: all[:1], Done: view.Join, DoneList: weekly},
	}
	for name, page := range states {
		page.Path, page.Email = preferencesPath, "a•••@example.org"
		states[name] = page
	}
	states["nothing-stored"] = view.Preferences{Path: preferencesPath, Done: view.Leave, DoneList: weekly}
	return states
}

func TestPreferencesSayHowThingsStandAndOfferWhatIsLeft(t *testing.T) {
	for name, want := range map[string]struct {
		heading string
		forms   []string
	}{
		"own":            {"Unsubscribe from The Weekly?", []string{"leave weekly", "leave releases", "leave_all", "join events"}},
		"all":            {"Unsubscribe from everything?", []string{"leave_all", "leave weekly", "leave releases", "join events"}},
		"left-own":       {"You’re unsubscribed from The Weekly", []string{"leave releases", "leave events", "leave_all", "join weekly"}},
		"left-another":   {"You’re unsubscribed from Release notes", []string{"leave weekly", "leave_all", "join releases", "join events"}},
		"left-all":       {"You’re unsubscribed from everything", []string{"join weekly"}},
		"had-left":       {"You’re not subscribed to The Weekly", []string{"leave_all", "join weekly"}},
		"had-left-all":   {"You’re unsubscribed from everything", nil},
		"asked-to-join":  {"Check your inbox", []string{"join releases"}},
		"had-joined":     {"You’re already subscribed to The Weekly", []string{"leave weekly", "leave_all"}},
		"nothing-stored": {"There’s nothing to unsubscribe from", nil},
	} {
		doc := render(t, site(), preferenceStates()[name])
		var forms []string
		for _, form := range doc.all("form") {
			var values []string
			for _, input := range form.where("type", "hidden") {
				if name := input.attr("name"); name == "action" || name == "list" {
					values = append(values, input.attr("value"))
				}
			}
			forms = append(forms, strings.Join(values, " "))
		}
		if heading := only(t, doc.all("h1")).text(); heading != want.heading || !slices.Equal(forms, want.forms) {
			t.Errorf("%s: got %q with %q, want %q with %q", name, heading, forms, want.heading, want.forms)
		}
	}
}

func TestLeavingIsTheOneMainButton(t *testing.T) {
	for name, inputs := range map[string][]string{
		"own": {"hidden action=leave", "hidden list=weekly"},
		"all": {"hidden action=leave_all"},
	} {
		main := only(t, render(t, site(), preferenceStates()[name]).where("class", "button"))
		wantForm(t, element{main.Parent}, preferencesPath, inputs...)
	}
}

func TestJoiningShowsTheWordingBesideAnUntickedBox(t *testing.T) {
	form := only(t, render(t, site(), preferenceStates()["left-own"]).where("class", "join"))
	wantForm(t, form, preferencesPath, "hidden action=join", "hidden list=weekly", "hidden wordings=w1", "hidden locale=en", "checkbox consent=1")
	wantText(t, only(t, form.all("label")), lists(1)[0].ConsentText)
	wantAttrs(t, only(t, form.all("a")), map[string]string{"href": policyURL})
	if box := only(t, form.where("type", "checkbox")); box.has("checked") || !box.has("required") {
		t.Errorf("the box has %v, want it required and not ticked", box.Attr)
	}
}
