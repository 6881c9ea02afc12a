package source_test

import (
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

// site serves files with ETags, and notes each answer. Text that starts with "-> " redirects.
type site struct {
	*httptest.Server
	mutex   sync.Mutex
	files   files
	answers []string
}

func newSite(t *testing.T, served files) *site {
	s := &site{files: served}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	text, found := s.files[r.URL.Path[1:]]
	etag, status := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(text))), http.StatusOK
	if target, ok := strings.CutPrefix(text, "-> "); ok {
		w.Header().Set("Location", target)
		status = http.StatusFound
	} else if !found {
		status = http.StatusNotFound
	} else if r.Header.Get("If-None-Match") == etag {
		status = http.StatusNotModified
	}
	s.answers = append(s.answers, strings.TrimSpace(fmt.Sprint(status, " ", r.URL.Path[1:], " ", r.Header.Get("Authorization"), r.Referer())))
	w.Header().Set("ETag", etag)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

func (s *site) set(name, text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files[name] = text
}

func (s *site) wantAnswers(t *testing.T, want ...string) {
	t.Helper()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.Equal(s.answers, want) {
		t.Errorf("the server answered %q, want %q", s.answers, want)
	}
	s.answers = nil
}

// again gives a function that fetches one request anew at each call.
func again(t *testing.T, request source.Request) func() *source.Tree {
	fetcher := source.NewFetcher(source.Options{Confined: true})
	return func() *source.Tree {
		t.Helper()
		tree, err := fetcher.Fetch(t.Context(), request)
		check(t, err)
		return tree
	}
}

func TestArchiveIsRevalidatedWithOneRequest(t *testing.T) {
	s := newSite(t, files{"app": string(files{"main.yaml": service}.zip())})
	get := again(t, source.Request{URL: s.URL + "/app"})
	first := get()
	if get() != first {
		t.Error("unchanged content gave another tree")
	}
	s.set("app", string(files{"main.yaml": service, "new": ""}.tar()))
	wantFiles(t, get(), "main.yaml", "new")
	s.wantAnswers(t, "200 app", "304 app", "200 app")
}

func TestLoneURLBringsAndRevalidatesItsImports(t *testing.T) {
	const profile = "profiles/kubernetes/1.0/profile.yaml"
	s := newSite(t, files{"latest": "-> /v1/main.yaml", "v1/main.yaml": "imports: [my types.yaml, ../up.yaml, " + profile + "]", "v1/my types.yaml": "a", "up.yaml": ""})
	get := again(t, source.Request{URL: s.URL + "/v1/main.yaml"})
	first := get()
	wantFiles(t, first, "main.yaml", "my types.yaml")
	s.wantAnswers(t, "200 v1/main.yaml", "200 v1/my types.yaml")
	s.set("v1/my types.yaml", "b")
	if second := get(); second.Digest() == first.Digest() || get() != second {
		t.Error("the tree does not follow its import")
	}
	s.wantAnswers(t, "304 v1/main.yaml", "200 v1/my types.yaml", "304 v1/main.yaml", "304 v1/my types.yaml")

	wantFiles(t, fetch(t, source.Options{}, s.URL+"/latest"), "v1/main.yaml", "v1/my types.yaml", "up.yaml")
}

func TestServerThatAnswersEveryPathEnds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "imports: [a/types.yaml, b/types.yaml]")
	}))
	defer server.Close()
	wantFiles(t, fetch(t, source.Options{}, server.URL+"/main.yaml"), "main.yaml")
}

func TestOlderFileIsNoticedByItsTime(t *testing.T) {
	var mutex sync.Mutex
	modified := time.Now().Add(-time.Hour)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		modified = modified.Add(-time.Hour)
		http.ServeContent(w, r, "", modified, strings.NewReader("# "+modified.String()))
	}))
	defer server.Close()
	get := again(t, source.Request{URL: server.URL})
	if first := get(); get() == first {
		t.Error("a rollback went unnoticed")
	}
}

