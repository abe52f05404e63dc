package console

import (
	"encoding/base64"
	"encoding/json"

	"github.com/assent-mail/assent/internal/secret"
)

// URLs end up in proxies' logs and in the browser's history, so an address, a user ID or a secret goes into one only
// sealed. It can be opened only by the sign-in that sealed it, and only at the path that it was sealed for.

const sealedParameter = "sealed"

func (v *visit) keys() *secret.Keys { return secret.SessionKeys(v.token) }

// sealedPath is a path below the console's whose query carries a value for unseal.
func (v *visit) sealedPath(path string, value any) string {
	return path + "?" + sealedParameter + "=" + v.seal(path, value)
}

func (v *visit) seal(path string, value any) string {
	plain, _ := json.Marshal(value) // pages pass only texts, numbers and times
	return base64.RawURLEncoding.EncodeToString(v.keys().Seal(Path+path, plain))
}

// unseal is false if the URL carries no value, or one from an earlier sign-in.
func unseal[T any](v *visit) (value T, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(v.query(sealedParameter))
	if err == nil {
		err = v.keys().OpenJSON(v.r.URL.Path, sealed, &value)
	}
	return value, err == nil
}
