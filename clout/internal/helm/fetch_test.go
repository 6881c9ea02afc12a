package helm

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
)

func checkFetch(t *testing.T, r Remote, want string) {
	t.Helper()
	r.Transport = http.DefaultTransport
	content, err := r.Fetch(t.Context())
	if got := fmt.Sprint(string(content), err); !strings.Contains(got, want) {
		t.Errorf("%s %s %s: got %.200s, want %q", r.URL, r.Chart, r.Version, got, want)
	}
}

func TestFetchFromARepository(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "mirrored with %q", r.Header.Get("Authorization"))
	}))
	defer mirror.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "open":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/charts/index.yaml":
			fmt.Fprintf(w, `entries:
  web: [{version: 1.9.0, urls: [a.tgz]}, {version: 1.10.0, urls: [b.tgz]}, {version: 2.0.0-rc.1, urls: [c.tgz]}]
  far: [{version: 1.0.0, urls: [%q]}]
  moved: [{version: 1.0.0, urls: [/moved]}]
  bent: [{version: 1.0.0, urls: [a.tgz], digest: abc}]`, mirror.URL)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, mirror.URL, http.StatusFound)
		case r.URL.Path == "/large":
			_, _ = w.Write(make([]byte, downloadLimit+1))
		default:
			fmt.Fprint(w, "content of ", r.URL.Path)
		}
	}))
	defer server.Close()
	for _, test := range [][4]string{
		{"/charts", "web", "", "content of /charts/b.tgz"},
		{"/charts/", "web", "~1.9", "content of /charts/a.tgz"},
		{"/charts", "web", "3", `none of its 3 versions matches "3"`},
		{"/charts", "far", "", `mirrored with ""`},
		{"/charts", "moved", "", `mirrored with ""`},
		{"/charts", "bent", "", "digest"},
		{"/one.tgz", "", "", "content of /one.tgz"},
		{"/large", "", "", "limit"},
	} {
		checkFetch(t, Remote{URL: server.URL + test[0], Chart: test[1], Version: test[2], Credentials: authn.AuthConfig{Username: "u", Password: "open"}}, test[3])
	}
	checkFetch(t, Remote{URL: server.URL, Chart: "web"}, "401")
	checkFetch(t, Remote{URL: "file:///chart.tgz"}, "the scheme must be")
}

func TestFetchFromARegistry(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, tag := range []string{"1.0.0", "1.1.0_b7", "latest"} {
		image, err := mutate.AppendLayers(empty.Image, static.NewLayer([]byte("chart "+tag), chartLayer))
		if err != nil {
			t.Fatal(err)
		}
		reference, _ := name.ParseReference(host + "/charts/web:" + tag)
		if err := remote.Write(reference, image); err != nil {
			t.Fatal(err)
		}
	}
	checkFetch(t, Remote{URL: "oci://" + host + "/charts/web"}, "chart 1.1.0_b7")
	checkFetch(t, Remote{URL: "oci://" + host + "/charts/web:1.0.0"}, "chart 1.0.0")
	checkFetch(t, Remote{URL: "oci://" + host + "/charts", Chart: "web", Version: "1.1.0+b7"}, "chart 1.1.0_b7")
	checkFetch(t, Remote{URL: "oci://" + host + "/charts/web", Version: "<1.1"}, "chart 1.0.0")
}
