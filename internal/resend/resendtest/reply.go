package resendtest

import (
	"encoding/json"
	"net/http"
)

type reply struct {
	status      int
	contentType string
	retryAfter  string
	body        []byte
}

// dropped is no reply at all: the connection is cut.
var dropped = reply{}

type object = map[string]any

func jsonReply(status int, value object) reply {
	body, _ := json.Marshal(value) // Strings, numbers and their containers always encode.
	return reply{status: status, contentType: "application/json; charset=utf-8", body: body}
}

func refusal(status int, name, message string) reply {
	return jsonReply(status, object{"statusCode": status, "name": name, "message": message})
}

func notFound(message string) reply { return refusal(http.StatusNotFound, "not_found", message) }

func always(answer reply) func(*call) reply {
	return func(*call) reply { return answer }
}

func (r reply) write(w http.ResponseWriter) {
	if r.status == dropped.status {
		panic(http.ErrAbortHandler) // net/http's way to hang up
	}
	w.Header().Set("Content-Type", r.contentType)
	if r.retryAfter != "" {
		w.Header().Set("Retry-After", r.retryAfter)
	}
	w.WriteHeader(r.status)
	w.Write(r.body)
}
