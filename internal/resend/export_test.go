package resend

import "net/http"

// SetTransport takes the network away, so that a test can run on a virtual clock.
func (c *Client) SetTransport(transport http.RoundTripper) { c.http.Transport = transport }