func TestManyUsersShareOneFetch(t *testing.T) {
	s := newSite(t, files{"a.yaml": service})
	fetcher, request := source.NewFetcher(source.Options{}), source.Request{URL: s.URL + "/a.yaml", MaxAge: time.Hour}
	if _, fresh := fetcher.Fresh(request); fresh {
		t.Error("fresh before any fetch")
	}
	var users sync.WaitGroup
	for range 100 {
		users.Go(func() {
			if _, err := fetcher.Fetch(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
	}
	users.Wait()
	s.wantAnswers(t, "200 a.yaml")
	if _, fresh := fetcher.Fresh(request); !fresh {
		t.Error("not fresh after a fetch")
	}
	request.Credentials = &source.Credentials{Token: "other"}
	if _, fresh := fetcher.Fresh(request); fresh {
		t.Error("an answer is shared across credentials")
	}
}

func TestChecksumPinsContent(t *testing.T) {
	packed := gzipped(files{"main.yaml": service}.tar())
	s := newSite(t, files{"app": string(packed)})
	request := source.Request{URL: fmt.Sprintf("%s/app#sha256=%x", s.URL, sha256.Sum256(packed))}
	get := again(t, request)
	fetch(t, source.Options{}, s.URL+"/app#"+get().Digest())
	s.set("app", service)
	get()
	s.wantAnswers(t, "200 app", "200 app")
	_, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), request)
	wantRefusal(t, err, "does not match the pin")
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	other := newSite(t, files{"c": service})
	home := newSite(t, files{"a": "-> /b", "b": "-> " + other.URL + "/c"})
	again(t, source.Request{URL: home.URL + "/a?signature=x", Credentials: &source.Credentials{Token: "t"}})()
	again(t, source.Request{URL: strings.Replace(home.URL, "//", "//u:p@", 1) + "/b"})()
	home.wantAnswers(t, "302 a Bearer t", "302 b Bearer t", "302 b Basic dTpw")
	other.wantAnswers(t, "200 c", "200 c")

	_, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: strings.Replace(home.URL, "//", "//u:secret@", 1) + "/absent?key=secret"})
	if message := fmt.Sprint(err); !strings.Contains(message, "404") || strings.Contains(message, "secret") || errors.Is(err, source.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestAllowedHostsHoldAcrossRedirects(t *testing.T) {
	other := newSite(t, files{"b": service})
	home := newSite(t, files{"a": "-> " + other.URL + "/b", "own": service})
	options, host := source.Options{AllowedHosts: []string{home.Listener.Addr().String()}}, other.Listener.Addr().String()
	fetch(t, options, home.URL+"/own")
	for _, url := range []string{home.URL + "/a", "zip:" + other.URL + "/b!c", "oci://" + host + "/b", "git:" + other.URL + "/b", "git://" + host + "/b"} {
		_, err := source.NewFetcher(options).Fetch(t.Context(), source.Request{URL: url})
		wantRefusal(t, err, "--allowed-hosts")
	}
	other.wantAnswers(t)
}

func TestHTTPS(t *testing.T) {
	plain := newSite(t, files{"a": service})
	server := httptest.NewTLSServer(&site{files: files{"a": service, "down": "-> " + plain.URL + "/a", "loop": "-> /loop", "page": "<!DOCTYPE html>"}})
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	again(t, source.Request{URL: server.URL + "/a", CA: ca})()
	for text, request := range map[string]source.Request{
		"unknown authority": {URL: server.URL + "/a"}, "PEM": {URL: server.URL + "/a", CA: []byte("x")},
		"not encrypted": {URL: server.URL + "/down", CA: ca}, "limit of 10": {URL: server.URL + "/loop", CA: ca}, "web page": {URL: server.URL + "/page", CA: ca},
	} {
		if _, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), request); !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestSlowServersMeetDeadlines(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close() // This blocks unless each fetch has hung up.
	for _, limits := range []source.Limits{{Silence: 50 * time.Millisecond}, {Timeout: 50 * time.Millisecond}} {
		for _, url := range []string{server.URL, "git:" + server.URL} {
			_, err := source.NewFetcher(source.Options{Limits: limits}).Fetch(t.Context(), source.Request{URL: url})
			if err == nil || errors.Is(err, source.ErrRefused) {
				t.Errorf("%s with %+v: got %v", url, limits, err)
			}
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := source.NewFetcher(source.Options{}).Fetch(ctx, source.Request{URL: server.URL}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
