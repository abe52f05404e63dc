package httpreq

import (
	"net/http"
)

// IsFromAnotherSite guards a POST that a cookie authorises. http.CrossOriginProtection would
// fall back to Origin, and under Referrer-Policy: no-referrer, browsers send "null" for our own forms.
func IsFromAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}
