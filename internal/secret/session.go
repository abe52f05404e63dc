package secret

// SessionKeys are derived from a session's token. The database has only the token's digest, so what they seal can be
// opened only for the browser that holds the token.
func SessionKeys(token string) *Keys { return derive([]byte("session " + token)) }
