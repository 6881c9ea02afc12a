package source

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const mostRedirects = 10

// client makes an HTTP client that sends credentials to home and nowhere else. It takes any user and password out of home.
// Call done when the fetch is over.
func (f *Fetcher) client(request Request, home *url.URL) (client *http.Client, done func(), err error) {
	transport, err := f.policy().Transport(request.CA, f.options.Limits.Silence)
	if err != nil {
		return nil, nil, refusal{err}
	}
	credentials := takeCredentials(request, home)
	origin := *home
	return &http.Client{
		// Credentials are added hop by hop, since net/http would pass them on to other ports and to subdomains.
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.Header.Del("Referer")
			switch {
			case credentials == nil || !sameServer(&origin, r.URL):
			case credentials.Token != "":
				r.Header.Set("Authorization", "Bearer "+credentials.Token)
			default:
				r.SetBasicAuth(credentials.Username, credentials.Password)
			}
			return transport.RoundTrip(r)
		}),
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if len(before) > mostRedirects {
				return fmt.Errorf("the server redirected more often than the limit of %d times", mostRedirects)
			}
			if before[len(before)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
				return refuse("the server redirected from HTTPS to %s, which is not encrypted", redacted(next.URL.String()))
			}
			return nil
		},
	}, transport.CloseIdleConnections, nil
}

// takeCredentials prefers the request's own to those in the URL.
func takeCredentials(request Request, address *url.URL) *Credentials {
	user := address.User
	address.User = nil
	if request.Credentials != nil || user == nil {
		return request.Credentials
	}
	password, _ := user.Password()
	return &Credentials{Username: user.Username(), Password: password}
}

// sameServer also lets a request go from HTTP up to HTTPS on the usual ports.
func sameServer(home, other *url.URL) bool {
	return strings.EqualFold(home.Host, other.Host) && (home.Scheme == other.Scheme || other.Scheme == "https")
}

func parseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, refuse("it is not a URL: %w", withoutURL(err))
	}
	if parsed.Host == "" {
		return nil, refuse("the URL names no host")
	}
	return parsed, nil
}

// statusError is a server's answer other than success.
type statusError int

func (e statusError) Error() string {
	message := fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
	if e == http.StatusUnauthorized || e == http.StatusForbidden {
		message += "; the credentials are missing or wrong"
	}
	return message
}
