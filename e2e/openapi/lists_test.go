package openapi

func (d *driver) lists() {
	tips := with{"key": "tips"}
	list := object{
		"name": "Tips", "consent_text": "Yes.", "policy_version": "1", "archived": true,
		"fields": []object{{"key": "city", "label": "City"}}, "translations": object{"de": object{"consent_text": "Ja."}},
		"offers": []object{{"key": "guide", "name": "Guide", "url": site + "/guide.pdf"}},
	}
	d.call("get-list", "not_found", nil, tips)
	d.call("save-list", "provider_failed", list, with{"key": "tips", "connect": "resend"})
	d.call("save-list", 201, list, tips)
	d.call("save-list", 200, list, tips)
	d.call("save-list", "managed_in_file", list, with{"key": "weekly"})
	list["name"] = "Hints"
	d.call("save-list", "list_changed", list, with{"key": "tips", "If-Match": `"0"`})
	d.call("get-list", 200, nil, tips)
	d.call("list-lists", 200, nil, nil)
}
