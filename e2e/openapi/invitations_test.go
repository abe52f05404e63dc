package openapi

func (d *driver) invitations() {
	weekly := object{"list": "weekly"}
	d.call("invite", 200, object{"list": "weekly", "audience": "outdated", "dry_run": true}, nil)
	d.call("invite", 202, object{"list": "weekly", "audience": "pending"}, nil)
	d.call("get-invitations", 200, nil, with{"list": "weekly"})
	d.call("stop-invitations", 200, weekly, nil)
	d.call("unsubscribe-unanswered", 202, weekly, nil)
}
