package server

import (
	"net/http"

	"github.com/assent-mail/assent/internal/web"
)

func (s *Server) registerConsole(*http.ServeMux, *web.Proxies) error { return nil }
